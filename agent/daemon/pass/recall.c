#include "agent/daemon/pass/recall.h"

#include <stdlib.h>

#include "agent/daemon/cluster.h"
#include "agent/daemon/prune/prune.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

struct Recall {
    App *app;
    char *commit;
    bool has_trailer;
    SourceLookup *lookup;
    void *job;
};

static Recall *queue(App *app, const char *commit) {
    VECTOR_EACH (Recall, recall, &app->recalls)
        if (text_equal(recall->commit, commit))
            return recall;
    Recall *recall = NEW(Recall);
    *recall = (Recall){.app = app, .commit = must_strdup(commit)};
    vector_push(nullptr, &app->recalls, recall);
    daemon_review(app->daemon);
    return recall;
}

void recall_secrets(App *app) {
    if (app->record.revision)
        queue(app, app->record.revision);
}

void recall_recovered(App *app) {
    AUTO_VECTOR Vector recovered = claims_in_standing(app, STANDING_RECOVERED);
    VECTOR_EACH (const Claim, claim, &recovered)
        queue(app, claim->record.revision);
}

void recall_trailer(App *app, const char *commit) {
    queue(app, commit)->has_trailer = true;
}

static void free_recall(Recall *recall) {
    App *app = recall->app;
    source_lookup_cancel(recall->lookup);
    if (recall->job)
        app->renderer->cancel(recall->job);
    vector_remove(&app->recalls, recall);
    free(recall->commit);
    free(recall);
    daemon_review(app->daemon);
}

/* An object that the stamped commit does not render is another agent's, or cannot be shown to be
 * this one's. */
static void settle_recovered(const Recall *recall, const Targets *targets) {
    App *app = recall->app;
    AUTO_VECTOR Vector recovered = claims_in_standing(app, STANDING_RECOVERED);
    VECTOR_EACH (Claim, claim, &recovered) {
        if (!text_equal(claim->record.revision, recall->commit) || app_wants(app, claim->key))
            continue;
        if (map_get(&targets->by_key, claim->key))
            prune_withdraw(claim, claim->record.flags);
        else
            claim_forget(claim);
    }
}

static void learn(const Recall *recall, const Targets *targets) {
    App *app = recall->app;
    VECTOR_EACH (const Target, target, &targets->list)
        target_lend_secrets(app, target);
    if (app->applied_for)
        settle_recovered(recall, targets);
    if (recall->has_trailer)
        prune_confirm_absent(app, targets);
}

static void give_up(Recall *recall, Error *error) {
    log_warning(recall->app->record.name, "cannot render the earlier revision %.7s: %s",
                recall->commit, error->message);
    /* After a passing fault, the next sync tries again. */
    if ((error->kind == ERROR_INVALID || error->kind == ERROR_NOT_FOUND) &&
        recall->app->applied_for)
        settle_recovered(recall, &(Targets){});
    error_free(error);
    free_recall(recall);
}

static void on_rendered(void *context, Error *error, Rendering *result) {
    Recall *recall = context;
    AUTO_RENDERING Rendering *rendering = result;
    recall->job = nullptr;
    Targets targets = {};
    if (!error && !rendering->unchanged)
        error = targets_resolve(&rendering->arena, recall->app, &rendering->manifests, &targets);
    if (error) {
        give_up(recall, error);
        return;
    }
    if (!rendering->unchanged)
        learn(recall, &targets);
    free_recall(recall);
}

static void on_found(void *context, Error *error, const char *commit) {
    Recall *recall = context;
    recall->lookup = nullptr;
    if (error)
        give_up(recall, error);
    else
        recall->job = recall->app->renderer->start(recall->app, &(RenderOrder){.commit = commit},
                                                   on_rendered, recall);
}

void recall_advance(App *app) {
    if (app->recalls.count == 0 || !cluster_is_ready(app->cluster))
        return;
    Recall *first = app->recalls.items[0];
    if (!first->lookup && !first->job)
        first->lookup = source_look_up(app->source, first->commit, on_found, first);
}

bool recall_is_busy(const App *app) {
    return app->recalls.count > 0;
}

void recall_stop(App *app) {
    while (app->recalls.count > 0)
        free_recall(app->recalls.items[0]);
    vector_clear(&app->recalls);
}
