/* render.h: what every step of one render shares. The arena owns all that the steps make. */
#pragma once

#include "transform/base/vector.h"
#include "transform/edit/schema.h"
#include "transform/tree/node.h"

typedef struct {
    Arena *arena;
    Schemas schemas;
    Vector warnings; /* Strings, each once. */
    Map warned;
    size_t lookups; /* Numbers each search of a ResourceSet. */
    size_t suggestions;
    size_t copied_nodes;
    size_t copied_bytes;
    /* See imprint.h. A render that finds that it needs them is done again. */
    bool needs_imprints;
    bool keeps_imprints;
    Map texts;
} Render;

/* Notes a surprise that does not stop the render. */
void render_warn(Render *render, const Origin *origin, const char *format, ...) PRINTF_LIKE(3);
/* Accounts for a value that was just copied into an object. Copies of copies could otherwise
 * grow a tree without bound, in size or in depth. */
[[nodiscard]] Error *render_count_copy(Render *render, const Node *copy);
/* "file:line", for naming a second place in a message. */
const char *render_place(Render *render, const Origin *origin);
