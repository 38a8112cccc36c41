/* prune_choose.c: chooses the stale objects that a run looks at. */
#include "agent/daemon/pass/pass.h"
#include "agent/daemon/prune/neighbours.h"
#include "agent/daemon/prune/pruner.h"

Pruner *prune_forecast(App *app, const Targets *targets, PruneForecastCallback *callback,
                       void *context) {
    Pruner *pruner = pruner_new(app);
    pruner->forecast = callback;
    pruner->context = context;
    size_t before = 0;
    size_t leaving = 0;
    MAP_EACH (slot, &app->claims) {
        const Claim *claim = slot->value;
        Standing standing = claim->record.standing;
        before += standing == STANDING_ENFORCED;
        if (map_get(&targets->by_key, claim->key) || standing == STANDING_ABANDONED ||
            standing == STANDING_RECOVERED || !claim_ref(claim).kind)
            continue;
        leaving += standing == STANDING_ENFORCED;
        Candidate *candidate = candidate_new(pruner, claim);
        vector_push(&pruner->arena, &pruner->candidates, candidate);
        map_put(&pruner->arena, &pruner->leaving, candidate->key, candidate);
    }
    pruner->forecast_flags = plan_stale_flags(leaving, before, targets->list.count);
    return pruner;
}

/* Whether the claim may be looked at now. Otherwise it is left, or held with the reason. */
static bool is_due(Claim *claim, const Neighbours *neighbours) {
    App *app = claim->app;
    bool is_confirmed = claim->record.flags & OBJECT_PRUNE_CONFIRMED;
    claim->awaits_neighbour = false;
    if (claim->judged || app_wants(app, claim->key))
        return false;
    if (claim->blocks)
        return true;
    bool is_ready = app->retired || (app->ready_for && !pass_is_before_prune(app->pass));
    if (!is_ready && (!is_confirmed || pass_is_busy(app->pass)))
        return false;
    AUTO_ARENA Arena arena = {};
    Wait wait = neighbours_wait(neighbours, &arena, claim);
    bool is_overruled = (claim->record.flags & OBJECT_PRUNE_INSISTED) && !wait.is_binding;
    claim->awaits_neighbour = wait.reason && (wait.is_brief || !is_overruled);
    app->prune_waits |= claim->awaits_neighbour;
    app->prune_waits_briefly |= wait.is_brief;
    if (claim->awaits_neighbour && !wait.is_brief)
        claim_hold_prune(claim, wait.reason, !wait.is_binding);
    return !claim->awaits_neighbour;
}

/* With its kind gone, so is the object; but an API that does not answer may still have it. */
static void settle_unserved(Pruner *pruner, Claim *claim) {
    const ObjectId *id = &claim->record.id;
    Cluster *cluster = claim->app->cluster;
    if (!kube_discovery_is_partial(cluster->discovery, id->group)) {
        claim_forget(claim);
    } else if (!pruner->late_error) {
        pruner->late_error =
            error_new(ERROR_TRANSIENT, "cannot prune %s %s: the API of %s is not answering",
                      id->kind, id->name, id->group);
        cluster_refresh(cluster);
    }
}

void prune_advance(App *app) {
    if (app->pruner || !(app->prune_wanted || app->prune_waits) || !app_is_active(app) ||
        !cluster_is_ready(app->cluster) || app->cluster->error)
        return;
    bool was_wanted = app->prune_wanted;
    app->prune_wanted = app->prune_waits = app->prune_waits_briefly = false;
    AUTO_VECTOR Vector stale = claims_in_standing(app, STANDING_STALE);
    AUTO_VECTOR Vector due = {};
    Neighbours neighbours = stale.count > 0 ? neighbours_of(app) : (Neighbours){};
    VECTOR_EACH (Claim, claim, &stale)
        if ((was_wanted || claim->awaits_neighbour) && is_due(claim, &neighbours))
            vector_push(nullptr, &due, claim);
    neighbours_clear(&neighbours);
    if (due.count == 0) {
        if (was_wanted)
            error_clear(&app->prune_error);
        return;
    }
    /* What is stale must be on disk before it is deleted, or a restart would make it again. */
    store_save_app(app->daemon->store, &app->record);
    if (!daemon_commit(app->daemon))
        return;
    app->pruner = pruner_new(app);
    VECTOR_EACH (Claim, claim, &due) {
        if (claim_ref(claim).kind)
            vector_push(&app->pruner->arena, &app->pruner->candidates,
                        candidate_new(app->pruner, claim));
        else
            settle_unserved(app->pruner, claim);
    }
    app_report_progress(app, "pruning %zu object%s", due.count, due.count == 1 ? "" : "s");
}

bool prune_is_busy(const App *app) {
    if (app->pruner)
        return true;
    return (app->prune_wanted || app->prune_waits_briefly) && app_is_active(app) &&
           !app->cluster->error;
}
