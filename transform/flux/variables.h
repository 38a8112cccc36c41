/* variables.h: ${NAME} in a text, with the operators of Flux's postBuild. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/base/vector.h"
#include "transform/tree/node.h"

typedef struct {
    Arena *arena;          /* Holds `used`, and what is made on the way. */
    const Node *variables; /* A map of scalars. */
    /* Only references to set variables are replaced. All other text, even malformed, stays. */
    bool lenient;

    /* Each call adds to these. */
    Vector used; /* The names that were referred to. */
    bool used_secret;
    size_t failure_offset; /* Where in the text the faulty reference starts. */
    const char *unset;     /* The variable that the fault is about, if it is an unset one. */
} Expansion;

/* Appends the text with its references replaced. An Error quotes neither text nor values. */
[[nodiscard]] Error *variables_expand(Expansion *expansion, const char *text, Buffer *out);
[[nodiscard]] Error *variable_name_check(const char *name, const Origin *origin);
