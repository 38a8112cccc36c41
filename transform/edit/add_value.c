/* add_value.c: kustomize's ValueAddTransformer, which sets a field or extends a file path. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/selector.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"
#include "transform/tree/path.h"

static void append_name(Buffer *path, const char *name, size_t length) {
    if (path->length > 0 && path->data[path->length - 1] != '/')
        buffer_append_char(path, '/');
    buffer_append(path, name, length);
}

/* Makes `name` the path's name number `position`, from 1, or its last. */
static const char *insert_name(Arena *arena, const char *path, int64_t position, const char *name) {
    AUTO_BUFFER Buffer result = {};
    buffer_append(&result, path, *path == '/');
    for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
        if (--position == 0)
            append_name(&result, name, strlen(name));
        append_name(&result, path, strcspn(path, "/"));
        path += strcspn(path, "/");
    }
    if (position > 0)
        append_name(&result, name, strlen(name));
    return arena_copy(arena, result.data, result.length);
}

static Error *add_to_field(Arena *arena, Node *root, const Node *value, const Node *target) {
    AUTO_BUFFER Buffer dotted = {};
    buffer_append_text(&dotted, NODE_TEXT(target, "fieldPath"));
    for (char *slash = dotted.data; (slash = strchr(slash, '/'));)
        *slash = '.';
    Path path;
    Vector fields = {};
    TRY(path_parse(arena, dotted.data, 0, &path));
    TRY(path_ensure(arena, root, &path, &value->origin, &fields));
    int64_t position = node_int(node_find(target, "filePathPosition"), 0);
    VECTOR_EACH (Node, field, &fields) {
        if (!node_is_scalar(field))
            return value_expected(field, "a string");
        const char *text =
            position > 0 ? insert_name(arena, node_text_or_empty(field), position, value->text)
                         : value->text;
        value_set_untyped(arena, field, text, value);
    }
    return nullptr;
}

Error *transform_add_value(ResourceSet *set, const Node *value, const Node *target) {
    const char *field_path = NODE_TEXT(target, "fieldPath");
    if (!*field_path || node_int(node_find(target, "filePathPosition"), 0) < 0)
        return error_at(&target->origin, "a target needs `fieldPath`, and no negative position");
    Selector *selector = nullptr;
    TRY(selector_parse(set->render->arena, node_find(target, "selector"), &selector));
    AUTO_VECTOR Vector resources = {};
    selector_select(selector, set, &resources);
    NamespaceChange change = {.namespace = value, .specs = &(Vector){}};
    VECTOR_EACH (Resource, resource, &resources) {
        if (text_equal(field_path, "metadata/namespace"))
            TRY(namespace_apply(set->render, resource, &change));
        else
            TRY(error_locate(add_to_field(set->render->arena, resource->root, value, target),
                             &target->origin));
        resource_set_edited(set, resource);
    }
    return nullptr;
}
