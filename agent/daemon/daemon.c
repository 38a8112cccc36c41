#include "agent/daemon/daemon.h"

#include <malloc.h>
#include <stdlib.h>

#include "agent/daemon/claim.h"
#include "agent/daemon/cluster.h"
#include "agent/daemon/configure.h"
#include "agent/daemon/diff/diff.h"
#include "agent/daemon/expand/expansion.h"
#include "agent/daemon/expand/mappings.h"
#include "agent/daemon/recover.h"
#include "agent/daemon/state_folder.h"
#include "agent/system/log.h"
#include "store/status.h"
#include "transform/base/text.h"

/* Long enough to gather a burst of writes into one transaction. */
#define COMMIT_DELAY (250 * MILLISECONDS)
#define RESTART_DELAY (2 * SECONDS)
#define FIRST_FETCH_PATIENCE (2 * SECONDS)

App *daemon_app(const Daemon *daemon, const char *name) {
    return map_get(&daemon->apps_by_name, name);
}

Cluster *daemon_cluster(const Daemon *daemon, const char *name) {
    VECTOR_EACH (Cluster, cluster, &daemon->clusters)
        if (text_equal(cluster->name, name))
            return cluster;
    return nullptr;
}

GitSource *daemon_source(const Daemon *daemon, const char *name) {
    VECTOR_EACH (GitSource, source, &daemon->sources)
        if (text_equal(source_config(source)->name, name))
            return source;
    return nullptr;
}

void daemon_observe(Daemon *daemon, const DaemonObserver *observer) {
    vector_push(nullptr, &daemon->observers, observer);
}

void daemon_unobserve(Daemon *daemon, const DaemonObserver *observer) {
    vector_remove(&daemon->observers, observer);
}

bool daemon_is_at_rest(const Daemon *daemon) {
    if (timer_is_running(&daemon->review_timer) || expansions_are_busy(daemon))
        return false;
    VECTOR_EACH (const App, app, &daemon->apps)
        if (!app_is_at_rest(app))
            return false;
    return true;
}

static void stop_engine(Daemon *daemon) {
    if (!daemon->store)
        return;
    if (daemon->has_started)
        DAEMON_NOTIFY(daemon, stopping);
    daemon->has_started = false;
    while (daemon->apps.count > 0)
        app_free(daemon->apps.items[daemon->apps.count - 1]);
    expansions_free(daemon);
    while (daemon->clusters.count > 0)
        cluster_free(daemon->clusters.items[0]);
    VECTOR_EACH (GitSource, source, &daemon->sources)
        git_source_free(source);
    vector_clear(&daemon->sources);
    store_close(TAKE(daemon->store));
    timer_stop(&daemon->review_timer);
    timer_stop(&daemon->commit_timer);
    timer_stop(&daemon->trim_timer);
    timer_stop(&daemon->start_timer);
}

static void try_to_start(void *context) {
    error_free(daemon_start(context));
}

/* Takes over `fault`. Memory is ahead of the ledger by now, so the engine starts again from the
 * ledger, as it would after a power cut. */
static void halt(Daemon *daemon, Error *fault) {
    if (!daemon->fault || !text_equal(daemon->fault->message, fault->message))
        log_error(nullptr, "%s", fault->message);
    error_free(daemon->fault);
    daemon->fault = fault;
    stop_engine(daemon);
    if (daemon->mode == RUN_DAEMON)
        timer_start(&daemon->start_timer, RESTART_DELAY, try_to_start, daemon);
}

bool daemon_commit(Daemon *daemon) {
    timer_stop(&daemon->commit_timer);
    AUTO_ERROR Error *error = daemon->store ? store_commit(daemon->store) : nullptr;
    if (error)
        daemon_review(daemon);
    return daemon->store && !error;
}

static void on_commit_due(void *context) {
    daemon_commit(context);
}

static void on_dirty(void *context) {
    Daemon *daemon = context;
    timer_start(&daemon->commit_timer, COMMIT_DELAY, on_commit_due, daemon);
}

static void give_back_memory(void *context) {
    Daemon *daemon = context;
    store_trim(daemon->store);
    malloc_trim(0);
}

static bool is_spent(const App *app) {
    if (!app->retired || !app_is_at_rest(app))
        return false;
    MAP_EACH (slot, &app->claims)
        if (((const Claim *)slot->value)->record.standing != STANDING_ABANDONED)
            return false;
    return true;
}

static void remove_spent_apps(Daemon *daemon) {
    for (size_t i = daemon->apps.count; i-- > 0;) {
        App *app = daemon->apps.items[i];
        if (!is_spent(app))
            continue;
        DAEMON_NOTIFY(daemon, app_removed, app);
        MAP_EACH (slot, &app->claims)
            store_delete_object(daemon->store, app->record.name,
                                ((Claim *)slot->value)->record.row);
        store_delete_app(daemon->store, app->record.name);
        app_free(app);
    }
}

