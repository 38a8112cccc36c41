/* errand.h: the requests that bring one object to what an app declares. An errand reads the
 * object if it must, asks the planner, does what that says, and records the result.
 * An app's errands queue, so that only a few trees are in memory at once. */
#pragma once

#include "agent/daemon/pass/targets.h"
#include "agent/kube/fault.h"
#include "agent/plan/plan.h"

typedef enum {
    ERRAND_APPLY,
    ERRAND_OBSERVE, /* Only reads, and records the differences as findings. */
    ERRAND_CHECK,   /* Asks the server, by a dry run, whether it would accept the write. */
    /* Reads, and tells the differences. Where it may, it refines them by a dry run. */
    ERRAND_DIFF,
} ErrandMode;

typedef struct {
    ErrandMode mode;
    Claim *claim;         /* May be nullptr for a check or a diff. */
    const Target *target; /* Borrowed. nullptr: what the ledger has for the claim. */
    const char *commit;   /* Borrowed. */
    bool urgent;
} ErrandOrder;

typedef struct {
    Error *error; /* Names the object and its file. TAKE() it to keep it. */
    KubeFault fault;
    bool existed;
    bool creates; /* It was read, is absent, and is not left alone. */
    bool wrote;
    bool recreates;  /* By `force`. */
    Vector changes;  /* Change: what differed from the live object, if that was read first. */
    Vector findings; /* Finding */
} ErrandResult;

/* Borrows `result`. The handle is gone by now. */
typedef void ErrandCallback(void *context, ErrandResult *result);

/* An errand that records cancels the claim's earlier one, which must be a repair. */
Errand *errand_start(App *app, const ErrandOrder *order, ErrandCallback *callback, void *context);
/* The callback is not called. nullptr is accepted. */
void errand_cancel(Errand *errand);
