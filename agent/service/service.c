#include "agent/service/service.h"

#include <stdlib.h>

#include "agent/daemon/claim.h"
#include "agent/daemon/cluster.h"
#include "agent/service/endpoints.h"
#include "agent/service/events.h"
#include "agent/service/notifier.h"
#include "agent/service/reporter.h"
#include "agent/service/supervisor.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

#define DELIVERY_PATIENCE (15 * SECONDS)
#define DELIVERY_POLL (5 * MILLISECONDS)

struct Service {
    Daemon *daemon;
    DaemonObserver observer;
    Metrics metrics;
    Endpoints endpoints;
    Server *server;
    Notifier *notifier; /* These two exist while the ledger is open. */
    Reporter *reporter;
    EventBudget event_budget;
    Error *reload_error;
    char *last_status;

    Timer finish_timer;
    uint64_t finish_by;
    TimerCallback *finished;
    void *context;
};

static void say_status(void *context) {
    Service *service = context;
    supervisor_say_status(service->daemon, service->reload_error != NULL, &service->last_status);
}

static void start_deliveries(void *context) {
    Service *service = context;
    const Daemon *daemon = service->daemon;
    if (!daemon->store)
        return;
    service->notifier = notifier_new(daemon->store, daemon->config);
    service->reporter = reporter_new(daemon->store, daemon->config);
}

static void stop_deliveries(void *context) {
    Service *service = context;
    notifier_free(TAKE(service->notifier));
    reporter_free(TAKE(service->reporter));
    say_status(service);
}

static void on_app_changed(void *context, App *app) {
    const Service *service = context;
    if (service->daemon->standby || !service->notifier)
        return;
    notifier_observe(service->notifier, &app->record);
    reporter_poke(service->reporter);
}

static void on_app_removed(void *context, UNUSED App *app) {
    const Service *service = context;
    reporter_poke(service->reporter);
}

static void record_event(Service *service, const App *app, const ClusterEvent *event) {
    const Config *config = service->daemon->config;
    if (config->events && app->cluster && app_may_write(app))
        event_send(&service->event_budget, app->cluster->client, config->site, event);
}

static void on_sync_ended(void *context, App *app, const SyncRecord *sync) {
    Service *service = context;
    bool failed = text_equal(sync->outcome, "Failed");
    metrics_count_sync(&service->metrics, app->record.name, sync->milliseconds, failed);
    if (failed)
        record_event(
            service, app,
            &(ClusterEvent){app->record.name, true, "SyncFailed", .message = sync->message});
}

static void on_reviewed(void *context) {
    Service *service = context;
    if (!service->endpoints.has_settled && !service->daemon->standby)
        service->endpoints.has_settled = daemon_is_at_rest(service->daemon);
    say_status(service);
}

static void on_describe(void *context, Arena *arena, Node *facts) {
    const Service *service = context;
    if (service->reload_error)
        node_put_string(arena, facts, "reloadError", service->reload_error->message);
}

static const DaemonHandlers handlers = {
    .started = start_deliveries,
    .stopping = stop_deliveries,
    .app_changed = on_app_changed,
    .app_removed = on_app_removed,
    .sync_ended = on_sync_ended,
    .reviewed = on_reviewed,
    .describe = on_describe,
};

Service *service_new(Daemon *daemon) {
    Service *service = NEW(Service);
    service->daemon = daemon;
    service->endpoints = (Endpoints){.daemon = daemon, .metrics = &service->metrics};
    service->observer = (DaemonObserver){&handlers, service};
    if (!daemon->dry)
        daemon_observe(daemon, &service->observer);
    return service;
}

void service_free(Service *service) {
    if (!service)
        return;
    daemon_unobserve(service->daemon, &service->observer);
    stop_deliveries(service);
    server_stop(service->server);
    timer_stop(&service->finish_timer);
    metrics_clear(&service->metrics);
    error_free(service->reload_error);
    free(service->last_status);
    free(service);
}

/* `address` may be NULL, for no listener. */
static Error *listen_on(Service *service, const char *address) {
    server_stop(TAKE(service->server));
    if (text_is_empty(address))
        return NULL;
    return server_start(address, endpoints_answer, &service->endpoints, &service->server);
}

Error *service_start(Service *service, ServiceCallback *ready, void *context) {
    const Daemon *daemon = service->daemon;
    if (daemon->mode != RUN_DAEMON) {
        ready(context, NULL);
        return NULL;
    }
    TRY(listen_on(service, daemon->config->listen));
    ready(context, NULL);
    say_status(service);
    supervisor_say_ready();
    return NULL;
}

static bool election_equal(const LeaderElectionConfig *left, const LeaderElectionConfig *right) {
    return left->enabled == right->enabled && text_equal(left->cluster, right->cluster) &&
           text_equal(left->namespace, right->namespace) && text_equal(left->name, right->name) &&
           text_equal(left->identity, right->identity) &&
           left->lease_duration == right->lease_duration;
}

/* Does all that can fail, so that a new configuration is taken whole or not at all. */
static Error *prepare_for(Service *service, const Config *next) {
    const Config *current = service->daemon->config;
    if (!text_equal(current->state_dir, next->state_dir))
        return error_new(ERROR_USAGE, "a change of stateDir needs a restart");
    if (!election_equal(&current->leader_election, &next->leader_election))
        return error_new(ERROR_USAGE, "a change of leaderElection needs a restart");
    if (text_equal(current->listen, next->listen))
        return NULL;
    Error *error = listen_on(service, next->listen);
    AUTO_ERROR Error *old_is_lost = error ? listen_on(service, current->listen) : NULL;
    return old_is_lost ? error_hint(error, "%s", old_is_lost->message) : error;
}

void service_reload(Service *service, Error *error, Config *config) {
    supervisor_say_reloading();
    error_clear(&service->reload_error);
    service->reload_error = error ? error : prepare_for(service, config);
    if (service->reload_error) {
        config_free(&config);
        log_error(NULL, "the old configuration stays in force: %s", service->reload_error->message);
    } else {
        stop_deliveries(service);
        daemon_configure(service->daemon, config);
        start_deliveries(service);
        log_info(NULL, "reloaded the configuration");
    }
    say_status(service);
    supervisor_say_ready();
}

/* A daemon does not wait: it delivers the rest after its next start. */
static void finish_when_delivered(void *context) {
    Service *service = context;
    bool is_busy = service->daemon->mode != RUN_DAEMON && service->notifier &&
                   (notifier_is_busy(service->notifier) || reporter_is_busy(service->reporter));
    if (is_busy && monotonic_now() < service->finish_by)
        timer_start(&service->finish_timer, DELIVERY_POLL, finish_when_delivered, service);
    else
        service->finished(service->context);
}

void service_finish(Service *service, TimerCallback *done, void *context) {
    if (service->daemon->mode == RUN_DAEMON)
        supervisor_say_stopping();
    service->finished = done;
    service->context = context;
    service->finish_by = monotonic_now() + DELIVERY_PATIENCE;
    reporter_hurry(service->reporter);
    timer_start(&service->finish_timer, 0, finish_when_delivered, service);
}
