#include "agent/service/service.h"

#include <stdlib.h>

#include "agent/daemon/claim.h"
#include "agent/daemon/cluster.h"
#include "agent/service/endpoints.h"
#include "agent/service/events.h"
#include "agent/service/notifier.h"
#include "agent/service/reporter.h"
#include "agent/service/standby.h"
#include "agent/service/supervisor.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

#define DELIVERY_PATIENCE (15 * SECONDS)
#define POLL_INTERVAL (5 * MILLISECONDS)
/* Long enough for the Lease of a crashed leader to run out. */
#define ELECTION_PATIENCE (20 * SECONDS)

struct Service {
    Daemon *daemon;
    DaemonObserver observer;
    Metrics metrics;
    Endpoints endpoints;
    Server *server;
    Standby *standby; /* These three exist only while the ledger is open. */
    Notifier *notifier;
    Reporter *reporter;
    EventBudget event_budget;
    Error *reload_error;
    char *last_status;

    /* For the waits of a single run, at its start and at its end. */
    Timer wait_timer;
    uint64_t wait_until;
    ServiceCallback *ready;
    TimerCallback *finished;
    void *context;
};

static void say_status(void *context) {
    Service *service = context;
    supervisor_say_status(service->daemon, service->reload_error != nullptr, &service->last_status);
}

static void start_deliveries(Service *service) {
    const Daemon *daemon = service->daemon;
    if (daemon->store)
        service->notifier = notifier_new(daemon->store, daemon->config);
}

static void stop_deliveries(Service *service) {
    notifier_free(TAKE(service->notifier));
    reporter_free(TAKE(service->reporter));
}

/* The agents of one site share its ref, so only the leader reports. */
static void update_reporter(Service *service) {
    const Daemon *daemon = service->daemon;
    if (daemon->standby)
        reporter_free(TAKE(service->reporter));
    else if (!service->reporter)
        service->reporter = reporter_new(daemon->store, daemon->config);
}

static void on_started(void *context) {
    Service *service = context;
    start_deliveries(service);
    if (service->daemon->config->leader_election.enabled)
        service->standby = standby_new(service->daemon);
}

static void on_stopping(void *context) {
    Service *service = context;
    stop_deliveries(service);
    standby_free(TAKE(service->standby));
    say_status(service);
    /* It may have been resigning, and will not call back now. */
    if (service->finished)
        service->finished(service->context);
}

