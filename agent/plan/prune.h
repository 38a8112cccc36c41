/* prune.h: what becomes of an object that git no longer has. Pure: the caller does the I/O. */
#pragma once

#include "agent/plan/live.h"
#include "store/objects.h"

typedef enum {
    PRUNE_FORGET,  /* It is gone, someone else's, or has nothing of the app's left. */
    PRUNE_ABANDON, /* Pruning is switched off for it. */
    PRUNE_HOLD,    /* Until it is confirmed. */
    PRUNE_PROTECT, /* Held even then, for the sake of what it contains. */
    PRUNE_RELEASE,
    PRUNE_DELETE,
} PruneAction;

typedef struct {
    PruneAction action;
    const char *reason; /* Why it is not simply deleted, or "". */
} PruneDecision;

typedef struct {
    const ObjectRecord *record;
    Live *live;    /* nullptr if it is gone. */
    bool disabled; /* By the app, or by the object as git last had it. */
    bool retired;  /* Its app is no longer configured. */
    bool is_mapping;
    const char *claimant; /* Another app that declares it, or nullptr. */
    const char *owns;     /* As in fallout.h. */
    const char *shelters;
} PruneFacts;

PruneDecision plan_prune(Arena *arena, const PruneFacts *facts);
/* The flags for claims that go stale together: `stale` of `before`, leaving `rendered` objects. */
unsigned plan_stale_flags(size_t stale, size_t before, size_t rendered);
