/* mapping.h: copying fields of one live object into the body that is applied to another.
 * The body holds only what the mappings set, so that an apply owns nothing more. */
#pragma once

#include "transform/tree/path.h"

typedef struct {
    Path from; /* With no steps: the whole source. */
    Path to;   /* With no steps: the selection is an object, of which the target is a clone. */
    Origin origin;
} Mapping;

/* nullptr or "" for a path means no steps. Refuses to write a target's identity. */
[[nodiscard]] Error *mapping_parse(Arena *arena, const char *from, const char *to,
                                   const Origin *origin, Mapping *out);
/* Whether what `writer` sets in an object could change what `reader` takes from it. */
bool mapping_feeds(const Mapping *writer, const Mapping *reader);

typedef struct {
    const Vector *mappings; /* Of Mapping; later ones win. */
    Node *source;           /* It is edited, and the body shares its strings. */
    const char *source_name;
    bool source_is_secret; /* Beyond being a Secret, which needs no telling. */
    /* The target's identity; `namespace` is nullptr for a cluster-scoped kind. */
    const char *api_version;
    const char *kind;
    const char *namespace;
    const char *name;
    /* The target as it is now, or nullptr. It supplies the list items that a path selects. */
    const Node *live_target;
} MappingJob;

/* Each leaf's origin has its mapping's file and line, and a step that names the source object and
 * the path in it. ERROR_NOT_FOUND: a field is missing. Errors quote no value. */
[[nodiscard]] Error *mappings_apply(Arena *arena, const MappingJob *job, Node **out_body);
