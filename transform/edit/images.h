/* images.h: container images in objects of any kind. */
#pragma once

#include "transform/base/vector.h"
#include "transform/tree/node.h"

/* Pushes the string node of each image that a container or an image volume names, at any depth.
 * The arena, or for nullptr the heap, holds the vector. */
void images_find(Arena *arena, const Node *object, Vector *out_nodes);
