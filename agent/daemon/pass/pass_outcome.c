/* pass_outcome.c: how a pass ends: in the history, or in a failure that may be retried. */
#include <sys/param.h>
#include <time.h>

#include "agent/daemon/pass/pass_state.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

/* How long a caller waits for a kind or webhook that is not served yet. */
#define SHORT_PATIENCE (2 * SECONDS)
#define LONG_PATIENCE (20 * SECONDS)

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
        .at = time(nullptr),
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
        pass_render(pass);
    daemon_review(pass->app->daemon);
}

static uint64_t retry_delay(Pass *pass, ErrorKind kind) {
    uint64_t longest = pass->app->config->retry_interval;
    if (pass->rendering && kind != ERROR_INVALID)
        return cluster_retry_delay(pass->failures);
    return backoff_delay(pass->failures, SECONDS, longest ? longest : MINUTES);
}

void pass_fail(Pass *pass, Error *error) {
    App *app = pass->app;
    ErrorKind kind = error->kind;
    const char *enforced = app->record.revision;
    if (pass->created + pass->changed > 0)
        error_hint(error, "The rest of revision %.7s was applied; nothing was pruned.",
                   pass->commit);
    else if (enforced && !text_equal(enforced, pass->commit))
        error_hint(error, "Nothing was applied; the cluster is still at revision %.7s.", enforced);
    pass_stop_work(pass);
    pass->stage = PASS_FAILED;
    pass_report_failure(pass, error);
    /* What the server found invalid stays so, until a commit or another app changes something. */
    if (kind != ERROR_INVALID || pass->fault == KUBE_ADMISSION_DENIED)
        timer_start(&pass->timer, retry_delay(pass, kind), retry, pass);
    else
        pass_drop_rendering(pass);
    pass->previous_fault = pass->fault;
    pass->failures++;
}

void pass_retry_soon(Pass *pass) {
    pass->stage = PASS_FAILED;
    pass->patient_until = monotonic_now() + SHORT_PATIENCE;
    timer_start(&pass->timer, 200 * MILLISECONDS, retry, pass);
}

void pass_nudge(Pass *pass) {
    if (pass && pass->stage == PASS_FAILED && pass->fault != KUBE_OK)
        retry(pass);
}

void pass_finish(Pass *pass) {
    App *app = pass->app;
    bool did_something = pass->created + pass->changed + app->deleted > 0;
    /* A row for each of hundreds of mappings, at every commit, would wear the disk. */
    if ((pass->moves_revision && !app->record.is_mapping) || did_something) {
        app->record.synced_at = time(nullptr);
        record_outcome(pass, app->record.pinned_revision ? "RolledBack" : "Synced", "");
    }
    if (did_something)
        log_info(app->record.name, "at revision %.7s: %zu created, %zu changed, %zu deleted",
                 pass->commit, pass->created, pass->changed, app->deleted);
    pass_stop(app);
}

void pass_set_patience(Pass *pass, const RolloutResult *result) {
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
