/* pass_health.c: the health wait of a pass, and the automatic rollback when that fails. */
#include <inttypes.h>
#include <string.h>

#include "agent/daemon/pass/pass_state.h"
#include "transform/base/text.h"

static void add_subject(Arena *arena, Vector *subjects, KubeRef ref) {
    KubeRef *copy = ARENA_NEW(arena, KubeRef);
    *copy = ref;
    vector_push(arena, subjects, copy);
}

static const KubeKind *kind_of_check(Arena *arena, const Cluster *cluster,
                                     const ObjectReference *check) {
    if (check->api_version)
        return kube_discovery_find(cluster->discovery, check->api_version, check->kind);
    Vector kinds = kube_discovery_kinds(cluster->discovery, arena, KUBE_VERB_GET);
    VECTOR_EACH (const KubeKind, kind, &kinds)
        if (text_equal(kind->kind, check->kind))
            return kind;
    return nullptr;
}

static Error *add_health_checks(Arena *arena, const App *app, Vector *subjects) {
    VECTOR_EACH (const ObjectReference, check, &app->config->health_checks) {
        const KubeKind *kind = kind_of_check(arena, app->cluster, check);
        if (!kind)
            return error_at(&check->origin,
                            "the cluster does not serve the kind %s of this health check",
                            check->kind);
        const char *place = check->namespace ? check->namespace : app->config->namespace;
        if (!place)
            place = arena_strdup(arena, kube_client_namespace(app->cluster->client));
        add_subject(arena, subjects, (KubeRef){kind, kind->namespaced ? place : "", check->name});
    }
    return nullptr;
}

static void add_own_objects(Arena *arena, const App *app, Vector *subjects) {
    AUTO_VECTOR Vector claims = claims_in_standing(app, STANDING_ENFORCED);
    VECTOR_EACH (const Claim, claim, &claims) {
        const ObjectId *id = &claim->record.id;
        KubeRef ref = claim_ref(claim);
        if (ref.kind && claim->record.uid && health_depends_on_status(id->group, id->kind))
            add_subject(arena, subjects, ref);
    }
}

/* The wait goes on afterwards, so an app that becomes healthy late is still Synced. */
static void fail_health(Pass *pass, const char *how) {
    App *app = pass->app;
    pass->has_timed_out = true;
    timer_stop(&pass->timer);
    text_replace(&app->record.health, "Unhealthy");
    Error *error = error_new(ERROR_INVALID, "revision %.7s %s: %s", pass->commit, how,
                             pass->message ? pass->message : "its objects could not be read");
    const char *healthy = app->record.healthy_revision;
    bool rolls_back = app->config->rollback && healthy && !text_equal(healthy, pass->commit) &&
                      !app->record.pinned_revision;
    AUTO_FREE char *reason = rolls_back
                                 ? must_format("%s\n  Rolled back to %.7s, until the next commit.",
                                               error->message, healthy)
                                 : nullptr;
    pass_report_failure(pass, error);
    if (reason)
        app_pin(app, healthy, reason);
}

static void on_timeout(void *context) {
    Pass *pass = context;
    AUTO_FREE char *how =
        must_format("was not healthy within %gs", (double)pass->app->config->timeout / SECONDS);
    fail_health(pass, how);
}

static void on_verdict(void *context, const Health *verdict) {
    Pass *pass = context;
    App *app = pass->app;
    if (verdict->state == HEALTH_CURRENT) {
        text_replace(&app->record.health, "Healthy");
        pass_become_ready(pass);
        return;
    }
    if (pass->has_timed_out)
        return;
    pass_set_message(pass, verdict->reason);
    text_replace(&app->record.health, "Progressing");
    if (verdict->state == HEALTH_FAILED)
        fail_health(pass, "has failed");
}

static void start_watching(Pass *pass);

static void on_discovered(void *context, Error *error) {
    Pass *pass = context;
    pass->refresh = nullptr;
    error_free(error);
    start_watching(pass);
}

static void discover(void *context) {
    Pass *pass = context;
    pass->refresh = kube_discovery_refresh(pass->app->cluster->discovery, on_discovered, pass);
}

/* A health check may name a kind that an operator has yet to install. */
static void start_watching(Pass *pass) {
    App *app = pass->app;
    AUTO_ARENA Arena arena = {};
    Vector subjects = {};
    AUTO_ERROR Error *error =
        app->config->wait ? nullptr : add_health_checks(&arena, app, &subjects);
    if (error) {
        on_verdict(pass, &(Health){HEALTH_IN_PROGRESS, error->message});
        timer_start(&pass->discovery_timer, cluster_retry_delay(pass->failures++), discover, pass);
        return;
    }
    if (app->config->wait)
        add_own_objects(&arena, app, &subjects);
    pass->health_wait = health_wait_start(app->cluster->client, app->impersonate, &subjects, false,
                                          on_verdict, pass);
}

void pass_wait_for_health(Pass *pass) {
    App *app = pass->app;
    const AppConfig *config = app->config;
    if (config->observe || (!config->wait && config->health_checks.count == 0)) {
        text_replace(&app->record.health, nullptr);
        pass_become_ready(pass);
        return;
    }
    pass->stage = PASS_WAITING;
    timer_start(&pass->timer, config->timeout, on_timeout, pass);
    start_watching(pass);
}
