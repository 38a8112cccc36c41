/* app.h: one app in the daemon. A pass brings it to a commit, its claims are then kept from
 * drifting, and what git no longer has is pruned. */
#pragma once

#include "agent/daemon/daemon.h"
#include "agent/worker/render.h"
#include "store/findings.h"

typedef struct Pass Pass;
typedef struct Pruner Pruner;
typedef struct Recall Recall;

typedef struct {
    const char *commit;
    const char *folder; /* In place of a commit, for `diff --local`. */
    bool is_pass;       /* For a sync: the answer may be `unchanged`, and trailers are wanted. */
} RenderOrder;

/* Where an app's objects come from. A mapping, or an app that reads the cluster, has its own. */
typedef struct {
    /* As render_start(). `unchanged` leaves the app's objects as they are. */
    void *(*start)(App *app, const RenderOrder *order, RenderCallback *callback, void *context);
    void (*cancel)(void *job);
    /* The app no longer uses this `renderer_context`. May be NULL. */
    void (*release)(App *app);
} Renderer;

/* What the plain renderer passes to render_start(). Strings are borrowed or in the arena. */
RenderRequest app_render_request(Arena *arena, const App *app, const RenderOrder *order);

typedef struct {
    const AppConfig *config; /* Borrowed until the next app_put(), app_retire() or `app_removed`. */
    Cluster *cluster;
    GitSource *source;
    const Renderer *renderer; /* NULL: the plain one. */
    void *renderer_context;
    /* Its one object comes from a live source: `status` is written too, an object that existed
     * before is never deleted, and its leaves are released as soon as it is retired. */
    bool is_mapping;
} AppDefinition;

struct App {
    Daemon *daemon;
    AppRecord record;
    char *manager;     /* syncd/<name> */
    char *stamp_key;   /* The annotation that holds its commit. */
    char *impersonate; /* NULL: the agent's own identity. */

    /* `config` and `source` are NULL for an app that is known only from the ledger. It is
     * `retired` once it is certain that nothing defines it; a child is not until its parent has
     * rendered. `cluster` is NULL if that is gone too. */
    const AppConfig *config;
    bool retired;
    Cluster *cluster;
    GitSource *source;
    const Renderer *renderer;
    void *renderer_context;
    bool awake;     /* In RUN_REQUEST, it has been asked to sync. */
    bool was_known; /* The ledger had a revision for it at the start. */

    Map claims; /* Object key to Claim. */
    RenderMemo *memo;

    /* Each of these three is the source's commit at the time, even under a rollback. */
    char *started_for;  /* The newest pass. */
    char *rendered_for; /* The newest complete render, whose keys are in `wanted`. */
    char *ready_for;    /* The newest pass that was applied and, if it waits, healthy. */
    uint64_t *wanted;   /* Sorted hashes of object keys. */
    size_t wanted_count;

    Pass *pass;
    bool pass_wanted;
    Error *pass_error;
    bool enforcing;       /* Its first pass is far enough for drift to be repaired. */
    Vector doubted;       /* Claims to compare with the cluster. */
    Vector errands;       /* Those in hand or queued. */
    size_t errands_begun; /* The first so many of them. */
    Timer errand_timer;
    Error *repair_error;
    unsigned repair_failures;
    Timer repair_timer;
    Timer hold_timer;
    Timer interval_timer;
    Recall *recall;

    Pruner *pruner;
    bool prune_wanted;
    Error *prune_error;

    Arena input_arena;
    Vector input_findings;
    uint64_t findings_digest; /* Of those about the app as a whole. */
    bool changed;             /* Observers have yet to hear of it. */
};

/* Adds an app, or redefines the one of that name; an equal definition disturbs nothing. */
App *app_put(Daemon *daemon, const AppDefinition *definition);
/* The app and its descendants are no longer configured. Their objects are held for pruning. */
void app_retire(App *app);
/* Takes over a record of the ledger. */
App *app_new(Daemon *daemon, AppRecord *record);
void app_free(App *app);

/* Lifts a rollback, fetches and syncs, children included. */
void app_sync_now(App *app);
/* Renders and syncs again, because an input other than git has changed. */
void app_request_pass(App *app);
/* Stays at `commit` until the source moves. `reason` is NULL for a rollback by a person. */
void app_pin(App *app, const char *commit, const char *reason);
/* Where a rollback goes by default, or NULL. */
const char *app_previous_revision(const App *app, Arena *arena);
void app_set_suspended(App *app, bool suspended);
/* Copies the Findings that a renderer has about its inputs, in place of the earlier ones. */
void app_set_input_findings(App *app, const Vector *findings);
/* Lets the held deletions go ahead, or removes the leftovers of earlier deployers. */
void app_confirm_prune(App *app);
void app_adopt(App *app);

/* By `syncctl suspend`, by its configuration, or with an ancestor. */
bool app_is_suspended(const App *app);
/* It may compare its objects with the cluster, and, unless it only observes, write. */
bool app_is_active(const App *app);
bool app_may_write(const App *app);
bool app_is_within(const App *app, const App *ancestor);
/* Nothing more will happen to it without outside news or a later retry. */
bool app_is_at_rest(const App *app);
/* Whether its newest render has the object. */
bool app_wants(const App *app, const char *key);

void app_report_progress(App *app, const char *format, ...) PRINTF_LIKE(2);
/* The two halves of a review: act, then work out the state and save it. */
void app_advance(App *app);
void app_publish(App *app);
