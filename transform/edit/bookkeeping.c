#include "transform/edit/bookkeeping.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/value.h"
#include "transform/tree/yaml.h"

#define INTERNAL(name) "internal.config.kubernetes.io/" name

/* Takes the next of a list of values between commas. */
static const char *next_value(Arena *arena, const char **list) {
    size_t length = strcspn(*list, ",");
    const char *value = arena_copy(arena, *list, length);
    *list += length + ((*list)[length] == ',');
    return value;
}

static void read_affixes(Arena *arena, const char *list, const Affix **outermost) {
    while (*list) {
        Affix *affix = ARENA_NEW(arena, Affix);
        *affix = (Affix){.text = next_value(arena, &list), .inner = *outermost};
        *outermost = affix;
    }
}

/* Gives nullptr unless the annotation holds YAML of that kind. */
static const Node *read_yaml(Arena *arena, const Node *annotation, NodeKind kind) {
    Node *content = nullptr;
    if (node_text(annotation))
        error_free(
            yaml_parse_one(arena, nullptr, annotation->text, annotation->length, 0, &content));
    return content && content->kind == kind ? content : nullptr;
}

bool bookkeeping_needs_hash(const Resource *resource) {
    const Node *annotation =
        NODE_GET(resource->root, "metadata", "annotations", INTERNAL("needsHashSuffix"));
    return annotation ? text_equal(node_text(annotation), "enabled") : resource->needs_hash;
}

void bookkeeping_read(Render *render, Resource *resource) {
    const Node *annotations = NODE_GET(resource->root, "metadata", "annotations");
    if (!annotations)
        return;
    Arena *arena = render->arena;
    resource->needs_hash = bookkeeping_needs_hash(resource);
    resource->behavior = node_text(node_find(annotations, INTERNAL("generatorBehavior")));
    read_affixes(arena, NODE_TEXT(annotations, INTERNAL("prefixes")), &resource->prefixes);
    read_affixes(arena, NODE_TEXT(annotations, INTERNAL("suffixes")), &resource->suffixes);
    resource->provenance = read_yaml(arena, node_find(annotations, ORIGIN_ANNOTATION), NODE_MAP);
    NODE_EACH (step,
               read_yaml(arena, node_find(annotations, TRANSFORMATIONS_ANNOTATION), NODE_LIST))
        vector_push(arena, &resource->transformations, step);
    const char *kinds = NODE_TEXT(annotations, INTERNAL("previousKinds"));
    const char *namespaces = NODE_TEXT(annotations, INTERNAL("previousNamespaces"));
    for (const char *names = NODE_TEXT(annotations, INTERNAL("previousNames")); *names;) {
        ResourceId *id = ARENA_NEW(arena, ResourceId);
        *id = resource->id;
        id->name = next_value(arena, &names);
        id->gvk.kind = next_value(arena, &kinds);
        id->namespace = next_value(arena, &namespaces);
        id->scope = *id->namespace ? id->namespace : "default";
        resource->id.earlier = id;
    }
}

void bookkeeping_forget(Resource *resource) {
    resource->id.earlier = nullptr;
    *resource = (Resource){.root = resource->root, .id = resource->id};
}

void bookkeeping_make_room(Render *render, const Resource *resource, const Origin *writer) {
    Node *metadata = node_find(resource->root, "metadata");
    bool has_any = resource->id.earlier || resource->behavior || resource->provenance;
    if (!has_any || !node_is_map(metadata))
        return;
    Node *annotations = node_find(metadata, "annotations");
    if (!node_is_nothing(annotations) && !node_is_map(annotations))
        node_remove(annotations);
    node_ensure(render->arena, metadata, "annotations", NODE_MAP, writer);
}

bool bookkeeping_is_in(const Resource *resource, const Node *field) {
    if (text_equal(field->key, "annotations"))
        field = field->parent;
    return field && field->parent == resource->root && text_equal(field->key, "metadata");
}

static const char *print(Arena *arena, const Node *content) {
    if (node_count(content) == 0)
        return nullptr;
    AUTO_BUFFER Buffer text = {};
    yaml_write(&text, content, YAML_KEEP_ORDER | YAML_NO_FOLDING);
    return arena_copy(arena, text.data, text.length);
}

