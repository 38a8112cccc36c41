#include "transform/tree/node.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "transform/base/buffer.h"

enum {
    FIRST_CAPACITY = 4,
    INDEXED_FROM = 32, /* Smaller maps are quicker to scan than to hash. */
};

bool node_is_map(const Node *node) {
    return node && node->kind == NODE_MAP;
}

bool node_is_list(const Node *node) {
    return node && node->kind == NODE_LIST;
}

bool node_is_scalar(const Node *node) {
    return node && node->kind < NODE_MAP;
}

bool node_is_nothing(const Node *node) {
    return !node || node->kind == NODE_NULL;
}

size_t node_count(const Node *node) {
    return node && node->kind >= NODE_MAP ? node->length : 0;
}

Node *node_at(const Node *node, size_t position) {
    return position < node_count(node) ? node->children[position] : nullptr;
}

size_t node_position(const Node *node) {
    size_t position = 0;
    while (node->parent->children[position] != node)
        position++;
    return position;
}

Node *node_find(const Node *map, const char *key) {
    if (!node_is_map(map))
        return nullptr;
    if (map->index)
        return map_get(map->index, key);
    NODE_EACH (child, map)
        if (child->key[0] == key[0] && strcmp(child->key, key) == 0)
            return child;
    return nullptr;
}

Node *node_find_keys(const Node *map, const char *const *keys) {
    for (; map && *keys; keys++)
        map = node_find(map, *keys);
    return (Node *)map;
}

const char *node_text(const Node *node) {
    return node_is_scalar(node) && node->kind != NODE_NULL ? node->text : nullptr;
}

const char *node_text_or_empty(const Node *node) {
    const char *text = node_text(node);
    return text ? text : "";
}

int64_t node_int(const Node *node, int64_t fallback) {
    return node && node->kind == NODE_INT ? strtoll(node->text, nullptr, 10) : fallback;
}

bool node_bool(const Node *node, bool fallback) {
    if (!node || node->kind != NODE_BOOL)
        return fallback;
    return node->text[0] == 't' || node->text[0] == 'T';
}

bool node_equal(const Node *left, const Node *right) {
    if (!left || !right || left->kind != right->kind)
        return left == right;
    if (left->kind == NODE_NULL)
        return true;
    if (left->length != right->length)
        return false;
    if (node_is_scalar(left))
        return memcmp(left->text, right->text, left->length) == 0;
    for (size_t i = 0; i < left->length; i++) {
        const Node *child = left->children[i];
        const Node *other = node_is_map(left) ? node_find(right, child->key) : right->children[i];
        if (!node_equal(child, other))
            return false;
    }
    return true;
}

bool node_holds_secret(const Node *node) {
    if (node && (node->flags & (NODE_SECRET | NODE_SECRET_KEY)))
        return true;
    NODE_EACH (child, node)
        if (node_holds_secret(child))
            return true;
    return false;
}

Node *node_new(Arena *arena, NodeKind kind, const Origin *writer) {
    Node *node = ARENA_NEW(arena, Node);
    node->kind = kind;
    if (kind == NODE_NULL) {
        node->text = "null";
        node->length = strlen(node->text);
    }
    if (writer)
        node->origin = *writer;
    return node;
}

Node *node_new_scalar(Arena *arena, NodeKind kind, const char *text, size_t length,
                      const Origin *writer) {
    Node *node = node_new(arena, kind, writer);
    node->text = arena_copy(arena, text, length);
    node->length = (uint32_t)length;
    return node;
}

Node *node_new_string(Arena *arena, const char *text, const Origin *writer) {
    return node_new_scalar(arena, NODE_STRING, text, strlen(text), writer);
}

/* The array's capacity is never stored: it is at least the next power of two. */
static void make_room_for_child(Arena *arena, Node *parent) {
    size_t count = parent->length;
    bool full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full)
        return;
    Node **children = ARENA_ARRAY(arena, Node *, count ? count * 2 : FIRST_CAPACITY);
    if (count > 0)
        memcpy(children, parent->children, count * sizeof(Node *));
    parent->children = children;
}