static void on_app_changed(void *context, App *app) {
    const Service *service = context;
    if (service->daemon->standby || !service->notifier)
        return;
    notifier_observe(service->notifier, &app->record);
    reporter_poke(service->reporter);
    if (service->standby)
        standby_note_change(service->standby);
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

static void on_drift_repaired(void *context, const Claim *claim, const char *summary) {
    Service *service = context;
    const App *app = claim->app;
    const ObjectId *id = &claim->record.id;
    const KubeKind *kind = claim_ref(claim).kind;
    metrics_count_repair(&service->metrics, app->record.name);
    const ClusterEvent event = {
        .app = app->record.name,
        .reason = "DriftRepaired",
        .message = summary,
        .api_version = kind ? kind->api_version : nullptr,
        .kind = id->kind,
        .namespace = id->namespace,
        .name = id->name,
        .uid = claim->record.uid,
    };
    record_event(service, app, &event);
}

static void on_reviewed(void *context) {
    Service *service = context;
    if (service->standby)
        standby_note_review(service->standby);
    update_reporter(service);
    if (!service->endpoints.has_settled && !service->daemon->standby)
        service->endpoints.has_settled = daemon_is_at_rest(service->daemon);
    say_status(service);
}

static void on_describe(void *context, Arena *arena, Node *facts) {
    const Service *service = context;
    if (service->standby && service->daemon->standby)
        node_put_string(arena, facts, "standby", standby_reason(service->standby, arena));
    if (service->reload_error)
        node_put_string(arena, facts, "reloadError", service->reload_error->message);
}

static const DaemonHandlers handlers = {
    .started = on_started,
    .stopping = on_stopping,
    .app_changed = on_app_changed,
    .app_removed = on_app_changed,
    .sync_ended = on_sync_ended,
    .drift_repaired = on_drift_repaired,
    .reviewed = on_reviewed,
    .describe = on_describe,
};

Service *service_new(Daemon *daemon) {
    Service *service = NEW(Service);
    service->daemon = daemon;
    service->endpoints = (Endpoints){.daemon = daemon, .metrics = &service->metrics};
    service->observer = (DaemonObserver){&handlers, service};
    if (daemon->dry)
        return service;
    daemon_observe(daemon, &service->observer);
    daemon_set_standby(daemon, daemon->config->leader_election.enabled);
    return service;
}

void service_free(Service *service) {
    if (!service)
        return;
    daemon_unobserve(service->daemon, &service->observer);
    stop_deliveries(service);
    standby_free(service->standby);
    server_stop(service->server);
    timer_stop(&service->wait_timer);
    metrics_clear(&service->metrics);
    error_free(service->reload_error);
    free(service->last_status);
    free(service);
}

/* `address` may be nullptr, for no listener. */
static Error *listen_on(Service *service, const char *address) {
    server_stop(TAKE(service->server));
    if (text_is_empty(address))
        return nullptr;
    return server_start(address, endpoints_answer, &service->endpoints, &service->server);
}

/* A single run needs the Lease too. Without it, one request can still be a diff. */
static void start_when_elected(void *context) {
    Service *service = context;
    const Daemon *daemon = service->daemon;
    bool is_standby = service->standby && daemon->standby;
    if (is_standby && monotonic_now() < service->wait_until) {
        timer_start(&service->wait_timer, POLL_INTERVAL, start_when_elected, service);
        return;
    }
    AUTO_ARENA Arena arena = {};
    Error *error = nullptr;
    if (is_standby && daemon->mode == RUN_ONCE)
        error = error_new(ERROR_TRANSIENT, "this agent does not lead, so nothing was synced: %s",
                          standby_reason(service->standby, &arena));
    service->ready(service->context, error);
}

Error *service_start(Service *service, ServiceCallback *ready, void *context) {
    const Daemon *daemon = service->daemon;
    if (daemon->mode != RUN_DAEMON) {
        uint64_t lease_duration = daemon->config->leader_election.lease_duration;
        service->wait_until =
            monotonic_now() + (lease_duration ? lease_duration * 4 / 3 : ELECTION_PATIENCE);
        service->ready = ready;
        service->context = context;
        start_when_elected(service);
        return nullptr;
    }
    TRY(listen_on(service, daemon->config->listen));
    ready(context, nullptr);
    say_status(service);
    supervisor_say_ready();
    return nullptr;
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
        return nullptr;
    Error *error = listen_on(service, next->listen);
    AUTO_ERROR Error *old_is_lost = error ? listen_on(service, current->listen) : nullptr;
    return old_is_lost ? error_hint(error, "%s", old_is_lost->message) : error;
}

void service_reload(Service *service, Error *error, Config *config) {
    supervisor_say_reloading();
    error_clear(&service->reload_error);
    service->reload_error = error ? error : prepare_for(service, config);
    if (service->reload_error) {
        config_free(&config);
        log_error(nullptr, "the old configuration stays in force: %s",
                  service->reload_error->message);
    } else {
        stop_deliveries(service);
        if (service->standby)
            standby_reconfigure(service->standby, config);
        daemon_configure(service->daemon, config);
        start_deliveries(service);
        log_info(nullptr, "reloaded the configuration");
    }
    say_status(service);
    supervisor_say_ready();
}

/* A daemon does not wait: it delivers the rest after its next start. */
static void finish_when_delivered(void *context) {
    Service *service = context;
    bool is_busy = service->daemon->mode != RUN_DAEMON && service->notifier &&
                   (notifier_is_busy(service->notifier) || reporter_is_busy(service->reporter));
    if (is_busy && monotonic_now() < service->wait_until)
        timer_start(&service->wait_timer, POLL_INTERVAL, finish_when_delivered, service);
    else if (service->standby)
        standby_resign(service->standby, service->finished, service->context);
    else
        service->finished(service->context);
}

void service_finish(Service *service, TimerCallback *done, void *context) {
    if (service->daemon->mode == RUN_DAEMON)
        supervisor_say_stopping();
    service->finished = done;
    service->context = context;
    service->wait_until = monotonic_now() + DELIVERY_PATIENCE;
    reporter_hurry(service->reporter);
    timer_start(&service->wait_timer, 0, finish_when_delivered, service);
}
