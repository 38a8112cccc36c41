#include "agent/daemon/neighbours.h"

#include "agent/daemon/pass.h"
#include "agent/daemon/renderer.h"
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
    Neighbours neighbours = {0};
    VECTOR_EACH (const App, other, &app->daemon->apps) {
        if (other == app || other->cluster != app->cluster || !other->config ||
            other->config->observe)
            continue;
        vector_push(NULL, &neighbours.apps, other);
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

Wait neighbours_wait(const Neighbours *neighbours, Arena *arena, const Claim *claim) {
    if (neighbours->lagging)
        return (Wait){
            arena_format(arena,
                         "it may be moving to the app %s, which has not rendered this revision",
                         neighbours->lagging->record.name),
            neighbours->lag_is_brief};
    VECTOR_EACH (const App, other, &neighbours->apps) {
        if (!app_wants(other, claim->key))
            continue;
        const Claim *theirs = map_get(&other->claims, claim->key);
        bool has_applied =
            theirs && theirs->record.standing == STANDING_ENFORCED && !theirs->in_pass;
        bool is_repairing = has_applied && app_is_active(other) && other->enforcing &&
                            (theirs->doubted || theirs->errand);
        if (!has_applied || is_repairing)
            return (Wait){arena_format(arena,
                                       "it is moving to the app %s, which has not applied it yet",
                                       other->record.name),
                          is_repairing || is_at_work(other)};
    }
    return (Wait){0};
}
