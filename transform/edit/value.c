#include "transform/edit/value.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/path.h"

static Node *twin_of(const Node *node) {
    return node_is_scalar(node) ? node->twin : nullptr;
}

void value_share(Arena *arena, const Node *node) {
    for (Node *twin = twin_of(node); twin && twin != node; twin = twin_of(twin)) {
        if (!node_is_scalar(twin))
            return;
        node_set_scalar(arena, twin, node->kind, node->text, node->length, &node->origin);
        twin->style = (twin->style & STYLE_OF_KEY) | (node->style & ~STYLE_OF_KEY);
        twin->flags |= node->flags & NODE_SECRET;
    }
}

void value_unshare(Node *node) {
    Node *before = twin_of(node);
    while (before && twin_of(before) != node)
        before = twin_of(before);
    if (before)
        before->twin = node->twin;
    if (node_is_scalar(node))
        node->twin = nullptr;
}

static void set_scalar(Arena *arena, Node *node, NodeKind kind, uint8_t style, const char *text,
                       size_t length, const Node *cause) {
    node_set_scalar(arena, node, kind, text, length, &cause->origin);
    node->style = style | (node->style & (STYLE_QUOTING | STYLE_OF_KEY));
    node->flags |= cause->flags & NODE_SECRET;
    value_share(arena, node);
}

void value_set(Arena *arena, Node *node, NodeKind kind, const char *text, const Node *cause) {
    set_scalar(arena, node, kind, 0, text, strlen(text), cause);
}

void value_set_untyped(Arena *arena, Node *node, const char *text, const Node *cause) {
    set_scalar(arena, node, NODE_STRING, STYLE_UNTYPED, text, strlen(text), cause);
}

void value_untype(Node *scalar) {
    scalar->kind = NODE_STRING;
    scalar->style = (scalar->style & ~STYLE_TIMESTAMP) | STYLE_UNTYPED;
}

/* kustomize writes keys without quotes, and then fails on those that read as no string. */
static void mark_odd_key(Node *field) {
    const char *key = field->key;
    if (*key == '<' ? text_equal(key, "<<") : *key && scalar_kind(key, false) != NODE_STRING)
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

/* Whether the text, on its own, would be read as a map, a list or a comment. */
static bool looks_like_structure(const char *text) {
    text += strspn(text, " ");
    if (strchr(text, '\n') || strchr("'\"", *text))
        return false;
    if (strchr("#[{", *text) || text_starts_with(text, "- "))
        return true;
    const char *colon = strstr(text, ": ");
    return colon ? !strstr(colon + 1, ": ") : text_ends_with(text, ":");
}

void value_quote_if_needed(Node *string) {
    const char *text = string->text;
    if (*text && (scalar_kind(text, true) != NODE_STRING || looks_like_structure(text)))
        string->style |= STYLE_QUOTED;
}

void value_style_as_data(Node *string) {
    if (memchr(string->text, '\n', string->length))
        string->style |= STYLE_QUOTED | STYLE_BLOCK;
    else
        value_quote_if_needed(string);
}

static void set_quoting(Twins *twins, uint8_t quoting) {
    if (twins->quoting == quoting)
        return;
    twins->quoting = quoting;
    Node *twin = twins->first;
    while (twin) {
        twin->style = (twin->style & ~STYLE_QUOTING) | quoting;
        twin = twin->twin == twins->first ? nullptr : twin->twin;
    }
}

static void add_twin(Twins *twins, Node *field) {
    twins->first = twins->first ? twins->first : field;
    field->twin = twins->first->twin;
    twins->first->twin = field;
}

Error *value_put_strings(Arena *arena, Node *map, const Node *pairs, Twins *twins) {
    if (!node_is_map(map))
        return value_expected(map, "a map");
    for (size_t i = 0; i < node_count(pairs); i++) {
        const Node *pair = node_at(pairs, i);
        size_t count = map->length;
        Node *field = value_field(arena, map, pair->key, &pair->origin);
        set_scalar(arena, field, NODE_STRING, 0, pair->text, pair->length, pair);
        Twins *own = twins ? &twins[i] : &(Twins){};
        bool is_new = map->length > count;
        if (is_new && own->quoting)
            field->style |= own->quoting;
        else if (is_new)
            value_quote_if_needed(field);
        set_quoting(own, field->style & STYLE_QUOTING);
        if (is_new && twins)
            add_twin(own, field);
    }
    return nullptr;
}

void value_stringify_map(Arena *arena, Node *map) {
    if (!node_is_map(map))
        return;
    map->style &= ~STYLE_FLOW;
    if (text_equal(map->key, "annotations")) /* Two blocks of them are now one. */
        map->style = 0;
    NODE_EACH (field, map) {
        value_unshare(field);
        if (field->kind != NODE_STRING)
            node_set_string(arena, field, value_text(field), nullptr);
        field->style = 0;
        value_style_as_data(field);
        mark_odd_key(field);
    }
}

bool value_is_string(const Node *node) {
    return node->kind == NODE_STRING &&
           (node->style & (STYLE_TIMESTAMP | STYLE_QUOTED)) != STYLE_TIMESTAMP;
}

const char *value_text(const Node *node) {
    return node_is_scalar(node) ? node->text : "";
}

Error *value_expected(const Node *node, const char *what) {
    AUTO_BUFFER Buffer path = {};
    path_append_location(&path, node);
    return error_at(&node->origin, "%s must be %s",
                    path.length > 0 ? buffer_text(&path) : "the document", what);
}
