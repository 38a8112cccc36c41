/* health.h: whether a live object has reached its declared state, by the rules of kstatus.
 * It is judged from the object alone: no network, and no clock. */
#pragma once

#include "transform/tree/node.h"

typedef enum {
    HEALTH_CURRENT,
    HEALTH_IN_PROGRESS,
    HEALTH_FAILED, /* Waiting longer will not help. */
    HEALTH_TERMINATING,
} HealthState;

typedef struct {
    HealthState state;
    const char *reason; /* Such as "1 of 3 replicas are ready"; "" when current. */
} Health;

/* `object` is whole, with apiVersion, kind and status. The arena holds the reason. */
Health health_of(Arena *arena, const Node *object);
/* False for kinds that are current as soon as they exist, and so need not be read.
 * The core group is "". */
bool health_depends_on_status(const char *group, const char *kind);
const char *health_state_name(HealthState state);