static void index_new_child(Arena *arena, Node *map, Node *added) {
    if (map->index) {
        map_put(arena, map->index, added->key, added);
    } else if (map->length >= INDEXED_FROM) {
        map->index = ARENA_NEW(arena, Map);
        NODE_EACH (child, map)
            map_put(arena, map->index, child->key, child);
    }
}

static Node *attach(Arena *arena, Node *parent, size_t position, Node *child) {
    make_room_for_child(arena, parent);
    if (position < parent->length)
        memmove(parent->children + position + 1, parent->children + position,
                (parent->length - position) * sizeof(Node *));
    parent->children[position] = child;
    parent->length++;
    child->parent = parent;
    if (parent->kind == NODE_MAP)
        index_new_child(arena, parent, child);
    return child;
}

Node *node_clone(Arena *arena, const Node *source) {
    Node *copy = ARENA_NEW(arena, Node);
    *copy = *source;
    copy->parent = nullptr;
    copy->index = nullptr;
    if (node_is_scalar(source))
        return copy;
    copy->length = 0;
    copy->children = nullptr;
    NODE_EACH (child, source)
        attach(arena, copy, copy->length, node_clone(arena, child));
    return copy;
}

void node_record_writer(Arena *arena, Node *node, const Origin *writer) {
    if (!writer)
        return;
    const Origin *current = &node->origin;
    if (current->file == writer->file && current->step == writer->step &&
        current->line == writer->line)
        return;
    Origin origin = *writer;
    if (current->file) {
        Origin *earlier = ARENA_NEW(arena, Origin);
        *earlier = *current;
        origin.earlier = earlier;
    }
    node->origin = origin;
}

void node_set_scalar(Arena *arena, Node *node, NodeKind kind, const char *text, size_t length,
                     const Origin *writer) {
    NODE_EACH (child, node)
        child->parent = nullptr;
    if (!node_is_scalar(node))
        node->index = nullptr;
    node->kind = kind;
    node->text = arena_copy(arena, text, length);
    node->length = (uint32_t)length;
    node_record_writer(arena, node, writer);
}

void node_set_string(Arena *arena, Node *node, const char *text, const Origin *writer) {
    node_set_scalar(arena, node, NODE_STRING, text, strlen(text), writer);
}

static void record_writer_below(Arena *arena, Node *node, const Origin *writer) {
    NODE_EACH (child, node) {
        node_record_writer(arena, child, writer);
        record_writer_below(arena, child, writer);
    }
}

void node_assign(Arena *arena, Node *node, Node *value, const Origin *writer) {
    NODE_EACH (child, node)
        child->parent = nullptr;
    if (!node_is_scalar(node) || !node_is_scalar(value))
        node->index = node_is_map(value) ? value->index : nullptr;
    node->kind = value->kind;
    node->flags |= value->flags & NODE_SECRET;
    node->style = value->style;
    node->length = value->length;
    node->children = value->children; /* Or the text, which shares its place. */
    NODE_EACH (child, node)
        child->parent = node;
    if (writer) {
        node_record_writer(arena, node, writer);
        record_writer_below(arena, node, writer);
    } else if (value->origin.file) {
        node_record_writer(arena, node, &value->origin);
    }
}

void node_set_origins(Node *node, const Origin *origin) {
    node->origin = *origin;
    NODE_EACH (child, node)
        node_set_origins(child, origin);
}

void node_set_steps(Node *node, const char *step) {
    node->origin.step = step;
    NODE_EACH (child, node)
        node_set_steps(child, step);
}

void node_mark_secret(Node *node) {
    if (node)
        node->flags |= NODE_SECRET;
    NODE_EACH (child, node)
        node_mark_secret(child);
}

Node *node_put(Arena *arena, Node *map, const char *key, Node *value) {
    Node *existing = node_find(map, key);
    if (existing) {
        node_assign(arena, existing, value, nullptr);
        return existing;
    }
    if (value->key != key)
        value->key = arena_strdup(arena, key);
    return attach(arena, map, map->length, value);
}

Node *node_add(Arena *arena, Node *map, Node *value) {
    return attach(arena, map, map->length, value);
}

