#include "transform/flux/post_build.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/flux/documents.h"
#include "transform/flux/variables.h"
#include "transform/tree/yaml.h"

void variables_merge(Arena *arena, Node *variables, const Node *more) {
    NODE_EACH (variable, more) {
        AUTO_BUFFER Buffer text = {};
        for (const char *at = node_text_or_empty(variable); *at; at++)
            if (*at != '\n')
                buffer_append_char(&text, *at);
        Node *value = node_new_string(arena, buffer_text(&text), &variable->origin);
        value->flags = variable->flags & NODE_SECRET;
        node_remove(node_find(variables, variable->key));
        node_put(arena, variables, variable->key, value);
    }
}

/* A text of several lines is a block, which starts below its key. */
static Origin origin_within(const Node *node, const char *text, size_t offset) {
    Origin origin = node->origin;
    if (!strchr(text, '\n') || origin.line == 0)
        return origin;
    origin.column = 0;
    origin.line += text_equal(origin.step, "resources");
    for (size_t i = 0; i < offset; i++)
        origin.line += text[i] == '\n';
    return origin;
}

static Error *explain(Error *error, const Expansion *expansion, const Node *node,
                      const char *text) {
    Origin origin = origin_within(node, text, expansion->failure_offset);
    if (!expansion->unset || node->flags)
        return error_hint(error_locate(error, &origin), "Write $${ to keep ${ as it is.");
    error_free(error);

    const char *name = expansion->unset;
    error = error_at(&origin, "the variable %s is not set", name);
    NearMiss search = {.wanted = name};
    NODE_EACH (variable, expansion->variables)
        near_miss_offer(&search, variable->key);
    if (search.best)
        return error_hint(error, "Did you mean %s?", search.best);
    return error_hint(
        error, "Set it, give a default with ${%s:=...}, or keep the text with $${%s}.", name, name);
}

static Origin writer_for(const Expansion *expansion, const Node *node) {
    AUTO_BUFFER Buffer step = {};
    buffer_append_text(&step, "postBuild");
    VECTOR_EACH (const char, name, &expansion->used)
        if (!node->flags || node_find(expansion->variables, name))
            buffer_format(&step, " ${%s}", name);
    Origin writer = node->origin;
    writer.step = arena_strdup(expansion->arena, step.data);
    return writer;
}

/* Whether kustomize would print the value without quotes. */
static bool is_printed_plain(const Node *value) {
    AUTO_BUFFER Buffer printed = {};
    yaml_write(&printed, value, YAML_NO_FOLDING);
    return !strchr("'\"|>", buffer_text(&printed)[0]);
}

/* Whether Kubernetes takes only a string here. */
static bool must_be_string(const Node *object, const Node *value) {
    const Node *parent = value->parent;
    const char *api_version = NODE_TEXT(object, "apiVersion");
    bool built_in = !strchr(api_version, '.');
    if (parent == node_find(object, "metadata"))
        return true;
    if (parent->parent == object && built_in &&
        TEXT_IS_ONE_OF(parent->key, "data", "stringData", "binaryData"))
        return true;
    if (!built_in && parent->parent != node_find(object, "metadata"))
        return false;
    return TEXT_IS_ONE_OF(parent->key, "labels", "annotations", "matchLabels", "args", "command") ||
           (parent->parent && text_equal(parent->parent->key, "env"));
}

/* Flux substitutes in the printed YAML and reads it again, so that `replicas: ${N}` is a number.
 * Returns nullptr for text that would lose a part as a comment, tag or anchor, or is no value. */
static Node *read_again(Arena *arena, const char *text) {
    const char *start = text + strspn(text, " \t");
    if ((*start && strchr("#&*!|>", *start)) || text_contains(text, " #") || strchr(text, '\r'))
        return nullptr;
    const char *line = arena_format(arena, "value: %s", text);
    Node *holder = nullptr;
    AUTO_ERROR Error *error =
        yaml_parse_one(arena, nullptr, line, strlen(line), YAML_1_1_BOOLEANS, &holder);
    Node *value = error ? nullptr : node_find(holder, "value");
    node_remove(value);
    return value;
}

