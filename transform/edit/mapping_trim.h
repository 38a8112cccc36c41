/* mapping_trim.h: cutting an edited copy of a live object down to what an apply must hold. */
#pragma once

#include "transform/tree/node.h"

/* Live nodes have no origin. */
bool mapping_wrote(const Node *node);

/* Keeps what mappings wrote, the keys of the list items that it lies in, and the rest of any value
 * that the server treats as one piece. The live object's managedFields show which is which. */
void mapping_trim(Arena *arena, Node *object, const Node *managed_fields);
