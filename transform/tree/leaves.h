/* leaves.h: the leaves of a tree and their keyed paths, such as
 * spec.containers.[name=app].image. A leaf is a scalar, an empty map or an empty list.
 * A path depends on the tree alone, and never holds a secret. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/tree/node.h"

/* What stands for a secret in every output. */
#define SECRET_MASK "(secret)"

bool node_is_leaf(const Node *node);

/* The field that tells the items of a list apart, or nullptr if only their position does. */
const char *list_key_field(const Node *list);
/* Extends the path of a map or list to its child at `position`. `key_field` is the list's. */
void leaf_path_extend(Buffer *path, const Node *parent, size_t position, const char *key_field);
/* The path of any node, from the root of its tree. */
char *leaf_path(Arena *arena, const Node *node);
/* Whether `path` is `ancestor` or lies below it. */
bool leaf_path_within(const char *path, const char *ancestor);

typedef void LeafVisitor(void *context, Node *leaf, const char *path);
/* Visits the leaves at or below `node`, in order. `path` lasts only for the call. */
void leaves_walk(Node *node, LeafVisitor *visit, void *context);

/* A value as people are shown it: a scalar's text or compact JSON, or the mask. */
char *leaf_show(Arena *arena, const Node *node);
