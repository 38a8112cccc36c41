/* path_walk.c: follows a path through a tree. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/path.h"
#include "transform/tree/scalar.h"
#include "transform/tree/yaml.h"

static Error *visit(PathWalk *walk, Node *node, const Path *path, size_t position);

static Error *mismatch(const PathWalk *walk, const Node *node, const char *problem) {
    if (!walk->strict)
        return nullptr;
    AUTO_BUFFER Buffer location = {};
    path_append_location(&location, node);
    return error_new(ERROR_INVALID, "%s %s", node->parent ? buffer_text(&location) : "the object",
                     problem);
}

/* What is made on the way to a "*" would stay empty, so it is not made. */
static bool may_create(PathWalk *walk, const Path *path, size_t position) {
    for (; position < path->count; position++) {
        if (path->steps[position].kind == PATH_EVERY) {
            walk->met_no_items = true;
            return false;
        }
    }
    return walk->create && path->count <= YAML_DEPTH_LIMIT;
}

/* A node that the step at `position` can enter. */
static Node *new_node(PathWalk *walk, const Path *path, size_t position) {
    if (position < path->count) {
        bool is_map = path->steps[position].kind == PATH_KEY;
        return node_new(walk->arena, is_map ? NODE_MAP : NODE_LIST, walk->writer);
    }
    Node *leaf = node_new(walk->arena, NODE_NULL, walk->writer);
    vector_push(walk->arena, &walk->made, leaf);
    return leaf;
}

static Error *visit_key(PathWalk *walk, Node *map, const Path *path, size_t position) {
    const char *key = path->steps[position].key;
    Node *child = node_find(map, key);
    if (!child && may_create(walk, path, position))
        child = node_put(walk->arena, map, key, new_node(walk, path, position + 1));
    return child ? visit(walk, child, path, position + 1) : nullptr;
}

static Error *visit_index(PathWalk *walk, Node *list, const Path *path, size_t position) {
    size_t index = path->steps[position].index;
    if (index == list->length && may_create(walk, path, position))
        node_append(walk->arena, list, new_node(walk, path, position + 1));
    if (index >= list->length)
        return mismatch(walk, list, "has too few items");
    return visit(walk, list->children[index], path, position + 1);
}

static Error *visit_every(PathWalk *walk, Node *node, const Path *path, size_t position) {
    if (walk->single)
        return mismatch(walk, node, "has several items, and \"*\" cannot choose one");
    walk->met_no_items |= node->length == 0;
    NODE_EACH (child, node)
        TRY(visit(walk, child, path, position + 1));
    return nullptr;
}

/* Whether `value` is the field's text, perhaps followed by ",other=value" for further fields. */
static bool fields_match(const Node *item, const char *key, const char *value) {
    const Node *field = *key ? node_find(item, key) : item;
    if (!node_is_scalar(field) || !text_starts_with(value, field->text))
        return false;
    const char *rest = value + strlen(field->text);
    if (*rest != ',')
        return !*rest;
    NODE_EACH (other, node_is_map(item) ? item : nullptr) {
        const char *sign =
            text_starts_with(rest + 1, other->key) ? rest + 1 + strlen(other->key) : "";
        if (*sign == '=' && fields_match(item, other->key, sign + 1))
            return true;
    }
    return false;
}

/* kustomize searches the value as it would print it, quotes and all. */
static bool pattern_matches(Regex *pattern, const Node *field) {
    if (node_is_scalar(field) && !(field->style & STYLE_QUOTED))
        return regex_matches(pattern, field->text);
    AUTO_BUFFER Buffer printed = {};
    yaml_write(&printed, field, YAML_KEEP_ORDER | YAML_KEEP_STYLE | YAML_NO_FOLDING);
    buffer_set_length(&printed, printed.length - strlen("\n"));
    return regex_matches(pattern, printed.data);
}

static bool item_matches(const PathWalk *walk, const Node *item, const PathStep *step) {
    if (!step->pattern || walk->single)
        return fields_match(item, step->key, step->value);
    const Node *field = *step->key ? node_find(item, step->key) : item;
    return field && pattern_matches(step->pattern, field);
}

