/* The verbs that steer a whole app. */
#include "agent/daemon/control/call_verbs.h"
#include "store/status.h"

static App *app_of(const Call *call) {
    return daemon_app(call->daemon, call->app);
}

static Error *conclude_with_status(Call *call, Node **out_result) {
    const Daemon *daemon = call->daemon;
    return store_status(daemon->store, &call->arena, call->app, daemon->mode == RUN_DAEMON,
                        out_result);
}

Error *call_sync(Call *call) {
    VECTOR_EACH (App, app, &call->daemon->apps)
        if (call->app ? app == app_of(call) : !app->record.parent)
            app_sync_now(app);
    call->conclude = conclude_with_status;
    return nullptr;
}

Error *call_suspend(Call *call) {
    app_set_suspended(app_of(call), true);
    call->is_impatient = true;
    call->conclude = conclude_with_status;
    return nullptr;
}

Error *call_resume(Call *call) {
    App *app = app_of(call);
    if (app->config && app->config->suspend && !app->record.suspended)
        return error_new(ERROR_INVALID, "%s is suspended by `suspend: true` in its definition",
                         call->app);
    app_set_suspended(app, false);
    call->conclude = conclude_with_status;
    return nullptr;
}

static Error *check_writable(const App *app) {
    const char *name = app->record.name;
    if (app_is_suspended(app))
        return error_hint(error_new(ERROR_INVALID, "%s is suspended, so nothing was done", name),
                          "`syncctl resume %s` ends that.", name);
    if (app->config && app->config->observe)
        return error_new(ERROR_INVALID, "%s has `mode: observe`, so nothing was done", name);
    return nullptr;
}

static void pin_to(Call *call, const char *commit) {
    app_pin(app_of(call), commit, nullptr);
    call->conclude = conclude_with_status;
    daemon_review(call->daemon);
}

static void on_revision_found(void *context, Error *error, const char *commit) {
    Call *call = context;
    call->job = nullptr;
    if (error)
        call_answer(call, error, nullptr);
    else
        pin_to(call, commit);
}

static void cancel_lookup(void *job) {
    source_lookup_cancel(job);
}

Error *call_rollback(Call *call) {
    App *app = app_of(call);
    TRY(check_writable(app));
    if (!app->source)
        return error_new(ERROR_INVALID, "%s has no source just now, so it cannot go back",
                         call->app);
    const char *revision = call_text(call, "revision");
    if (revision) {
        call->job = source_look_up(app->source, revision, on_revision_found, call);
        call->cancel = cancel_lookup;
        return nullptr;
    }
    const char *previous = app_previous_revision(app, &call->arena);
    if (!previous)
        return error_hint(
            error_new(ERROR_INVALID, "%s has no earlier revision to go back to", call->app),
            "Name one: syncctl rollback %s REV", call->app);
    pin_to(call, previous);
    return nullptr;
}

static void put_findings(Call *call, const char *key, FindingType type) {
    Node *list = node_put_list(&call->arena, call->memo, key);
    Vector findings =
        store_findings(call->daemon->store, &call->arena, call->app, FINDINGS_OF_EVERYTHING);
    VECTOR_EACH (const Finding, finding, &findings)
        if (finding->type == type)
            finding_append_to(&call->arena, list, finding);
}

static Error *conclude_prune(Call *call, Node **out_result) {
    put_findings(call, "remaining", FINDING_HELD_PRUNE);
    *out_result = call->memo;
    return nullptr;
}

static Error *conclude_adopt(Call *call, Node **out_result) {
    put_findings(call, "remaining", FINDING_LEFTOVER);
    *out_result = call->memo;
    return nullptr;
}

static Error *list_or_remove(Call *call, FindingType type, void (*remove)(App *app),
                             CallConclusion *conclude) {
    bool confirm = node_bool(node_find(call->request, "confirm"), false);
    call->memo = node_new(&call->arena, NODE_MAP, nullptr);
    node_put_string(&call->arena, call->memo, "app", call->app);
    node_put_bool(&call->arena, call->memo, "confirmed", confirm);
    put_findings(call, "items", type);
    if (!confirm || node_count(node_find(call->memo, "items")) == 0) {
        put_findings(call, "remaining", type);
        call_answer(call, nullptr, call->memo);
        return nullptr;
    }
    TRY(check_writable(app_of(call)));
    remove(app_of(call));
    call->conclude = conclude;
    return nullptr;
}

Error *call_prune(Call *call) {
    return list_or_remove(call, FINDING_HELD_PRUNE, app_confirm_prune, conclude_prune);
}

Error *call_adopt(Call *call) {
    return list_or_remove(call, FINDING_LEFTOVER, app_adopt, conclude_adopt);
}
