/* manifest.h: one rendered object, in the form in which it is sent. It stays text until
 * someone needs its tree, so an unchanged object costs the daemon one hash. */
#pragma once

#include "transform/base/pack.h"
#include "transform/base/vector.h"
#include "transform/tree/node.h"

typedef struct {
    const char *api_version;
    const char *kind;
    const char *namespace; /* As written; "" if it was not. */
    const char *name;
    const char *file; /* Where the object is defined. */
    uint32_t line;
    bool has_secrets;
    Bytes body;    /* Compact JSON with sorted keys. Secrets are in clear. */
    Bytes origins; /* See origins.h. */
} Manifest;

/* Edits an object into the form that is sent: stringData becomes data, Secret data is marked
 * as secret, and what only the server may write, or what would claim an empty map, goes.
 * Refuses an object that cannot be applied, such as one with no apiVersion. */
[[nodiscard]] Error *manifest_normalise(Arena *arena, Node *object);

/* Normalises each of `objects` (of Node), and appends them all to `out`. */
[[nodiscard]] Error *manifests_pack(Arena *arena, Buffer *out, const Vector *objects);
/* Adds to `out_manifests` (of Manifest), which borrow from `packed`. */
[[nodiscard]] Error *manifests_unpack(Arena *arena, Bytes packed, Vector *out_manifests);

/* Parses a body and gives its nodes their origins, which borrow from `origins`. */
[[nodiscard]] Error *manifest_tree(Arena *arena, Bytes body, Bytes origins, Node **out_object);
