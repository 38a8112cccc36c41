#include "transform/edit/value.h"

#include <string.h>

#include "transform/tree/path.h"

void value_set(Arena *arena, Node *node, NodeKind kind, const char *text, const Node *cause) {
    node_set_scalar(arena, node, kind, text, strlen(text), &cause->origin);
    node->style &= STYLE_QUOTING | STYLE_OF_KEY;
    node->flags |= cause->flags & NODE_SECRET;
}

void value_set_untyped(Arena *arena, Node *node, const char *text, const Node *cause) {
    value_set(arena, node, NODE_STRING, text, cause);
    node->style |= STYLE_UNTYPED;
}

/* kustomize writes keys without quotes, and then fails on those that read as numbers. */
static void mark_odd_key(Node *field) {
    if (*field->key && scalar_kind(field->key, false) != NODE_STRING)
        field->style |= STYLE_ODD_KEY;
}

Node *value_field(Arena *arena, Node *map, const char *key, const Origin *writer) {
    Node *field = node_find(map, key);
    if (field)
        return field;
    field = node_put(arena, map, key, node_new(arena, NODE_NULL, writer));
    mark_odd_key(field);
    return field;
}

void value_quote_if_needed(Node *string) {
    if (string->length > 0 && scalar_kind(string->text, true) != NODE_STRING)
        string->style |= STYLE_QUOTED;
}

Error *value_put_strings(Arena *arena, Node *map, const Node *pairs) {
    if (!node_is_map(map))
        return value_expected(map, "a map");
    NODE_EACH (pair, pairs) {
        bool is_new = !node_find(map, pair->key);
        Node *field = value_field(arena, map, pair->key, &pair->origin);
        value_set(arena, field, NODE_STRING, value_text(pair), pair);
        if (is_new)
            value_quote_if_needed(field);
    }
    return NULL;
}

void value_stringify_map(Arena *arena, Node *map) {
    NODE_EACH (field, node_is_map(map) ? map : NULL) {
        if (field->kind != NODE_STRING)
            node_set_string(arena, field, value_text(field), NULL);
        field->style = 0;
        value_quote_if_needed(field);
        mark_odd_key(field);
    }
}

const char *value_text(const Node *node) {
    return node_is_scalar(node) ? node->text : "";
}

Error *value_expected(const Node *node, const char *what) {
    AUTO_BUFFER Buffer path = {0};
    path_append_location(&path, node);
    return error_at(&node->origin, "%s must be %s",
                    path.length > 0 ? buffer_text(&path) : "the document", what);
}