Node *node_insert(Arena *arena, Node *list, size_t position, Node *item) {
    item->key = nullptr;
    return attach(arena, list, position, item);
}

Node *node_append(Arena *arena, Node *list, Node *item) {
    return node_insert(arena, list, list->length, item);
}

void node_set_items(Arena *arena, Node *list, Node *const *items, size_t count) {
    NODE_EACH (item, list)
        item->parent = nullptr;
    /* The old array serves for as long as the items fit. */
    size_t fitting = count < list->length ? count : list->length;
    list->length = (uint32_t)fitting;
    for (size_t i = 0; i < count; i++) {
        Node *item = items[i]->parent == list ? node_clone(arena, items[i]) : items[i];
        item->parent = list;
        if (i < fitting)
            list->children[i] = item;
        else
            node_append(arena, list, item);
    }
}

void node_remove(Node *node) {
    if (!node || !node->parent)
        return;
    Node *parent = node->parent;
    size_t position = node_position(node);
    parent->length--;
    memmove(parent->children + position, parent->children + position + 1,
            (parent->length - position) * sizeof(Node *));
    if (parent->index)
        map_remove(parent->index, node->key);
    node->parent = nullptr;
}

void node_rename(Arena *arena, Node *node, const char *key) {
    Map *index = node->parent->index;
    if (index)
        map_remove(index, node->key);
    node->key = arena_strdup(arena, key);
    if (index)
        map_put(arena, index, node->key, node);
}

static int compare_keys(const void *left, const void *right) {
    return strcmp((*(Node *const *)left)->key, (*(Node *const *)right)->key);
}

void node_sort_keys(Node *node) {
    if (node_is_map(node) && node->length > 1)
        qsort(node->children, node->length, sizeof(Node *), compare_keys);
    NODE_EACH (child, node)
        node_sort_keys(child);
}

Node *node_ensure(Arena *arena, Node *map, const char *key, NodeKind kind, const Origin *writer) {
    Node *existing = node_find(map, key);
    if (!node_is_nothing(existing))
        return existing;
    return node_put(arena, map, key, node_new(arena, kind, writer));
}

Node *node_put_string(Arena *arena, Node *map, const char *key, const char *text) {
    return text ? node_put(arena, map, key, node_new_string(arena, text, nullptr)) : nullptr;
}

Node *node_put_int(Arena *arena, Node *map, const char *key, int64_t number) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, number);
    return node_put(arena, map, key, node_new_scalar(arena, NODE_INT, digits, length, nullptr));
}

Node *node_put_bool(Arena *arena, Node *map, const char *key, bool truth) {
    const char *word = truth ? "true" : "false";
    return node_put(arena, map, key,
                    node_new_scalar(arena, NODE_BOOL, word, strlen(word), nullptr));
}

Node *node_put_map(Arena *arena, Node *map, const char *key) {
    return node_ensure(arena, map, key, NODE_MAP, nullptr);
}

Node *node_put_list(Arena *arena, Node *map, const char *key) {
    return node_ensure(arena, map, key, NODE_LIST, nullptr);
}

Node *node_append_map(Arena *arena, Node *list) {
    return node_append(arena, list, node_new(arena, NODE_MAP, nullptr));
}

Node *node_append_string(Arena *arena, Node *list, const char *text) {
    return node_append(arena, list, node_new_string(arena, text, nullptr));
}

Error *error_at(const Origin *origin, const char *format, ...) {
    AUTO_BUFFER Buffer message = {};
    if (origin && origin->file) {
        buffer_append_text(&message, origin->file);
        if (origin->line > 0)
            buffer_format(&message, ":%" PRIu32, origin->line);
        if (origin->line > 0 && origin->column > 0)
            buffer_format(&message, ":%" PRIu32, origin->column);
        buffer_append_text(&message, ": ");
    }
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    return error_new(ERROR_INVALID, "%s", buffer_text(&message));
}

Error *error_locate(Error *error, const Origin *origin) {
    if (!error)
        return nullptr;
    Error *located = error_as(error_at(origin, "%s", error->message), error->kind);
    error_free(error);
    return located;
}
