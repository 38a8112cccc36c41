/* node.h: the tree that transformers edit in place.
 * An arena owns every node and string. Nodes never move, so a Node pointer is its identity
 * for one render. Fields may be read directly; every write goes through these functions,
 * which record the writer. A nullptr writer leaves the origin as it is. */
#pragma once

#include "transform/base/arena.h"
#include "transform/base/error.h"
#include "transform/base/map.h"

/* Who wrote a value. The strings are borrowed and must live as long as the tree. */
typedef struct Origin {
    const char *file;             /* Relative to the Source's root; nullptr when unknown. */
    const char *step;             /* "resources", "images", "patches" and so on. */
    const struct Origin *earlier; /* The writer that this one overwrote. */
    uint32_t line;                /* From 1. */
    uint32_t column;              /* From 1. */
} Origin;

typedef enum : uint8_t {
    NODE_NULL,
    NODE_BOOL,
    NODE_INT,
    NODE_FLOAT,
    NODE_STRING,
    NODE_MAP,
    NODE_LIST,
} NodeKind;

enum {
    NODE_SECRET = 1 << 0,     /* The value came from a secret. Copies and edits keep the mark. */
    NODE_SECRET_KEY = 1 << 1, /* So did the key. */
};

typedef struct Node Node;
struct Node {
    NodeKind kind;
    uint8_t flags;
    uint8_t style;   /* How the YAML reader found it written; 0 for other nodes. */
    uint32_t length; /* Bytes of text, or the number of children. */
    Node *parent;
    const char *key; /* Its name in the parent, if that is a map. */
    union {
        const char *text; /* Of every scalar; numbers stay text, and so stay exact. */
        Node **children;  /* Of a map or list, in order. */
    };
    union {
        Map *index; /* Large maps only. */
        Node *twin; /* Scalars only: the next in a ring that edit/value.h keeps equal. */
    };
    Origin origin;
};

/* Reading. Each accepts nullptr and nodes of the wrong kind, so lookups chain. */

bool node_is_map(const Node *node);
bool node_is_list(const Node *node);
/* Null is a scalar too. */
bool node_is_scalar(const Node *node);
/* Absent or null. */
bool node_is_nothing(const Node *node);
size_t node_count(const Node *node);
Node *node_at(const Node *node, size_t position);
/* Where a node stands among its parent's children. */
size_t node_position(const Node *node);
/* Returns a borrowed node, or nullptr when the key is absent. */
Node *node_find(const Node *map, const char *key);
Node *node_find_keys(const Node *map, const char *const *keys);
/* NODE_GET(object, "metadata", "name") */
#define NODE_GET(map, ...) node_find_keys(map, (const char *const[]){__VA_ARGS__, nullptr})
/* The text of a scalar other than null, else nullptr. */
const char *node_text(const Node *node);
/* The same, but "" in place of nullptr. */
const char *node_text_or_empty(const Node *node);
#define NODE_TEXT(map, ...) node_text_or_empty(NODE_GET(map, __VA_ARGS__))
int64_t node_int(const Node *node, int64_t fallback);
bool node_bool(const Node *node, bool fallback);
/* Deep equality of kinds and texts. The order of a map's keys does not count. */
bool node_equal(const Node *left, const Node *right);
/* Whether the node or anything in it came from a secret. */
bool node_holds_secret(const Node *node);

/* Declares `Node *child`. The body must not add or remove children. */
// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name.
#define NODE_EACH(child, node)                                                                     \
    for (Node * child, *child##_of = node_to_walk(node), **child##_at = node_children(child##_of), \
                       **child##_end = node_children_end(child##_of);                              \
         child##_at != child##_end && (child = *child##_at, true); child##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* Lets NODE_EACH evaluate its argument once, and still check its type. */
static inline Node *node_to_walk(const Node *node) {
    return (Node *)node;
}

static inline Node **node_children(const Node *node) {
    return node && node->kind >= NODE_MAP && node->length > 0 ? node->children : nullptr;
}

static inline Node **node_children_end(const Node *node) {
    return node_children(node) ? node->children + node->length : nullptr;
}

/* Making nodes. Text and keys are copied into the arena. */

/* An empty map or list, or a null. */
Node *node_new(Arena *arena, NodeKind kind, const Origin *writer);
Node *node_new_scalar(Arena *arena, NodeKind kind, const char *text, size_t length,
                      const Origin *writer);
Node *node_new_string(Arena *arena, const char *text, const Origin *writer);
/* Makes new identities with the same origins. Strings are shared with `source`, whose arena
 * must live as long. Clone aliases and patch values, so that no node has two parents. */
Node *node_clone(Arena *arena, const Node *source);

/* Editing. The edited node keeps its address, key and parent. */

void node_set_scalar(Arena *arena, Node *node, NodeKind kind, const char *text, size_t length,
                     const Origin *writer);
void node_set_string(Arena *arena, Node *node, const char *text, const Origin *writer);
/* Gives `node` the content of `value`, a parentless node that is used up. With a writer, every
 * node of the content gets that origin; without one, the content keeps its own origins. */
void node_assign(Arena *arena, Node *node, Node *value, const Origin *writer);
/* Records that `writer` wrote this node; its former origin becomes the earlier one. */
void node_record_writer(Arena *arena, Node *node, const Origin *writer);
/* These overwrite the origin, or only its step, of the node and everything in it. */
void node_set_origins(Node *node, const Origin *origin);
void node_set_steps(Node *node, const char *step);
/* Marks the node and everything in it. */
void node_mark_secret(Node *node);

/* Adds a parentless `value` under `key`, or assigns it to the node that is there.
 * Returns the node in the map. */
Node *node_put(Arena *arena, Node *map, const char *key, Node *value);
/* Adds a parentless node under the key that it carries, which the map must not have. */
Node *node_add(Arena *arena, Node *map, Node *value);
/* These return `item`, which must have no parent. */
Node *node_append(Arena *arena, Node *list, Node *item);
Node *node_insert(Arena *arena, Node *list, size_t position, Node *item);
/* Gives a list these items, which may include some of its own. One given twice is cloned. */
void node_set_items(Arena *arena, Node *list, Node *const *items, size_t count);
/* Takes a node out of its parent. nullptr is accepted. */
void node_remove(Node *node);
/* Gives a map's child another key, which the map must not have yet. */
void node_rename(Arena *arena, Node *node, const char *key);
/* Puts the keys of every map at or below `node` in byte order. */
void node_sort_keys(Node *node);
/* Returns the map or list under `key`, making it if it is absent or null. */
Node *node_ensure(Arena *arena, Node *map, const char *key, NodeKind kind, const Origin *writer);

/* Shorthands for documents that have no origins, such as requests and reports. */

/* A nullptr text adds nothing. */
Node *node_put_string(Arena *arena, Node *map, const char *key, const char *text);
Node *node_put_int(Arena *arena, Node *map, const char *key, int64_t number);
Node *node_put_bool(Arena *arena, Node *map, const char *key, bool truth);
Node *node_put_map(Arena *arena, Node *map, const char *key);
Node *node_put_list(Arena *arena, Node *map, const char *key);
Node *node_append_map(Arena *arena, Node *list);
Node *node_append_string(Arena *arena, Node *list, const char *text);

/* An ERROR_INVALID that starts with "file:line:column: ", as far as the origin is known. */
Error *error_at(const Origin *origin, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
/* Puts the same prefix before an error that has none, and keeps its kind. Accepts nullptr. */
Error *error_locate(Error *error, const Origin *origin);
