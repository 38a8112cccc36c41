/* rollout.h: checks and applies the objects of a render that differ from the ledger. */
#pragma once

#include "agent/daemon/pass/targets.h"
#include "agent/kube/fault.h"

typedef struct Rollout Rollout;

typedef struct {
    Error *error;    /* The first failures, with their number. TAKE() it to keep it. */
    KubeFault fault; /* Of the failure that is most likely to pass. */
    size_t created;
    size_t changed;
    bool installed_api;   /* It wrote something that may yet serve a missing kind or webhook. */
    bool is_only_blocked; /* What failed was deferred; all else is applied. */
} RolloutResult;

/* Borrows `result`. The handle is gone by now. */
typedef void RolloutCallback(void *context, RolloutResult *result);

/* Borrows `targets` and `commit`. */
Rollout *rollout_start(App *app, const Targets *targets, const char *commit,
                       RolloutCallback *callback, void *context);
/* nullptr is accepted. */
void rollout_cancel(Rollout *rollout);
