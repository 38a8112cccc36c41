#include "agent/daemon/prune/neighbours.h"

#include "agent/daemon/drift/drift.h"
#include "agent/daemon/expand/renderer.h"
#include "agent/daemon/pass/pass.h"
#include "transform/base/text.h"

static bool is_at_work(const App *app) {
    return app_pass_is_due(app) || (pass_is_before_prune(app->pass) && pass_is_busy(app->pass));
}

static bool has_rendered(const App *app) {
    /* An expanding app's children, which may be new, exist only once it has been applied. */
    bool expands = renderer_has_documents(app) && app_is_active(app);
    const char *reached = expands ? app->applied_for : app->rendered_for;
    return reached && text_equal(reached, source_commit(app->source));
}

Neighbours neighbours_of(const App *app) {
    Neighbours neighbours = {};
    VECTOR_EACH (const App, other, &app->daemon->apps) {
        if (other == app || other->cluster != app->cluster || !other->config ||
            other->config->observe)
            continue;
        vector_push(nullptr, &neighbours.apps, other);
        /* A renamed app's source may have been renamed with it. */
        bool must_render = !other->record.is_mapping && !app->record.is_mapping &&
                           (app->retired || other->source == app->source);
        /* So may a renamed mapping's target. */
        must_render |= app->record.is_mapping && other->record.is_mapping &&
                       !other->record.revision && is_at_work(other);
        if (!must_render || has_rendered(other) || (neighbours.lagging && !neighbours.lag_is_brief))
            continue;
        neighbours.lagging = other;
        neighbours.lag_is_brief = is_at_work(other);
    }
    return neighbours;
}

void neighbours_clear(Neighbours *neighbours) {
    vector_clear(&neighbours->apps);
}

static Wait wait_for_receiver(const App *receiver, Arena *arena, const Claim *claim) {
    const Claim *theirs = map_get(&receiver->claims, claim->key);
    bool is_active = app_is_active(receiver);
    /* A rollback would give the object up again, and by then nobody would have it. */
    bool may_roll_back = is_active && receiver->config->rollback && !receiver->ready_for;
    bool has_applied = theirs && theirs->record.standing == STANDING_ENFORCED && !theirs->in_pass &&
                       !may_roll_back;
    if (has_applied && !theirs->errand && !(theirs->doubted && drift_is_busy(receiver)))
        return (Wait){};
    return (Wait){
        .reason = arena_format(arena, "it is moving to the app %s, which has not applied it yet",
                               receiver->record.name),
        .is_brief = has_applied || is_at_work(receiver),
        .is_binding = true,
    };
}

Wait neighbours_wait(const Neighbours *neighbours, Arena *arena, const Claim *claim) {
    VECTOR_EACH (const App, other, &neighbours->apps) {
        Wait wait =
            app_wants(other, claim->key) ? wait_for_receiver(other, arena, claim) : (Wait){};
        if (wait.reason)
            return wait;
    }
    if (!neighbours->lagging)
        return (Wait){};
    return (Wait){
        .reason = arena_format(
            arena, "it may be moving to the app %s, which has not rendered this revision",
            neighbours->lagging->record.name),
        .is_brief = neighbours->lag_is_brief,
    };
}