static void mark_keys_secret(Node *node) {
    NODE_EACH (child, node) {
        child->flags |= node_is_map(node) ? NODE_SECRET_KEY : 0;
        mark_keys_secret(child);
    }
}

typedef struct {
    Arena *arena;
    const Substitution *substitution;
    const Node *object;
} Walk;

static Expansion start_expansion(const Walk *walk) {
    return (Expansion){.arena = walk->arena,
                       .variables = walk->substitution->variables,
                       .lenient = walk->substitution->lenient};
}

static Error *substitute_value(const Walk *walk, Node *node) {
    if (node->kind != NODE_STRING || !strchr(node->text, '$') || strlen(node->text) != node->length)
        return nullptr;
    Expansion expansion = start_expansion(walk);
    AUTO_BUFFER Buffer text = {};
    Error *error = variables_expand(&expansion, node->text, &text);
    if (error)
        return explain(error, &expansion, node, node->text);
    if (text_equal(buffer_text(&text), node->text))
        return nullptr;

    bool secret = expansion.used_secret || (node->flags & NODE_SECRET);
    Origin writer = writer_for(&expansion, node);
    Node *value = is_printed_plain(node) ? read_again(walk->arena, buffer_text(&text)) : nullptr;
    if (!value || (value->kind != NODE_STRING && must_be_string(walk->object, node)))
        value = node_new_string(walk->arena, buffer_text(&text), nullptr);
    node_assign(walk->arena, node, value, &writer);
    if (secret) {
        node_mark_secret(node);
        mark_keys_secret(node);
    }
    return nullptr;
}

static Error *substitute_key(const Walk *walk, Node *map, Node *node) {
    Expansion expansion = start_expansion(walk);
    AUTO_BUFFER Buffer key = {};
    Error *error = variables_expand(&expansion, node->key, &key);
    if (error)
        return explain(error, &expansion, node, node->key);
    if (text_equal(buffer_text(&key), node->key))
        return nullptr;
    if (node_find(map, buffer_text(&key)))
        return error_at(&node->origin, "with its variables replaced, this key repeats another");
    Origin writer = writer_for(&expansion, node);
    node_remove(node);
    node_put(walk->arena, map, buffer_text(&key), node);
    node_record_writer(walk->arena, node, &writer);
    node->flags |= expansion.used_secret ? NODE_SECRET_KEY : 0;
    return nullptr;
}

static Error *substitute(const Walk *walk, Node *node) {
    if (node_is_scalar(node))
        return substitute_value(walk, node);
    AUTO_VECTOR Vector to_rename = {};
    NODE_EACH (child, node) {
        TRY(substitute(walk, child));
        if (node_is_map(node) && strchr(child->key, '$'))
            vector_push(nullptr, &to_rename, child);
    }
    VECTOR_EACH (Node, child, &to_rename)
        TRY(substitute_key(walk, node, child));
    return nullptr;
}

Error *post_build_substitute(Arena *arena, Node *object, const Substitution *substitution) {
    if (flux_switch_is_disabled(object, "kustomize.toolkit.fluxcd.io/substitute"))
        return nullptr;
    return substitute(&(Walk){arena, substitution, object}, object);
}

void post_build_add_metadata(Arena *arena, Node *object, const Node *common) {
    NODE_EACH (section, common) {
        NODE_EACH (entry, section) {
            Origin writer = entry->origin;
            writer.step = "commonMetadata";
            Node *metadata = node_ensure(arena, object, "metadata", NODE_MAP, &writer);
            Node *map = node_ensure(arena, metadata, section->key, NODE_MAP, &writer);
            if (!node_is_map(map))
                break;
            Node *value = node_new_string(arena, node_text_or_empty(entry), &writer);
            value->flags = entry->flags;
            node_put(arena, map, entry->key, value);
        }
    }
}
