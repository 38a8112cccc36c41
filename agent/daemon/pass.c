#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "agent/daemon/errand.h"
#include "agent/daemon/expansion.h"
#include "agent/daemon/mappings.h"
#include "agent/daemon/pass_state.h"
#include "agent/daemon/prune.h"
#include "agent/daemon/recall.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

/* How long a caller waits for a kind or webhook that is not served yet. */
#define SHORT_PATIENCE (2 * SECONDS)
#define LONG_PATIENCE (20 * SECONDS)

static void render(Pass *pass);

static void stop_work(Pass *pass) {
    if (pass->render_job)
        pass->app->renderer->cancel(TAKE(pass->render_job));
    kube_refresh_cancel(TAKE(pass->refresh));
    rollout_cancel(TAKE(pass->rollout));
    health_wait_cancel(TAKE(pass->health_wait));
    timer_stop(&pass->timer);
}

static void drop_rendering(Pass *pass) {
    rendering_free(&pass->rendering);
    arena_free(&pass->arena);
    pass->targets = (Targets){0};
}

void pass_stop(App *app) {
    Pass *pass = TAKE(app->pass);
    if (!pass)
        return;
    stop_work(pass);
    drop_rendering(pass);
    free(pass->commit);
    free(pass->subject);
    free(pass->message);
    free(pass->dependency);
    free(pass);
    daemon_review(app->daemon);
}

void pass_set_message(Pass *pass, const char *message) {
    if (text_equal(pass->message, message))
        return;
    text_replace(&pass->message, message);
    if (message)
        app_report_progress(pass->app, "%s", message);
    daemon_review(pass->app->daemon);
}

static void record_outcome(const Pass *pass, const char *outcome, const char *message) {
    App *app = pass->app;
    SyncRecord sync = {
        .revision = pass->commit,
        .subject = pass->subject ? pass->subject : "",
        .outcome = outcome,
        .message = message,
        .created = (int64_t)pass->created,
        .changed = (int64_t)pass->changed,
        .deleted = (int64_t)app->deleted,
        .milliseconds = (int64_t)((monotonic_now() - pass->began) / MILLISECONDS),
        .at = time(NULL),
    };
    store_add_sync(app->daemon->store, app->record.name, &sync);
    DAEMON_NOTIFY(app->daemon, sync_ended, app, &sync);
}

void pass_report_failure(Pass *pass, Error *error) {
    App *app = pass->app;
    bool is_news = !app->pass_error || !text_equal(app->pass_error->message, error->message);
    /* A retry that fails in the same way writes nothing, even if the wording varies. */
    if (pass->failures > 0 && app->pass_error && app->pass_error->kind == ERROR_TRANSIENT &&
        error->kind == ERROR_TRANSIENT && pass->fault == pass->previous_fault)
        is_news = false;
    if (is_news) {
        error_free(app->pass_error);
        app->pass_error = TAKE(error);
        log_error(app->record.name, "%s", app->pass_error->message);
    }
    if (is_news && app_is_active(app))
        record_outcome(pass, "Failed", app->pass_error->message);
    error_free(error);
    app->enforcing = true;
    daemon_review(app->daemon);
}

static void retry(void *context) {
    Pass *pass = context;
    timer_stop(&pass->timer);
    pass->has_discovered = false;
    if (pass->rendering)
        pass->stage = PASS_CONNECTING;
    else
        render(pass);
    daemon_review(pass->app->daemon);
}

static uint64_t retry_delay(Pass *pass, ErrorKind kind) {
    uint64_t longest = pass->app->config->retry_interval;
    if (pass->rendering && kind != ERROR_INVALID)
        return cluster_retry_delay(pass->failures);
    return backoff_delay(pass->failures, SECONDS, longest ? longest : MINUTES);
}

static void fail(Pass *pass, Error *error) {
    App *app = pass->app;
    ErrorKind kind = error->kind;
    const char *enforced = app->record.revision;
    if (pass->created + pass->changed > 0)
        error_hint(error, "The rest of revision %.7s was applied; nothing was pruned.",
                   pass->commit);
    else if (enforced && !text_equal(enforced, pass->commit))
        error_hint(error, "Nothing was applied; the cluster is still at revision %.7s.", enforced);
    stop_work(pass);
    pass->stage = PASS_FAILED;
    pass_report_failure(pass, error);
    /* What the server found invalid stays so, until a commit or another app changes something. */
    if (kind != ERROR_INVALID || pass->fault == KUBE_ADMISSION_DENIED)
        timer_start(&pass->timer, retry_delay(pass, kind), retry, pass);
    else
        drop_rendering(pass);
    pass->previous_fault = pass->fault;
    pass->failures++;
}

