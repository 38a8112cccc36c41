/* app_review.c: what an app does next, and what state it is in. */
#include <time.h>

#include "agent/daemon/drift/drift.h"
#include "agent/daemon/expand/mappings.h"
#include "agent/daemon/expand/renderer.h"
#include "agent/daemon/pass/pass.h"
#include "agent/daemon/pass/recall.h"
#include "agent/daemon/prune/pruner.h"
#include "transform/base/text.h"

/* A mapping's switches are its parent's, also after its document has gone. */
static const AppConfig *governing_settings(const App *app) {
    const App *parent = mapping_parent(app);
    return parent ? parent->config : app->config;
}

bool app_is_suspended(const App *app) {
    const Daemon *daemon = app->daemon;
    const AppConfig *settings = governing_settings(app);
    if (settings && settings->suspend)
        return true;
    for (size_t depth = 0; app && depth <= daemon->apps.count; depth++) {
        if (app->record.suspended)
            return true;
        app = app->record.parent ? daemon_app(daemon, app->record.parent) : nullptr;
    }
    return false;
}

static bool is_asleep(const App *app) {
    return app->daemon->dry || (app->daemon->mode == RUN_REQUEST && !app->awake);
}

bool app_is_active(const App *app) {
    return app->cluster && (app->config || app->retired) && !is_asleep(app) &&
           !app->daemon->standby && !app_is_suspended(app);
}

bool app_may_write(const App *app) {
    const AppConfig *settings = governing_settings(app);
    return app_is_active(app) && !(settings && settings->observe);
}

/* An app that writes nothing still renders where others depend on it: for its children, and so
 * that a neighbour's prune can tell what is moving to it. */
static bool takes_passes(const App *app) {
    return app->config && (!is_asleep(app) || app->config->expand || app->daemon->has_awake_apps);
}

static bool awaits_fetch(const App *app) {
    if (!takes_passes(app) || !source_is_fetching(app->source))
        return false;
    return !(app->delays_fetch && cluster_is_down(app->cluster));
}

static bool needs_pass(const App *app) {
    const char *commit = takes_passes(app) ? source_commit(app->source) : nullptr;
    return commit && (app->pass_wanted || !text_equal(commit, app->started_for));
}

bool app_pass_is_due(const App *app) {
    return awaits_fetch(app) || needs_pass(app);
}

/* A commit may change a child's definition along with its files. */
static bool awaits_parent(const App *app) {
    const App *parent =
        app->config->parent ? daemon_app(app->daemon, app->config->parent) : nullptr;
    if (!parent || !parent->config || app->record.is_mapping)
        return false;
    return needs_pass(parent) || (!parent->applied_for && pass_is_busy(parent->pass));
}

static bool may_start_pass(const App *app) {
    if (awaits_parent(app))
        return false;
    /* With no network, what was last accepted must not wait for a fetch to time out. */
    bool is_first = !app->started_for;
    if (awaits_fetch(app) && !mapping_has_news(app) &&
        !(is_first && app->daemon->tired_of_fetching))
        return false;
    /* Only another commit is worth interrupting writes for. */
    return !pass_is_writing(app->pass) || !text_equal(source_commit(app->source), app->started_for);
}

static void advance_unconfigured(App *app) {
    if (app->cluster || !app->retired) {
        prune_advance(app);
        return;
    }
    AUTO_VECTOR Vector stale = claims_in_standing(app, STANDING_STALE);
    VECTOR_EACH (Claim, claim, &stale)
        claim_set_finding(claim, FINDING_HELD_PRUNE,
                          "its app and cluster are no longer configured; `syncctl prune --confirm` "
                          "forgets it, and leaves it in the cluster");
}

void app_advance(App *app) {
    if (app->is_named_by_trailer && app->retired)
        prune_confirm_absent(app, &(Targets){});
    app->is_named_by_trailer = false;
    if (!app->config) {
        advance_unconfigured(app);
        return;
    }
    if (takes_passes(app))
        cluster_is_ready(app->cluster);
    if (app->delays_fetch && cluster_is_down(app->cluster))
        source_refuse_imports(app->source, app->cluster->error);
    app_follow_source(app);
    if (needs_pass(app) && may_start_pass(app)) {
        app->pass_wanted = false;
        pass_start(app);
    }
    /* With no commit to render, the ledger is all there is. */
    app->enforcing |= !source_commit(app->source) && !awaits_fetch(app);
    recall_advance(app);
    prune_advance(app);
    if (app->pass)
        pass_advance(app->pass);
    drift_advance(app);
}

