/* pruner.h: the inside of one run over an app's stale objects, shared by its files. */
#pragma once

#include "agent/daemon/cluster.h"
#include "agent/daemon/prune/fallout.h"
#include "agent/daemon/prune/prune.h"

typedef struct {
    Pruner *pruner;
    const char *key; /* The claim is looked up afresh, since it may go meanwhile. */
    FalloutSubject subject;
    Arena arena;
    KubeCall *call;
    Node *live;
    unsigned tries;
    PruneDecision decision;
} Candidate;

struct Pruner {
    App *app;
    Arena arena;
    Vector candidates;
    Vector queue; /* Those of the phase in hand. */
    size_t next;
    size_t in_flight;
    unsigned phase;
    Fallout *fallout;
    Timer timer;
    Error *error;                    /* Stops the run after the phase in hand. */
    Error *late_error;               /* Only fails it at the end. */
    PruneForecastCallback *forecast; /* If set, nothing is changed. */
    void *context;
    unsigned forecast_flags;
    Map leaving; /* A forecast's candidates, by key. */
};

/* prune.c */
/* It starts on the loop's next turn, with the candidates that have been added by then. */
Pruner *pruner_new(App *app);
Candidate *candidate_new(Pruner *pruner, const Claim *claim);
/* Takes over `error`. */
void pruner_candidate_done(Candidate *candidate, Error *error);

/* prune_object.c */
/* Reads the object, asks the planner, and does what that says. */
void candidate_begin(Candidate *candidate);
/* Reads a workload, and notes in its claim whether it is still `awaited`. */
void candidate_check_rollout(Candidate *candidate);
void claim_hold_prune(Claim *claim, const char *reason, bool can_be_confirmed);
