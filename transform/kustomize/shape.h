/* shape.h: checks settings against a description of their keys, as Go's decoders would. */
#pragma once

#include "transform/tree/node.h"

typedef enum {
    SHAPE_ANY,
    SHAPE_STRING,
    SHAPE_BOOL,
    SHAPE_INT,
    SHAPE_STRINGS, /* A list of strings. */
    SHAPE_PAIRS,   /* A map of strings. */
    SHAPE_RECORD,
    SHAPE_RECORDS,
    SHAPE_INLINE,   /* The keys of `fields` belong to this record too. */
    SHAPE_EMBEDDED, /* Likewise, but nothing in them is coerced. */
} ShapeKind;

/* One key of a record. A row of zeros ends a record. */
typedef struct Shape {
    const char *key;
    ShapeKind kind;
    const struct Shape *fields;
} Shape;

enum {
    SHAPE_LENIENT = 1 << 0, /* Unknown keys are dropped. */
    SHAPE_COERCE = 1 << 1,  /* A number or boolean will do for a string. */
};

/* Checks a map in JSON's form, and tidies it in place: keys, whose case does not count, get their
 * usual spelling, and nulls are dropped or made empty. */
[[nodiscard]] Error *shape_check(Arena *arena, Node *record, const Shape *fields, unsigned flags);

/* The shapes that kustomize defines. */
extern const Shape kustomization_shape[];
extern const Shape configuration_shape[];
extern const Shape field_spec_shape[];
extern const Shape secret_generator_shape[];
extern const Shape image_shape[];
extern const Shape patch_shape[];
extern const Shape replacement_shape[];
extern const Shape replica_shape[];
extern const Shape selector_shape[];
extern const Shape chart_shape[];
extern const Shape chart_globals_shape[];
