/* flow.h: how values pass from one ResourceSync to another, through the objects that they share.
 * It goes by fields, so two syncs that exchange different fields of two objects are no cycle. */
#pragma once

#include "agent/kube/follow.h"

/* A ResourceSync, as far as this matters. The ends are nullptr until they are followed. */
typedef struct {
    const char *name;
    const Vector *mappings;
    Follow *source;
    Follow *target;
    bool reads_secret;
} Flow;

/* Of a cycle that `flow` is in, the names joined by arrows, in the arena; nullptr if there is none.
 * `flows` holds every Flow. */
const char *flow_find_cycle(Arena *arena, const Vector *flows, const Flow *flow);
/* Whether another flow brings data from a Secret into what this one reads. */
bool flow_is_fed_secrets(const Vector *flows, const Flow *flow);
