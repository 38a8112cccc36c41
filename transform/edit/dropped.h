/* dropped.h: the leaves of a custom resource that its CustomResourceDefinition does not keep. */
#pragma once

#include "transform/base/vector.h"
#include "transform/tree/node.h"

typedef struct {
    const Node *leaf;
    const Node *schema;      /* The CRD's node that lacks the field. */
    const char *schema_path; /* Its path within the CRD. */
    /* The schema node declares no field at all, so an apply loses the leaf without a word.
     * Otherwise server-side apply refuses the object. */
    bool silent;
} DroppedLeaf;

/* Pushes a DroppedLeaf for each such leaf but nulls and status. Pushes nothing if the CRD does not
 * define the object's version. Both trees are in JSON's form; the arena owns the results. */
void dropped_find(Arena *arena, const Node *crd, const Node *object, Vector *out_leaves);
