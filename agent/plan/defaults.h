/* defaults.h: the parts of a live object that nobody chose. */
#pragma once

#include "transform/tree/node.h"

/* Whether the server would fill in just this, in a built-in kind, if it were left out. */
bool node_is_default(const Node *node);
/* Whether it is a label or annotation that a tool keeps for itself. */
bool node_is_bookkeeping(const Node *node);
/* false, 0, "", or a list or map of nothing else: built-in kinds omit these. */
bool node_is_zero(const Node *node);
/* Whether it is a field that controllers fill in by design: a CA bundle or aggregated rules. */
bool node_is_injected(const Node *node);
