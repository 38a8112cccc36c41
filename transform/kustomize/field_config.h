/* field_config.h: the field specs in force in a kustomization: the built-in ones, and those from
 * `configurations` and `crds`, its bases' included. The render's arena owns them. */
#pragma once

#include "transform/edit/fields.h"

typedef enum {
    FIELDS_PREFIX,
    FIELDS_SUFFIX,
    FIELDS_NAMESPACE,
    FIELDS_LABELS,
    FIELDS_SELECTOR_LABELS,
    FIELDS_TEMPLATE_LABELS,
    FIELDS_ANNOTATIONS,
    FIELDS_IMAGES,
    FIELDS_REPLICAS,
    FIELDS_VARIABLES,
    FIELDS_REFERENCES,
    FIELD_USE_COUNT,
} FieldUse;

typedef struct {
    const FieldSpec *rows;
    size_t count;
} FieldTable;

extern const FieldTable default_fields[FIELD_USE_COUNT];

/* Vectors of FieldSpec. Copies share them, so they are replaced and never changed. */
typedef struct {
    Vector specs[FIELD_USE_COUNT];
} FieldConfig;

FieldConfig field_config_defaults(Arena *arena);
/* Adds what one `configurations` document says. */
[[nodiscard]] Error *field_config_add_document(Render *render, FieldConfig *config, Node *document,
                                               const Rank *rank);
/* Adds what the extensions in one `crds` document say. */
[[nodiscard]] Error *field_config_add_definitions(Render *render, FieldConfig *config,
                                                  Node *definitions, const Rank *rank);
[[nodiscard]] Error *field_config_merge(Render *render, FieldConfig *config,
                                        const FieldConfig *more);

/* Reads a list of field specs that has passed shape_check(). */
Vector field_specs_read(Arena *arena, const Node *list, const Rank *rank);
/* Adds those of `more` that are new. Where two differ in `create`, an overlay's spec replaces
 * that of its base, with a note; any other such pair is an error. */
[[nodiscard]] Error *field_specs_merge(Render *render, Vector *specs, const Vector *more);