static void review(void *context) {
    Daemon *daemon = context;
    Error *failure = store_failure(daemon->store);
    if (failure) {
        error_wrap(failure, "cannot use the ledger in %s", daemon->config->state_dir);
        halt(daemon, error_hint(failure, "Nothing is written to a cluster until that is mended."));
        return;
    }
    expansions_review(daemon);
    mappings_review(daemon);
    VECTOR_EACH (App, app, &daemon->apps)
        app_advance(app);
    VECTOR_EACH (Cluster, cluster, &daemon->clusters)
        cluster_advance(cluster);
    VECTOR_EACH (Diff, diff, &daemon->diffs)
        diff_advance(diff);
    remove_spent_apps(daemon);
    VECTOR_EACH (App, app, &daemon->apps)
        app_publish(app);
    timer_start(&daemon->trim_timer, SECONDS, give_back_memory, daemon);
    if (daemon_is_at_rest(daemon))
        daemon_commit(daemon);
    DAEMON_NOTIFY(daemon, reviewed);
}

void daemon_review(Daemon *daemon) {
    if (daemon->store && !timer_is_running(&daemon->review_timer))
        timer_start(&daemon->review_timer, 0, review, daemon);
}

static void on_fetched(void *context, GitSource *source) {
    Daemon *daemon = context;
    /* A mirror that may have been mended gives the same commit another chance. */
    VECTOR_EACH (App, app, &daemon->apps)
        if (app->source == source && app->pass_error && app->pass_error->kind == ERROR_CORRUPT)
            app->pass_wanted = true;
    daemon_review(daemon);
}

/* Whatever this agent last knew, the other leader may have changed since. */
static void prepare_to_lead(App *app) {
    app->has_looked = app->record.is_mapping;
    app->enforcing = false;
    app->is_outdated = true;
    render_memo_free(&app->memo);
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        claim->verified = false;
        claim->record.flags |= OBJECT_NEEDS_CARE;
    }
}

void daemon_set_standby(Daemon *daemon, bool standby) {
    if (daemon->standby == standby)
        return;
    daemon->standby = standby;
    VECTOR_EACH (App, app, &daemon->apps) {
        app_stop_work(app);
        app->pass_wanted = true;
        if (!standby)
            prepare_to_lead(app);
    }
    VECTOR_EACH (Cluster, cluster, &daemon->clusters)
        cluster->watches_outdated = true;
    VECTOR_EACH (GitSource, source, &daemon->sources)
        if (!standby)
            source_fetch_now(source);
    daemon_review(daemon);
}

static void on_tired_of_fetching(void *context) {
    Daemon *daemon = context;
    daemon->tired_of_fetching = true;
    daemon_review(daemon);
}

static Error *start_engine(Daemon *daemon) {
    TRY(state_folder_open(daemon));
    store_on_dirty(daemon->store, on_dirty, daemon);
    daemon->source_host.store = daemon->store;
    configure_clusters(daemon);
    TRY(state_folder_load(daemon));
    if (daemon->mode != RUN_REQUEST)
        store_set_setting(daemon->store, LAST_RUN_SETTING,
                          daemon->mode == RUN_ONCE ? "once" : "daemon");
    configure_apps(daemon);
    VECTOR_EACH (App, app, &daemon->apps)
        app_publish(app);
    return error_wrap(store_commit(daemon->store), "cannot write the ledger in %s",
                      daemon->config->state_dir);
}

Error *daemon_start(Daemon *daemon) {
    Error *error = start_engine(daemon);
    /* Another process has the folder, or a newer release wrote it: waiting will not help. */
    if (error && (daemon->mode != RUN_DAEMON || (error->kind == ERROR_INVALID && !daemon->fault))) {
        stop_engine(daemon);
        return error;
    }
    if (error) {
        halt(daemon, error);
        return nullptr;
    }
    if (daemon->fault)
        log_info(nullptr, "the ledger can be used again");
    error_clear(&daemon->fault);
    if (daemon->mode == RUN_DAEMON)
        timer_start(&daemon->start_timer, FIRST_FETCH_PATIENCE, on_tired_of_fetching, daemon);
    daemon->has_started = true;
    daemon_review(daemon);
    DAEMON_NOTIFY(daemon, started);
    return nullptr;
}

Daemon *daemon_new(Config *config, RunMode mode, bool dry) {
    Daemon *daemon = NEW(Daemon);
    *daemon = (Daemon){.config = config, .mode = mode, .dry = dry, .lock = -1};
    daemon->source_host = (SourceHost){
        .state_dir = config->state_dir,
        .polls = mode == RUN_DAEMON,
        .dry = dry,
        .fetched = on_fetched,
        .stamped = recover_stamped_commits,
        .context = daemon,
    };
    return daemon;
}

static void save_fingerprints(const Daemon *daemon) {
    VECTOR_EACH (const App, app, &daemon->apps)
        MAP_EACH (slot, &app->claims)
            if (((Claim *)slot->value)->unsaved)
                claim_save(slot->value);
}

void daemon_free(Daemon *daemon) {
    save_fingerprints(daemon);
    daemon_commit(daemon);
    stop_engine(daemon);
    timer_stop(&daemon->start_timer);
    close_descriptor(&daemon->lock);
    vector_clear(&daemon->apps);
    vector_clear(&daemon->clusters);
    vector_clear(&daemon->observers);
    vector_clear(&daemon->diffs);
    map_clear(&daemon->apps_by_name);
    error_free(daemon->fault);
    config_free(&daemon->config);
    free(daemon);
}