const char *bookkeeping_origin(Arena *arena, const Resource *resource) {
    return print(arena, resource->provenance);
}

const char *bookkeeping_transformations(Arena *arena, const Resource *resource) {
    Node *list = node_new(arena, NODE_LIST, nullptr);
    VECTOR_EACH (Node, transformation, &resource->transformations)
        node_append(arena, list, node_clone(arena, transformation));
    return print(arena, list);
}

/* Joins texts with commas, the last first. Gives nullptr for none. */
static const char *join_reversed(Arena *arena, const Vector *texts) {
    AUTO_BUFFER Buffer list = {};
    for (size_t i = texts->count; i-- > 0;)
        buffer_format(&list, "%s%s", (const char *)texts->items[i], i > 0 ? "," : "");
    return texts->count > 0 ? arena_strdup(arena, buffer_text(&list)) : nullptr;
}

static const char *list_affixes(Arena *arena, const Affix *affix) {
    AUTO_VECTOR Vector texts = {};
    for (; affix; affix = affix->inner)
        vector_push(nullptr, &texts, affix->text);
    return join_reversed(arena, &texts);
}

Node *bookkeeping_as_annotations(Arena *arena, const Resource *resource) {
    AUTO_VECTOR Vector names = {};
    AUTO_VECTOR Vector namespaces = {};
    AUTO_VECTOR Vector kinds = {};
    for (const ResourceId *id = resource->id.earlier; id; id = id->earlier) {
        for (size_t i = 0; i <= id->repeats; i++) {
            vector_push(nullptr, &names, id->name);
            vector_push(nullptr, &namespaces, id->scope);
            vector_push(nullptr, &kinds, id->gvk.kind);
        }
    }
    Node *pairs = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, pairs, INTERNAL("prefixes"), list_affixes(arena, resource->prefixes));
    node_put_string(arena, pairs, INTERNAL("suffixes"), list_affixes(arena, resource->suffixes));
    node_put_string(arena, pairs, INTERNAL("previousNames"), join_reversed(arena, &names));
    node_put_string(arena, pairs, INTERNAL("previousNamespaces"),
                    join_reversed(arena, &namespaces));
    node_put_string(arena, pairs, INTERNAL("previousKinds"), join_reversed(arena, &kinds));
    node_put_string(arena, pairs, INTERNAL("generatorBehavior"), resource->behavior);
    node_put_string(arena, pairs, INTERNAL("needsHashSuffix"),
                    resource->needs_hash ? "enabled" : nullptr);
    node_put_string(arena, pairs, INTERNAL("allowKindChange"),
                    resource->allows_kind_change ? "enabled" : nullptr);
    node_put_string(arena, pairs, INTERNAL("allowNameChange"),
                    resource->allows_rename ? "enabled" : nullptr);
    node_put_string(arena, pairs, ORIGIN_ANNOTATION, bookkeeping_origin(arena, resource));
    node_put_string(arena, pairs, TRANSFORMATIONS_ANNOTATION,
                    bookkeeping_transformations(arena, resource));
    return pairs;
}

Node *bookkeeping_clone(Render *render, const Resource *resource, const Node *field,
                        const Origin *writer) {
    Arena *arena = render->arena;
    Node *clone = node_clone(arena, field);
    if (!node_is_map(field) || !bookkeeping_is_in(resource, field))
        return clone;
    Node *pairs = bookkeeping_as_annotations(arena, resource);
    if (pairs->length == 0)
        return clone;
    node_set_origins(pairs, writer);
    if (node_holds_secret(NODE_GET(resource->root, "metadata", "name")))
        node_mark_secret(pairs);
    Node *annotations = field->parent == resource->root
                            ? node_ensure(arena, clone, "annotations", NODE_MAP, writer)
                            : clone;
    error_free(value_put_strings(arena, annotations, pairs, nullptr)); /* If they are no map. */
    render_warn(render, writer, "the copy of the annotations of %s has kustomize's internal ones",
                resource_describe(render, resource));
    return clone;
}
