/* origins.h: a tree's origins and secret marks, packed apart from its JSON.
 * Entries follow the order of the nodes, so they fit only a tree of the same shape. */
#pragma once

#include "transform/base/pack.h"
#include "transform/tree/node.h"

void origins_pack(Buffer *out, const Node *root);
/* The origins borrow their strings from `packed`. Returns false if it does not fit the tree. */
[[nodiscard]] bool origins_unpack(Arena *arena, Bytes packed, Node *root);
