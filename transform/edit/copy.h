/* copy.h: writes one replacement's value into the fields that a path names. */
#pragma once

#include "transform/edit/resource_set.h"
#include "transform/tree/path.h"

typedef struct {
    Render *render;
    const Node *value;
    bool is_secret;
    const Node *options;  /* The target's: create, delimiter and index. */
    const Origin *writer; /* The line of the field path. */
} Copy;

/* Narrows the value to the part that a source's options choose. */
[[nodiscard]] Error *copy_take_part(Copy *copy, const Node *options);
/* The caller then tells the set that `target` was edited. */
[[nodiscard]] Error *copy_to_path(const Copy *copy, Resource *target, const Path *path);
