/* expansion.h: the copies that YAML's aliases and "<<" ask for. */
#pragma once

#include "transform/tree/node.h"

/* Copying waits for the end of the document, when its size is known to be harmless. */
typedef struct {
    Node *node;
    Node *source;
    bool is_merge; /* Adds the keys of `source` to `node`; otherwise `node` becomes a copy. */
} Expansion;

[[nodiscard]] Error *expansion_apply(Arena *arena, const Expansion *expansion);
