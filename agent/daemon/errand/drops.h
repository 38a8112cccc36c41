/* drops.h: explains the leaves that a server was sent and did not keep. */
#pragma once

#include "store/findings.h"
#include "store/objects.h"

/* Adds a Dropped finding for each of `leaves` (of Node, in `object`). `crd` may be nullptr.
 * Returns whether the CRD accounts for them all. */
bool drops_explain(Arena *arena, const ObjectId *id, const Node *object, const Node *crd,
                   const Vector *leaves, Vector *out_findings);
/* Gives the leaves (of Node) that `crd` would silently lose. */
Vector drops_foresee(Arena *arena, const Node *object, const Node *crd);
/* Changes when the CRD's schema may have. 0 for nullptr. */
uint64_t crd_mark(const Node *crd);