static Node *new_item(const PathWalk *walk, const PathStep *step) {
    Node *value = node_new_string(walk->arena, step->value, walk->writer);
    value->style = STYLE_UNTYPED;
    if (!*step->key)
        return value;
    Node *item = node_new(walk->arena, NODE_MAP, walk->writer);
    node_put(walk->arena, item, step->key, value);
    return item;
}

static Error *visit_matches(PathWalk *walk, Node *list, const Path *path, size_t position) {
    const PathStep *step = &path->steps[position];
    /* In kustomize's targets, [=value] ends the path. */
    size_t next = step->pattern && !walk->single && !*step->key ? path->count : position + 1;
    bool matched = false;
    NODE_EACH (item, list) {
        if (!item_matches(walk, item, step))
            continue;
        matched = true;
        TRY(visit(walk, item, path, next));
        if (walk->single)
            break;
    }
    if (matched || !may_create(walk, path, position))
        return nullptr;
    Node *item = new_item(walk, step);
    if (!item_matches(walk, item, step))
        return mismatch(walk, list, "has no such item, and a pattern cannot name a new one");
    return visit(walk, node_append(walk->arena, list, item), path, next);
}

static Error *visit_map(PathWalk *walk, Node *map, const Path *path, size_t position) {
    const PathStep *step = &path->steps[position];
    bool is_plain = step->kind == PATH_KEY && step->spelling_steps <= 1;
    Node *spelt = step->spelling && !is_plain ? node_find(map, step->spelling) : nullptr;
    if (spelt)
        return visit(walk, spelt, path, position + step->spelling_steps);
    if (step->kind == PATH_KEY || (step->kind == PATH_INDEX && !walk->strict))
        return visit_key(walk, map, path, position);
    if (step->kind == PATH_EVERY && !walk->strict)
        return visit_every(walk, map, path, position);
    return mismatch(walk, map, "is a map, not a list");
}

static Error *visit_list(PathWalk *walk, Node *list, const Path *path, size_t position) {
    switch (path->steps[position].kind) {
    case PATH_INDEX:
        return visit_index(walk, list, path, position);
    case PATH_EVERY:
        return visit_every(walk, list, path, position);
    case PATH_MATCH:
        return visit_matches(walk, list, path, position);
    default:
        if (walk->single && list->length > 0 && text_equal(path->steps[position].key, "-"))
            return visit(walk, list->children[list->length - 1], path, position + 1);
        return mismatch(walk, list, "is a list, not a map");
    }
}

static Error *visit(PathWalk *walk, Node *node, const Path *path, size_t position) {
    if (position == path->count) {
        vector_push(walk->arena, &walk->found, node);
        return nullptr;
    }
    if (walk->enter_scalar && node_is_scalar(node) && node->parent) {
        Path rest = {path->text, path->steps + position, path->count - position};
        return walk->enter_scalar(walk, node, &rest);
    }
    if (node->kind == NODE_NULL) {
        if (!may_create(walk, path, position))
            return nullptr;
        node_assign(walk->arena, node, new_node(walk, path, position), walk->writer);
    }
    if (node->kind == NODE_MAP)
        return visit_map(walk, node, path, position);
    if (node->kind == NODE_LIST)
        return visit_list(walk, node, path, position);
    return mismatch(walk, node, "is neither a map nor a list");
}

Error *path_walk(PathWalk *walk, Node *root, const Path *path) {
    return root ? visit(walk, root, path, 0) : nullptr;
}

void path_find(Arena *arena, const Node *root, const Path *path, Vector *out_nodes) {
    PathWalk walk = {.arena = arena, .found = *out_nodes};
    error_free(path_walk(&walk, (Node *)root, path)); /* Only strict walks fail. */
    *out_nodes = walk.found;
}

Node *path_find_first(const Node *root, const Path *path) {
    AUTO_VECTOR Vector found = {};
    path_find(nullptr, root, path, &found);
    return found.count > 0 ? found.items[0] : nullptr;
}

Error *path_ensure(Arena *arena, Node *root, const Path *path, const Origin *writer,
                   Vector *out_nodes) {
    PathWalk walk = {
        .arena = arena, .writer = writer, .create = true, .strict = true, .found = *out_nodes};
    TRY(path_walk(&walk, root, path));
    *out_nodes = walk.found;
    return nullptr;
}