void pass_nudge(Pass *pass) {
    if (pass && pass->stage == PASS_FAILED && pass->fault != KUBE_OK) {
        retry(pass);
    }
}

static void finish(Pass *pass) {
    App *app = pass->app;
    bool did_something = pass->created + pass->changed + app->deleted > 0;
    if (pass->moves_revision || did_something) {
        app->record.synced_at = time(NULL);
        record_outcome(pass, app->record.pinned_revision ? "RolledBack" : "Synced", "");
    }
    if (did_something)
        log_info(app->record.name, "at revision %.7s: %zu created, %zu changed, %zu deleted",
                 pass->commit, pass->created, pass->changed, app->deleted);
    pass_stop(app);
}

void pass_become_ready(Pass *pass) {
    App *app = pass->app;
    stop_work(pass);
    pass_set_message(pass, NULL);
    error_clear(&app->pass_error);
    pass->moves_revision |= !text_equal(app->record.healthy_revision, pass->commit);
    text_replace(&app->record.healthy_revision, pass->commit);
    text_replace(&app->ready_for, app->started_for);
    pass->stage = PASS_PRUNING;
    prune_reconsider(app);
}

/* A child's last part is enough where no other app has it. */
static App *app_named_by(const PruneTrailer *trailer, Daemon *daemon) {
    AUTO_FREE char *ending = must_format("/%s", trailer->app);
    App *found = NULL;
    size_t matches = 0;
    VECTOR_EACH (App, app, &daemon->apps) {
        if (text_equal(app->record.name, trailer->app))
            return app;
        if (text_ends_with(app->record.name, ending)) {
            found = app;
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

static void honour_trailers(Pass *pass) {
    App *app = pass->app;
    VECTOR_EACH (const PruneTrailer, trailer, &pass->rendering->prune_trailers) {
        App *named = app_named_by(trailer, app->daemon);
        bool is_newest = text_equal(trailer->commit, pass->commit);
        if (named == app && is_newest)
            prune_confirm_absent(app, &pass->targets);
        else if (named == app)
            recall_trailer(app, trailer->commit);
        else if (named && (text_equal(named->record.source, app->record.source) ||
                           app_is_within(named, app)))
            named->is_named_by_trailer = true;
    }
}

static void after_apply(Pass *pass) {
    App *app = pass->app;
    pass->moves_revision = !text_equal(app->record.revision, pass->commit);
    text_replace(&app->record.revision, pass->commit);
    text_replace(&app->applied_for, app->started_for);
    text_replace(&app->record.attempted_revision, app->started_for);
    app->is_outdated = false;
    error_clear(&app->pass_error);
    if (!pass->rendering->unchanged) {
        app->memo = TAKE(pass->rendering->memo);
        prune_mark_stale(app, &pass->targets);
    }
    expansion_take_documents(app);
    recall_recovered(app);
    honour_trailers(pass);
    drop_rendering(pass);
    app->enforcing = true;
    pass_wait_for_health(pass);
}

static void be_patient(Pass *pass, const RolloutResult *result) {
    KubeFault fault = result->fault;
    bool may_come = fault == KUBE_KIND_NOT_SERVED || fault == KUBE_WEBHOOK_UNREACHABLE;
    bool may_pass = fault == KUBE_NAMESPACE_MISSING || fault == KUBE_NAMESPACE_TERMINATING ||
                    fault == KUBE_SERVER_FAULT || fault == KUBE_THROTTLED || fault == KUBE_STALE;
    if (!may_come && !may_pass)
        pass->patient_until = 0;
    else if (may_come && result->installed_api)
        pass->patient_until = monotonic_now() + MIN(LONG_PATIENCE, pass->app->config->timeout);
    else if (pass->failures == 0)
        pass->patient_until = monotonic_now() + SHORT_PATIENCE;
}

static void on_rolled_out(void *context, RolloutResult *result) {
    Pass *pass = context;
    App *app = pass->app;
    pass->rollout = NULL;
    pass->created += result->created;
    pass->changed += result->changed;
    pass->fault = result->fault;
    if (result->created + result->changed > 0)
        mappings_note_write(app);
    VECTOR_EACH (App, other, &app->daemon->apps)
        if (other != app && other->cluster == app->cluster && result->created + result->changed > 0)
            pass_nudge(other->pass);
    if (result->created > 0)
        lookouts_seek_absent(app->cluster->client);
    /* A child may be what installs the kind or the namespace that its parent lacks. */
    if (result->error && result->error->kind == ERROR_TRANSIENT)
        expansion_take_documents(app);
    if (!result->error) {
        after_apply(pass);
    } else if (result->is_only_blocked && !pass->has_unblocked &&
               prune_has_blockers(app, &pass->targets, result->error->message)) {
        pass->has_unblocked = true;
        pass->stage = PASS_UNBLOCKING;
        prune_blockers(app, &pass->targets, result->error->message);
    } else {
        be_patient(pass, result);
        fail(pass, TAKE(result->error));
    }
    daemon_review(app->daemon);
}

/* A line that has moved needs no request. */
static void record_moved_lines(App *app, const Target *target) {
    Claim *claim = target_claim(app, target);
    AUTO_ARENA Arena arena = {0};
    Leaves leaves;
    if (!target_is_recorded(app, target) ||
        claim->record.origins_digest == target->origins_digest ||
        !store_leaves(app->daemon->store, &arena, claim->record.row, &leaves))
        return;
    leaves.origins = target->manifest->origins;
    store_save_leaves(app->daemon->store, claim->record.row, &leaves);
    claim->record.origins_digest = target->origins_digest;
    claim_save(claim);
    if (claim->finding_types || claim->errand) {
        errand_cancel(claim->errand);
        claim_doubt(claim);
    }
}

static void start_rollout(Pass *pass) {
    App *app = pass->app;
    pass_set_message(pass, NULL);
    VECTOR_EACH (const Target, target, &pass->targets.list)
        record_moved_lines(app, target);
    pass->stage = PASS_APPLYING;
    pass->rollout = rollout_start(app, &pass->targets, pass->commit, on_rolled_out, pass);
    app->enforcing = true;
}

static bool is_ready(const App *app) {
    if (!app || !app->source || app->pass_error || app->record.pin_reason)
        return false;
    const char *commit = source_commit(app->source);
    const char *reached = app_is_active(app) ? app->ready_for : app->record.healthy_revision;
    return commit && text_equal(reached, commit);
}

/* The name of what `app` still waits for in a dependency: that app, or one of its children. */
static const char *awaited_in(const App *app, const char *name) {
    const App *other = daemon_app(app->daemon, name);
    if (!is_ready(other))
        return name;
    if (!other->config->covers_children || app_is_within(app, other))
        return NULL;
    VECTOR_EACH (const App, child, &app->daemon->apps) {
        bool counts =
            child->config && !child->record.is_mapping && text_equal(child->config->parent, name);
        const char *awaited = counts ? awaited_in(app, child->record.name) : NULL;
        if (awaited)
            return awaited;
    }
    return NULL;
}

static bool dependencies_are_ready(Pass *pass) {
    App *app = pass->app;
    if (app->config->observe || text_equal(app->record.revision, pass->commit))
        return true;
    VECTOR_EACH (const ObjectReference, reference, &app->config->depends_on) {
        const char *name = awaited_in(app, reference->name);
        if (!name)
            continue;
        const App *other = daemon_app(app->daemon, name);
        AUTO_FREE char *message =
            must_format("waiting for the app %s%s", name,
                        other && other->config ? "" : ", which is not defined");
        pass_set_message(pass, message);
        text_replace(&pass->dependency, name);
        app->enforcing = true;
        return false;
    }
    return true;
}

static void on_discovered(void *context, Error *error) {
    Pass *pass = context;
    pass->refresh = NULL;
    pass->stage = PASS_CONNECTING;
    if (error)
        cluster_set_error(pass->app->cluster, error);
    daemon_review(pass->app->daemon);
}

static void resolve(Pass *pass) {
    App *app = pass->app;
    arena_free(&pass->arena);
    pass->targets = (Targets){0};
    Error *error = targets_resolve(&pass->arena, app, &pass->rendering->manifests, &pass->targets);
    if (error) {
        fail(pass, error);
        return;
    }
    if (targets_have_unknown_kind(&pass->targets) && !pass->has_discovered) {
        pass->has_discovered = true;
        pass->stage = PASS_DISCOVERING;
        pass->refresh = kube_discovery_refresh(app->cluster->discovery, on_discovered, pass);
        return;
    }
    if (!pass->rendering->unchanged)
        app_set_wanted(app, &pass->targets.by_key);
    VECTOR_EACH (const Target, target, &pass->targets.list)
        target_lend_secrets(app, target);
    text_replace(&app->rendered_for, app->started_for);
    pass->stage = PASS_DEPENDING;
    daemon_review(app->daemon);
}

static void end_without_writing(App *app) {
    if (!app_is_suspended(app))
        expansion_take_documents(app);
    pass_stop(app);
}

void pass_advance(Pass *pass) {
    App *app = pass->app;
    if (pass->stage == PASS_UNBLOCKING && !prune_is_busy(app)) {
        /* The server goes on calling a deleted webhook for a moment. */
        pass->stage = PASS_FAILED;
        pass->patient_until = monotonic_now() + SHORT_PATIENCE;
        timer_start(&pass->timer, 200 * MILLISECONDS, retry, pass);
    }
    if (pass->stage == PASS_CONNECTING && cluster_is_ready(app->cluster) && !app->cluster->error &&
        (app->has_looked || !app_is_active(app)))
        resolve(pass);
    if (pass->stage == PASS_DEPENDING && !app_is_active(app))
        end_without_writing(app);
    else if (pass->stage == PASS_DEPENDING && dependencies_are_ready(pass))
        start_rollout(pass);
    else if (pass->stage == PASS_PRUNING && !prune_is_busy(app) && !recall_is_busy(app))
        finish(pass);
}

static void on_rendered(void *context, Error *error, Rendering *rendering) {
    Pass *pass = context;
    App *app = pass->app;
    pass->render_job = NULL;
    pass->fault = KUBE_OK;
    if (error) {
        if (error->kind == ERROR_CORRUPT)
            source_report_damage(app->source);
        fail(pass, error_wrap(error, "cannot render revision %.7s", pass->commit));
        return;
    }
    pass->rendering = rendering;
    text_replace(&pass->subject, rendering->subject);
    /* It would vouch for objects that may now be replaced only in part. */
    if (!rendering->unchanged)
        render_memo_free(&app->memo);
    VECTOR_EACH (const char, warning, &rendering->warnings)
        log_warning(app->record.name, "%s", warning);
    pass->stage = PASS_CONNECTING;
    daemon_review(app->daemon);
}

static void render(Pass *pass) {
    App *app = pass->app;
    RenderOrder order = {.commit = pass->commit, .is_pass = true};
    pass->stage = PASS_RENDERING;
    pass->render_job = app->renderer->start(app, &order, on_rendered, pass);
}

void pass_start(App *app) {
    pass_stop(app);
    prune_stop(app);
    const char *newest = source_commit(app->source);
    const char *pinned = app->record.pinned_revision;
    Pass *pass = NEW(Pass);
    *pass = (Pass){
        .app = app, .commit = must_strdup(pinned ? pinned : newest), .began = monotonic_now()};
    app->pass = pass;
    app->deleted = 0;
    error_clear(&app->pass_error);
    text_replace(&app->started_for, newest);
    text_replace(&app->applied_for, NULL);
    text_replace(&app->ready_for, NULL);
    if (app_is_active(app) && !app->is_outdated)
        text_replace(&app->record.attempted_revision, newest);
    /* Git has not moved since this agent last led. */
    app->is_outdated &= !text_equal(app->record.attempted_revision, newest);
    app_report_progress(app, "rendering revision %.7s", pass->commit);
    render(pass);
}

/* Chains end, because cycles of dependsOn are refused; `depth` guards against one that is not. */
static bool is_busy(const Pass *pass, size_t depth) {
    const App *app = pass->app;
    if (pass->stage == PASS_CONNECTING && cluster_is_down(app->cluster))
        return false;
    if (pass->stage == PASS_WAITING)
        return !pass->has_timed_out;
    if (pass->stage == PASS_FAILED)
        return timer_is_running(&pass->timer) && monotonic_now() < pass->patient_until;
    if (pass->stage != PASS_DEPENDING || !pass->dependency)
        return true;
    const App *other = daemon_app(app->daemon, pass->dependency);
    if (!other || depth > app->daemon->apps.count)
        return false;
    return is_ready(other) || app_pass_is_due(other) ||
           (pass_is_before_prune(other->pass) && is_busy(other->pass, depth + 1));
}

bool pass_is_busy(const Pass *pass) {
    return pass && is_busy(pass, 0);
}

bool pass_is_before_prune(const Pass *pass) {
    return pass && pass->stage != PASS_PRUNING && pass->stage != PASS_UNBLOCKING;
}

bool pass_is_writing(const Pass *pass) {
    return pass && pass->stage == PASS_APPLYING;
}

const char *pass_message(const Pass *pass) {
    return pass ? pass->message : NULL;
}

bool pass_namespaces(const Pass *pass, Arena *arena, Vector *out_namespaces) {
    if (!pass || !pass->rendering)
        return false;
    const char *fallback = arena_strdup(arena, kube_client_namespace(pass->app->cluster->client));
    VECTOR_EACH (const Manifest, manifest, &pass->rendering->manifests) {
        const char *namespace = *manifest->namespace ? manifest->namespace : fallback;
        if (!vector_contains_text(out_namespaces, namespace))
            vector_push(arena, out_namespaces, namespace);
    }
    return true;
}
