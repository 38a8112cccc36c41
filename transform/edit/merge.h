/* merge.h: what the two halves of the strategic merge share. Patch nodes are used up. */
#pragma once

#include "transform/edit/render.h"

typedef enum {
    DIRECTIVE_MERGE,
    DIRECTIVE_REPLACE,
    DIRECTIVE_DELETE,
} Directive;

/* Reads the `$patch` key of a map, which may be nullptr. */
[[nodiscard]] Error *merge_read_directive(const Node *map, Directive *out_directive);

/* Merges `patch` into `node`. With no patch, the node is only tidied, as kustomize does;
 * with the node itself, it is a patch's new value, and its directives are carried out.
 * Sets `out_removed` if the node is to go. */
[[nodiscard]] Error *merge_value(Render *render, Node *node, Node *patch, Schema schema,
                                 bool *out_removed);
/* The same, for the items of a list that has merge keys. */
[[nodiscard]] Error *merge_items(Render *render, Node *list, Node *patch, Schema schema);
/* Absent, null or {}. kustomize drops such items whenever it sets or removes another. */
bool merge_item_is_empty(const Node *item);
/* Carries out `$setElementOrder`. */
void merge_order_items(Arena *arena, Node *list, const Node *order);
