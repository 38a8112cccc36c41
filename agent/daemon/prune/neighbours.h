/* neighbours.h: the other apps that a prune waits for, since an object may be moving to one. */
#pragma once

#include "agent/daemon/claim.h"

typedef struct {
    Vector apps;        /* Those that write to the same cluster. */
    const App *lagging; /* One that has yet to render the revision, preferably a stuck one. */
    bool lag_is_brief;
} Neighbours;

Neighbours neighbours_of(const App *app);
void neighbours_clear(Neighbours *neighbours);

typedef struct {
    const char *reason; /* nullptr if there is nothing to wait for. */
    bool is_brief;      /* The neighbour is at work on it. */
    bool is_binding;    /* The neighbour is known to want it, so no confirmation ends the wait. */
} Wait;

Wait neighbours_wait(const Neighbours *neighbours, Arena *arena, const Claim *claim);
