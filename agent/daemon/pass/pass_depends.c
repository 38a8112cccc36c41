/* pass_depends.c: dependsOn, and whether a pass that waits is worth waiting for. */
#include "agent/daemon/pass/pass_state.h"
#include "transform/base/text.h"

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
        return nullptr;
    VECTOR_EACH (const App, child, &app->daemon->apps) {
        bool counts =
            child->config && !child->record.is_mapping && text_equal(child->config->parent, name);
        const char *awaited = counts ? awaited_in(app, child->record.name) : nullptr;
        if (awaited)
            return awaited;
    }
    return nullptr;
}

bool pass_dependencies_are_ready(Pass *pass) {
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