bool app_is_at_rest(const App *app) {
    if (app->errands.count > 0 || prune_is_busy(app) || renderer_is_recalling(app) ||
        mappings_are_busy(app))
        return false;
    if (!app->config)
        return true;
    if (app->cluster->is_being_tried || app_pass_is_due(app) || pass_is_busy(app->pass))
        return false;
    return !drift_is_busy(app) && !(recall_is_busy(app) && !app->cluster->error);
}

static void add_source_finding(Arena *arena, Vector *findings, const char *message) {
    Finding *finding = ARENA_NEW(arena, Finding);
    *finding = (Finding){.type = FINDING_SOURCE_UNREACHABLE, .message = message};
    vector_push(arena, findings, finding);
}

static unsigned publish_own_findings(App *app) {
    AUTO_ARENA Arena arena = {};
    Vector findings = {};
    VECTOR_EACH (const Finding, finding, &app->input_findings)
        vector_push(&arena, &findings, finding);
    if (app->source && !app->record.is_mapping) {
        const Error *error = source_error(app->source);
        if (error && error->kind == ERROR_TRANSIENT)
            add_source_finding(&arena, &findings, error->message);
        VECTOR_EACH (const char, note, source_notes(app->source))
            add_source_finding(&arena, &findings, note);
    }
    uint64_t digest = findings_digest(&findings);
    if (digest != app->findings_digest) {
        store_replace_findings(app->daemon->store, app->record.name, FINDINGS_OF_APP, &findings);
        app->findings_digest = digest;
        app->changed = true;
    }
    return findings_types(&findings);
}

static const char *failure_of(const App *app) {
    const Error *fetch_error =
        app->source && !app->record.is_mapping ? source_error(app->source) : nullptr;
    if (app->cluster && app->cluster->error)
        return app->cluster->error->message;
    if (app->pass_error)
        return app->pass_error->message;
    if (fetch_error && (fetch_error->kind != ERROR_TRANSIENT || !source_commit(app->source)))
        return fetch_error->message;
    if (app->prune_error)
        return app->prune_error->message;
    return pass_is_busy(app->pass) ? nullptr : app->record.pin_reason;
}

/* A pass that only confirms the revision in force is no news. */
static bool is_progressing(const App *app) {
    if (!app->config)
        return prune_is_busy(app) && app->record.state != APP_OUT_OF_SYNC;
    const char *newest = source_commit(app->source);
    const char *goal = app->record.pinned_revision ? app->record.pinned_revision : newest;
    if (!goal || !text_equal(goal, app->record.revision) || pass_message(app->pass))
        return true;
    return app->record.state != APP_SYNCED && app->record.state != APP_OUT_OF_SYNC &&
           !app_is_at_rest(app);
}

static AppState state_of(const App *app, unsigned finding_types, char **out_message) {
    const char *failure = failure_of(app);
    if (app_is_suspended(app))
        return APP_SUSPENDED;
    if (app->daemon->standby) {
        *out_message = must_strdup("standing by: another agent leads");
        return APP_PROGRESSING;
    }
    if (failure) {
        *out_message = must_strdup(failure);
        return APP_FAILED;
    }
    if (is_progressing(app)) {
        *out_message = must_strdup(pass_message(app->pass));
        return APP_PROGRESSING;
    }
    if (app->retired)
        *out_message = must_strdup("no longer configured");
    else if (app->record.pinned_revision)
        *out_message = must_format("rolled back from %.7s, until a new commit or `syncctl sync`",
                                   app->record.pinned_over);
    return finding_types & FINDINGS_OUT_OF_SYNC ? APP_OUT_OF_SYNC : APP_SYNCED;
}

static void update_state(App *app) {
    AppRecord *record = &app->record;
    unsigned finding_types = publish_own_findings(app);
    record->objects = 0;
    MAP_EACH (slot, &app->claims) {
        const Claim *claim = slot->value;
        finding_types |= claim->finding_types;
        record->objects += claim->record.standing == STANDING_ENFORCED;
    }
    AUTO_FREE char *message = nullptr;
    AppState state = state_of(app, finding_types, &message);
    if (state != record->state || record->changed_at == 0)
        record->changed_at = time(nullptr);
    record->state = state;
    text_replace(&record->message, message);
}

void app_publish(App *app) {
    /* What this process does not run keeps the state that it was left in. */
    if (((app->config || app->retired) && !is_asleep(app)) || app_is_suspended(app))
        update_state(app);
    uint64_t before = app->record.saved_digest;
    store_save_app(app->daemon->store, &app->record);
    if (app->changed || app->record.saved_digest != before) {
        app->changed = false;
        DAEMON_NOTIFY(app->daemon, app_changed, app);
    }
}
