/* reprint.h: what becomes of a string when kustomize prints it and reads it again. */
#pragma once

#include "transform/tree/node.h"

/* On the way from a manifest's YAML to JSON: a block may change, or be unreadable. */
[[nodiscard]] Error *reprint_as_yaml(Arena *arena, Node *string);
/* On the way from JSON to YAML, which leaves some control characters bare. Looks at the
 * node's key, and at its text if it is a string. */
[[nodiscard]] Error *reprint_as_json(Arena *arena, Node *node);
/* The same for everything at or below `node`. */
[[nodiscard]] Error *reprint_all_as_json(Arena *arena, Node *node);
