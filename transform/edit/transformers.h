/* transformers.h: the simple transformers, one to a file. Each takes its settings as nodes,
 * whose origins go on the fields that it writes, and a vector of FieldSpec. */
#pragma once

#include "transform/edit/fields.h"

/* Sets labels or annotations. */
[[nodiscard]] Error *transform_pairs(ResourceSet *set, const Node *pairs, const Vector *specs);

[[nodiscard]] Error *transform_prefix(ResourceSet *set, const Node *prefix, const Vector *specs);
[[nodiscard]] Error *transform_suffix(ResourceSet *set, const Node *suffix, const Vector *specs);

typedef enum {
    SUBJECTS_NAMED_DEFAULT,
    SUBJECTS_ALL_SERVICE_ACCOUNTS,
    SUBJECTS_NONE,
} SubjectChoice;

typedef struct {
    const Node *namespace;
    const Vector *specs;
    SubjectChoice subjects; /* Which subjects of role bindings move too. */
    bool unset_only;
} NamespaceChange;

[[nodiscard]] Error *transform_namespace(ResourceSet *set, const NamespaceChange *change);
/* Moves one resource, and does not remember where it was. */
[[nodiscard]] Error *namespace_apply(Render *render, const Resource *resource,
                                     const NamespaceChange *change);

/* `replica` has a name and a count. */
[[nodiscard]] Error *transform_replicas(ResourceSet *set, const Node *replica, const Vector *specs);
/* Each of `entries` has a name, and any of newName, newTag, tagSuffix and digest. */
[[nodiscard]] Error *transform_images(ResourceSet *set, const Vector *entries, const Vector *specs);
/* `replacement` has a source or a sourceValue, and targets. */
[[nodiscard]] Error *transform_replacement(ResourceSet *set, const Node *replacement);
/* `target` has a selector, a fieldPath and a filePathPosition. */
[[nodiscard]] Error *transform_add_value(ResourceSet *set, const Node *value, const Node *target);

/* Appends a hash of its content to the name of each resource that needs one. */
[[nodiscard]] Error *transform_hashes(ResourceSet *set);
/* Makes the fields that name another resource follow its renaming. */
[[nodiscard]] Error *transform_references(ResourceSet *set, const Vector *specs);

/* One entry of `vars`, with the resource that it was found to mean. */
typedef struct {
    const Node *entry;
    const Resource *resource;
} Variable;

[[nodiscard]] Error *variable_bind(ResourceSet *set, const Node *entry, Variable *out_variable);
/* Expands $(NAME) for each Variable. */
[[nodiscard]] Error *transform_variables(ResourceSet *set, const Vector *variables,
                                         const Vector *specs);
