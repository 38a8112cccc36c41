/* parcel.h: a tree with its origins and secret marks, as plain data that survives JSON.
 * Earlier writers are left behind. */
#pragma once

#include "transform/tree/node.h"

Node *parcel_wrap(Arena *arena, const Node *node);
/* The result borrows nothing. nullptr gives nullptr. */
Node *parcel_unwrap(Arena *arena, const Node *parcel);
