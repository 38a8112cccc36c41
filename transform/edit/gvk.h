/* gvk.h: the group, version and kind of an object. The strings are borrowed. */
#pragma once

#include "transform/tree/node.h"

/* In a pattern, a part that is nullptr or empty stands for any. */
typedef struct {
    const char *group;
    const char *version;
    const char *kind;
} Gvk;

/* From apiVersion and kind. No part is nullptr. */
Gvk gvk_of_object(Arena *arena, const Node *object);
/* From the keys group, version and kind. No part is nullptr. */
Gvk gvk_of_pattern(const Node *pattern);
bool gvk_equal(const Gvk *left, const Gvk *right);
bool gvk_selected_by(const Gvk *gvk, const Gvk *pattern);

/* Where a kind stands in kustomize's default order: below 0 for early ones, above for late. */
int gvk_default_rank(const char *kind);
/* The text by which kustomize orders kinds of equal rank. */
const char *gvk_sort_text(Arena *arena, const Gvk *gvk);
/* By default rank, then by that text. */
int gvk_compare(const Gvk *left, const Gvk *right);
