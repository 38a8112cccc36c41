/* daemon.h: the engine of one syncd process: its ledger, clusters, sources and apps.
 * It is level-triggered. Whoever changes something calls daemon_review(), and on the loop's next
 * turn every app works out what it should do now. */
#pragma once

#include "agent/config/config.h"
#include "agent/daemon/source.h"
#include "agent/kube/lease.h"
#include "agent/plan/secret.h"
#include "agent/system/timer.h"
#include "store/apps.h"

typedef struct App App;
typedef struct Claim Claim;
typedef struct Cluster Cluster;
typedef struct Daemon Daemon;

typedef enum {
    RUN_DAEMON,  /* Polls and watches until it is stopped. */
    RUN_ONCE,    /* Syncs every app once. */
    RUN_REQUEST, /* Does only what it is asked; apps write nothing until app_sync_now(). */
} RunMode;

/* Any callback may be nullptr. None may free an app or stop the daemon: use a Timer for that. */
typedef struct {
    /* Its record, findings or holds have changed. */
    void (*app_changed)(void *context, App *app);
    void (*app_removed)(void *context, App *app);
    void (*progress)(void *context, App *app, const char *text);
    void (*sync_ended)(void *context, App *app, const SyncRecord *sync);
    /* An object was put back. `summary` says what had happened to it. */
    void (*drift_repaired)(void *context, const Claim *claim, const char *summary);
    /* After each review: the time to ask app_is_at_rest() or daemon_is_at_rest(). */
    void (*reviewed)(void *context);
    /* Adds strings for `syncctl status` to the answer to a ping. */
    void (*describe)(void *context, Arena *arena, Node *facts);
    /* The ledger is open and the apps exist. After a halt it happens again. */
    void (*started)(void *context);
    /* Every app, cluster and source, and the store, are about to go: the daemon is being freed,
     * or halts because its ledger failed (see `fault`). */
    void (*stopping)(void *context);
} DaemonHandlers;

typedef struct {
    const DaemonHandlers *handlers;
    void *context;
} DaemonObserver;

struct Daemon {
    Config *config;
    RunMode mode;
    bool dry;               /* The ledger is a scratch copy, and nothing is written to a cluster. */
    bool standby;           /* Another agent leads: apps render, and write nothing. */
    const KubeLease *lease; /* With an election, no write leaves unless this is held. */
    Store *store;           /* nullptr while halted. */
    Error *fault;           /* Why it is halted. A daemon keeps trying to start again. */
    SecretKey key;
    Vector clusters; /* Cluster */
    Vector sources;  /* GitSource */
    Vector apps;     /* App, with those that are no longer configured. */
    Map apps_by_name;
    Vector expansions; /* See expansion.h. */
    Vector observers;  /* DaemonObserver */
    Vector diffs;      /* Diff */
    SourceHost source_host;
    bool tired_of_fetching; /* The first fetch is slow: go on with the last commit accepted. */
    bool has_awake_apps;
    bool has_started;
    int lock;
    Timer review_timer;
    Timer commit_timer;
    Timer trim_timer;
    Timer start_timer;
};

/* Takes over `config`. Nothing happens until daemon_start(). */
Daemon *daemon_new(Config *config, RunMode mode, bool dry);
/* Locks the state folder (unless dry), opens the ledger and sets the apps going. In RUN_DAEMON,
 * trouble with the disk is no error: the daemon halts with a `fault` and keeps trying. */
[[nodiscard]] Error *daemon_start(Daemon *daemon);
/* Commits the ledger and frees everything. */
void daemon_free(Daemon *daemon);

/* Moves to a new configuration, which it takes over. Unchanged apps are not disturbed. */
void daemon_configure(Daemon *daemon, Config *config);
/* Call it before daemon_start() to begin as a standby. */
void daemon_set_standby(Daemon *daemon, bool standby);

void daemon_review(Daemon *daemon);
bool daemon_is_at_rest(const Daemon *daemon);
/* Makes the ledger's writes durable now. On false the daemon halts on the loop's next turn. */
bool daemon_commit(Daemon *daemon);

/* These return nullptr for an unknown name. */
App *daemon_app(const Daemon *daemon, const char *name);
Cluster *daemon_cluster(const Daemon *daemon, const char *name);
GitSource *daemon_source(const Daemon *daemon, const char *name);

/* The observer is borrowed. Neither may be called from one of its callbacks. */
void daemon_observe(Daemon *daemon, const DaemonObserver *observer);
void daemon_unobserve(Daemon *daemon, const DaemonObserver *observer);
#define DAEMON_NOTIFY(daemon, event, ...)                                                          \
    do {                                                                                           \
        VECTOR_EACH (const DaemonObserver, observer, &(daemon)->observers)                         \
            if (observer->handlers->event)                                                         \
                observer->handlers->event(observer->context __VA_OPT__(, ) __VA_ARGS__);           \
    } while (0)
