/* post_build.h: what happens to each object after kustomize: variables, then common metadata. */
#pragma once

#include "transform/tree/node.h"

typedef struct {
    const Node *variables; /* A map of scalars. What is made from a secret one is marked too. */
    bool lenient;          /* See Expansion. */
} Substitution;

/* Adds the scalars of `more` to `variables`, over any of the same name. As in Flux, they lose
 * their line breaks. `more` may be nullptr. */
void variables_merge(Arena *arena, Node *variables, const Node *more);

/* Replaces the references in every key and value, unless the object opts out. */
[[nodiscard]] Error *post_build_substitute(Arena *arena, Node *object,
                                           const Substitution *substitution);
/* `common` has `labels` and `annotations`, for the object's own metadata. It may be nullptr. */
void post_build_add_metadata(Arena *arena, Node *object, const Node *common);
