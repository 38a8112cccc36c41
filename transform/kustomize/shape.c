#include "transform/kustomize/shape.h"

#include <string.h>
#include <strings.h>

#include "transform/base/text.h"
#include "transform/edit/value.h"

static bool is_inline(const Shape *shape) {
    return shape->kind == SHAPE_INLINE || shape->kind == SHAPE_EMBEDDED;
}

/* Changes `flags` to those that hold for the field. */
static const Shape *find_field(const Shape *fields, const char *key, unsigned *flags) {
    for (; fields->key; fields++) {
        if (!is_inline(fields) && strcasecmp(fields->key, key) == 0)
            return fields;
        const Shape *inner = is_inline(fields) ? find_field(fields->fields, key, flags) : nullptr;
        if (inner && fields->kind == SHAPE_EMBEDDED)
            *flags &= ~SHAPE_COERCE;
        if (inner)
            return inner;
    }
    return nullptr;
}

static void offer_keys(NearMiss *near, const Shape *fields) {
    for (; fields->key; fields++) {
        if (is_inline(fields))
            offer_keys(near, fields->fields);
        else
            near_miss_offer(near, fields->key);
    }
}

static Error *unknown_key(const Node *field, const Shape *fields) {
    NearMiss near = {.wanted = field->key};
    offer_keys(&near, fields);
    Error *error = error_at(&field->origin, "unknown key \"%s\"", field->key);
    return near.best ? error_hint(error, "Did you mean \"%s\"?", near.best) : error;
}

static Error *check_string(Arena *arena, Node *node, unsigned flags) {
    if (node->kind == NODE_STRING)
        return nullptr;
    if (!node_is_scalar(node))
        return value_expected(node, "a string");
    if (node->kind != NODE_NULL && !(flags & SHAPE_COERCE))
        return error_hint(value_expected(node, "a string"), "Put the value in quotes.");
    node_set_string(arena, node, node_text_or_empty(node), nullptr);
    return nullptr;
}

static Error *expect(const Node *node, NodeKind kind, const char *what) {
    return node->kind == kind ? nullptr : value_expected(node, what);
}

static Error *check_items(Arena *arena, Node *node, const Shape *shape, unsigned flags) {
    NODE_EACH (item, node)
        TRY(shape->kind == SHAPE_RECORDS ? shape_check(arena, item, shape->fields, flags)
                                         : check_string(arena, item, flags));
    return nullptr;
}

static Error *check_value(Arena *arena, Node *node, const Shape *shape, unsigned flags) {
    switch (shape->kind) {
    case SHAPE_STRING:
        return check_string(arena, node, flags);
    case SHAPE_BOOL:
        return expect(node, NODE_BOOL, "true or false");
    case SHAPE_INT:
        return expect(node, NODE_INT, "a whole number");
    case SHAPE_RECORD:
        return shape_check(arena, node, shape->fields, flags);
    case SHAPE_PAIRS:
        TRY(expect(node, NODE_MAP, "a map"));
        return check_items(arena, node, shape, flags);
    case SHAPE_STRINGS:
    case SHAPE_RECORDS:
        TRY(expect(node, NODE_LIST, "a list"));
        return check_items(arena, node, shape, flags);
    default:
        return nullptr;
    }
}

Error *shape_check(Arena *arena, Node *record, const Shape *fields, unsigned flags) {
    if (record->kind == NODE_NULL)
        node_assign(arena, record, node_new(arena, NODE_MAP, nullptr), nullptr);
    TRY(expect(record, NODE_MAP, "a map"));
    for (size_t i = 0; i < record->length;) {
        Node *field = record->children[i];
        unsigned own_flags = flags;
        const Shape *shape = find_field(fields, field->key, &own_flags);
        if (!shape && !(flags & SHAPE_LENIENT))
            return unknown_key(field, fields);
        bool is_wanted = shape && field->kind != NODE_NULL;
        if (is_wanted && strcmp(shape->key, field->key) == 0) {
            TRY(check_value(arena, field, shape, own_flags));
            i++;
            continue;
        }
        node_remove(field);
        if (is_wanted && !node_find(record, shape->key))
            node_put(arena, record, shape->key, field);
    }
    return nullptr;
}
