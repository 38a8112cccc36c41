/* pass.c: the stages of a pass, in order. */
#include <stdlib.h>

#include "agent/daemon/errand/errand.h"
#include "agent/daemon/expand/expansion.h"
#include "agent/daemon/expand/mappings.h"
#include "agent/daemon/pass/pass_state.h"
#include "agent/daemon/pass/recall.h"
#include "agent/daemon/prune/prune.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

void pass_stop_work(Pass *pass) {
    if (pass->render_job)
        pass->app->renderer->cancel(TAKE(pass->render_job));
    kube_refresh_cancel(TAKE(pass->refresh));
    rollout_cancel(TAKE(pass->rollout));
    health_wait_cancel(TAKE(pass->health_wait));
    timer_stop(&pass->discovery_timer);
    timer_stop(&pass->timer);
}

void pass_drop_rendering(Pass *pass) {
    rendering_free(&pass->rendering);
    arena_free(&pass->arena);
    pass->targets = (Targets){};
}

void pass_stop(App *app) {
    Pass *pass = TAKE(app->pass);
    if (!pass)
        return;
    pass_stop_work(pass);
    pass_drop_rendering(pass);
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

void pass_become_ready(Pass *pass) {
    App *app = pass->app;
    pass_stop_work(pass);
    pass_set_message(pass, nullptr);
    error_clear(&app->pass_error);
    pass->moves_revision |= !text_equal(app->record.healthy_revision, pass->commit);
    text_replace(&app->record.healthy_revision, pass->commit);
    text_replace(&app->ready_for, app->started_for);
    pass->stage = PASS_PRUNING;
    prune_reconsider(app);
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
    pass_honour_trailers(pass);
    pass_drop_rendering(pass);
    app->enforcing = true;
    pass_wait_for_health(pass);
}

static void on_rolled_out(void *context, RolloutResult *result) {
    Pass *pass = context;
    App *app = pass->app;
    pass->rollout = nullptr;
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
        pass_set_patience(pass, result);
        pass_fail(pass, TAKE(result->error));
    }
    daemon_review(app->daemon);
}

/* A line that has moved needs no request. */
static void record_moved_lines(App *app, const Target *target) {
    Claim *claim = target_claim(app, target);
    AUTO_ARENA Arena arena = {};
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
    pass_set_message(pass, nullptr);
    VECTOR_EACH (const Target, target, &pass->targets.list)
        record_moved_lines(app, target);
    pass->stage = PASS_APPLYING;
    pass->rollout = rollout_start(app, &pass->targets, pass->commit, on_rolled_out, pass);
    app->enforcing = true;
}

static void on_discovered(void *context, Error *error) {
    Pass *pass = context;
    pass->refresh = nullptr;
    pass->stage = PASS_CONNECTING;
    if (error)
        cluster_set_error(pass->app->cluster, error);
    daemon_review(pass->app->daemon);
}

static void resolve(Pass *pass) {
    App *app = pass->app;
    arena_free(&pass->arena);
    pass->targets = (Targets){};
    Error *error = targets_resolve(&pass->arena, app, &pass->rendering->manifests, &pass->targets);
    if (error) {
        pass_fail(pass, error);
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
    if (pass->stage == PASS_UNBLOCKING && !prune_is_busy(app))
        pass_retry_soon(pass);
    if (pass->stage == PASS_CONNECTING && cluster_is_ready(app->cluster) && !app->cluster->error &&
        (app->has_looked || !app_is_active(app)))
        resolve(pass);
    if (pass->stage == PASS_DEPENDING && !app_is_active(app))
        end_without_writing(app);
    else if (pass->stage == PASS_DEPENDING && pass_dependencies_are_ready(pass))
        start_rollout(pass);
    else if (pass->stage == PASS_PRUNING && !prune_is_busy(app) && !recall_is_busy(app))
        pass_finish(pass);
}

static void on_rendered(void *context, Error *error, Rendering *rendering) {
    Pass *pass = context;
    App *app = pass->app;
    pass->render_job = nullptr;
    pass->fault = KUBE_OK;
    if (error) {
        if (error->kind == ERROR_CORRUPT)
            source_report_damage(app->source);
        pass_fail(pass, error_wrap(error, "cannot render revision %.7s", pass->commit));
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

void pass_render(Pass *pass) {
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
    text_replace(&app->applied_for, nullptr);
    text_replace(&app->ready_for, nullptr);
    if (app_is_active(app) && !app->is_outdated)
        text_replace(&app->record.attempted_revision, newest);
    /* Git has not moved since this agent last led. */
    app->is_outdated &= !text_equal(app->record.attempted_revision, newest);
    app_report_progress(app, "rendering revision %.7s", pass->commit);
    pass_render(pass);
}

bool pass_is_before_prune(const Pass *pass) {
    return pass && pass->stage != PASS_PRUNING && pass->stage != PASS_UNBLOCKING;
}

bool pass_is_writing(const Pass *pass) {
    return pass && pass->stage == PASS_APPLYING;
}

const char *pass_message(const Pass *pass) {
    return pass ? pass->message : nullptr;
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
