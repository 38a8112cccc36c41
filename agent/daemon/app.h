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
    /* For a diff: render this definition, or for nullptr nothing, in place of the app's own. */
    bool is_preview;
    void *definition;
} RenderOrder;

/* Where an app's objects come from. A mapping, or an app that reads the cluster, has its own. */
typedef struct {
    /* As render_start(). `unchanged` leaves the app's objects as they are. */
    void *(*start)(App *app, const RenderOrder *order, RenderCallback *callback, void *context);
    void (*cancel)(void *job);
    /* The app no longer uses this `renderer_context`. May be nullptr. */
    void (*release)(App *app);
} Renderer;

/* What the plain renderer passes to render_start(). Strings are borrowed or in the arena. */
RenderRequest app_render_request(Arena *arena, const App *app, const RenderOrder *order);

typedef struct {
    const AppConfig *config; /* Borrowed until the next app_put(), app_retire() or `app_removed`. */
    Cluster *cluster;
    GitSource *source;
    const Renderer *renderer; /* nullptr: the plain one. */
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
    char *impersonate; /* nullptr: the agent's own identity. */

    /* `config` and `source` are nullptr for an app that is known only from the ledger. It is
     * `retired` once it is certain that nothing defines it; a child is not until its parent has
     * rendered. `cluster` is nullptr if that is gone too. */
    const AppConfig *config;
    bool retired;
    Cluster *cluster;
    GitSource *source;
    const Renderer *renderer;
    void *renderer_context;
    bool awake;     /* In RUN_REQUEST, it has been asked to sync. */
    bool was_known; /* The ledger had a revision for it at the start. */

    bool has_looked;   /* For objects of a lost ledger, or has no need to. */
    bool delays_fetch; /* Its source waits for that. */

    Map claims; /* Object key to Claim. */
    RenderMemo *memo;

    /* Each of these four is the source's commit at the time, even under a rollback. */
    char *started_for;  /* The newest pass. */
    char *rendered_for; /* The newest complete render, whose keys are in `wanted`. */
    char *applied_for;  /* The newest pass, once all of it has been applied. */
    char *ready_for;    /* The newest pass that was applied and, if it waits, healthy. */
    uint64_t *wanted;   /* Sorted hashes of object keys. */
    size_t wanted_count;

    Pass *pass;
    bool pass_wanted;
    Error *pass_error;
    bool enforcing;       /* Its first pass is far enough for drift to be repaired. */
    bool is_outdated;     /* Another agent may have led it past what the ledger has. */
    Vector doubted;       /* Claims to compare with the cluster. */
    Vector errands;       /* Those in hand or queued. */
    size_t errands_begun; /* The first so many of them. */
    Timer errand_timer;
    Timer retry_timer;
    unsigned repair_failures;
    Timer repair_timer;
    Timer hold_timer;
    uint64_t repairs_since; /* When the count of recent repairs began. */
    unsigned recent_repairs;
    Vector recalls; /* Recall; the first is in hand. */

    Pruner *pruner;
    bool prune_wanted;
    bool is_named_by_trailer; /* Until the next review, which may find it retired. */
    bool prune_waits;         /* For other apps, ... */
    bool prune_waits_briefly; /* ... which are at work. */
    Error *prune_error;
    unsigned prune_failures;
    Timer prune_timer;
    size_t deleted; /* Since the newest pass began. */

    Arena input_arena;
    Vector input_findings;
    uint64_t findings_digest; /* Of those about the app as a whole. */
    bool changed;             /* Observers have yet to hear of it. */
};

/* Adds an app, or redefines the one of that name; an equal definition disturbs nothing. */
App *app_put(Daemon *daemon, const AppDefinition *definition);
/* The app and its descendants are no longer configured. Their objects are held for pruning. */
void app_retire(App *app);
/* Lets go of its definition, and waits for another; its objects stay as they are. */
void app_undefine(App *app);
/* Cancels its pass, repairs and pruning. */
void app_stop_work(App *app);
/* Takes over a record of the ledger. */
App *app_new(Daemon *daemon, AppRecord *record);
/* The same, but the daemon neither knows nor runs it. */
App *app_new_unlisted(Daemon *daemon, AppRecord *record);
/* The user that an app with these settings acts as, for the caller to free; or nullptr. */
char *app_impersonation(const AppConfig *config);
void app_free(App *app);
/* nullptr if its cluster is no longer configured. */
void app_move_to(App *app, Cluster *cluster);

/* Lifts a rollback, fetches and syncs, children included. */
void app_sync_now(App *app);
/* Renders and syncs again, because an input other than git has changed. */
void app_request_pass(App *app);
/* Stays at `commit` until the source moves. `reason` is nullptr for a rollback by a person. */
void app_pin(App *app, const char *commit, const char *reason);
/* Ends a rollback if the source has moved since. */
void app_follow_source(App *app);
/* Where a rollback goes by default, or nullptr. */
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
/* Whether a new pass will start as soon as its source has been fetched. */
bool app_pass_is_due(const App *app);
/* Remembers the keys of the map as those of its newest render. */
void app_set_wanted(App *app, const Map *by_key);
/* Whether its newest render has the object. */
bool app_wants(const App *app, const char *key);

void app_report_progress(App *app, const char *format, ...) PRINTF_LIKE(2);
/* The two halves of a review: act, then work out the state and save it. */
void app_advance(App *app);
void app_publish(App *app);
