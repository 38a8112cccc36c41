/* prune.c: takes the chosen objects through the phases of a run. */
#include <stdlib.h>

#include "agent/daemon/prune/pruner.h"
#include "agent/plan/marks.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

enum {
    MOST_IN_FLIGHT = 64
};

enum {
    PHASE_ROLLOUTS,   /* Have the workloads that used a replaced ConfigMap or Secret moved on? */
    PHASE_FALLOUT,    /* What would go with each object? */
    PHASE_CONTENTS,   /* All but ... */
    PHASE_CONTAINERS, /* ... Namespaces and CRDs. */
    PHASE_END,
};

static void run_phase(void *context);

static void free_pruner(Pruner *pruner) {
    if (!pruner)
        return;
    VECTOR_EACH (Candidate, candidate, &pruner->queue) {
        kube_cancel(candidate->call);
        arena_free(&candidate->arena);
    }
    fallout_cancel(pruner->fallout);
    timer_stop(&pruner->timer);
    error_free(pruner->error);
    error_free(pruner->late_error);
    arena_free(&pruner->arena);
    free(pruner);
}

void prune_forecast_cancel(Pruner *pruner) {
    free_pruner(pruner);
}

void prune_stop(App *app) {
    app->prune_wanted |= app->pruner != nullptr;
    free_pruner(TAKE(app->pruner));
    timer_stop(&app->prune_timer);
}

static void deliver_forecast(Pruner *pruner) {
    Vector forecasts = {};
    VECTOR_EACH (const Candidate, candidate, &pruner->candidates) {
        PruneForecast *forecast = ARENA_NEW(&pruner->arena, PruneForecast);
        *forecast =
            (PruneForecast){map_get(&pruner->app->claims, candidate->key), candidate->decision};
        if (forecast->decision.action == PRUNE_PROTECT)
            forecast->decision.action = PRUNE_HOLD;
        if (forecast->claim && !pruner->error)
            vector_push(&pruner->arena, &forecasts, forecast);
    }
    pruner->forecast(pruner->context, TAKE(pruner->error), &forecasts);
    free_pruner(pruner);
}

static void on_retry_due(void *context) {
    App *app = context;
    app->prune_wanted = true;
    daemon_review(app->daemon);
}

static void finish(Pruner *pruner) {
    if (pruner->forecast) {
        deliver_forecast(pruner);
        return;
    }
    App *app = pruner->app;
    Error *error = pruner->error ? TAKE(pruner->error) : TAKE(pruner->late_error);
    if (error && !app->prune_error)
        log_error(app->record.name, "%s", error->message);
    if (error)
        timer_start(&app->prune_timer, cluster_retry_delay(app->prune_failures++), on_retry_due,
                    app);
    else
        app->prune_failures = 0;
    if (error && app->prune_error) {
        error_free(error);
    } else {
        error_free(app->prune_error);
        app->prune_error = error;
    }
    free_pruner(TAKE(app->pruner));
    daemon_review(app->daemon);
}

static void begin_queued(Pruner *pruner) {
    while (pruner->in_flight < MOST_IN_FLIGHT && pruner->next < pruner->queue.count) {
        Candidate *candidate = pruner->queue.items[pruner->next++];
        pruner->in_flight++;
        if (pruner->phase == PHASE_ROLLOUTS)
            candidate_check_rollout(candidate);
        else
            candidate_begin(candidate);
    }
    if (pruner->in_flight == 0) {
        pruner->phase++;
        timer_start(&pruner->timer, 0, run_phase, pruner);
    }
}

void pruner_candidate_done(Candidate *candidate, Error *error) {
    Pruner *pruner = candidate->pruner;
    arena_free(&candidate->arena);
    candidate->live = nullptr;
    if (pruner->error)
        error_free(error);
    else
        pruner->error = error;
    pruner->in_flight--;
    begin_queued(pruner);
}

Candidate *candidate_new(Pruner *pruner, const Claim *claim) {
    Arena *arena = &pruner->arena;
    KubeRef ref = claim_ref(claim);
    ref.namespace = arena_strdup(arena, ref.namespace);
    ref.name = arena_strdup(arena, ref.name);
    Candidate *candidate = ARENA_NEW(arena, Candidate);
    *candidate = (Candidate){
        .pruner = pruner,
        .key = arena_strdup(arena, claim->key),
        .subject = {.object = ref,
                    .uid = arena_strdup(arena, claim->record.uid ? claim->record.uid : "")},
    };
    return candidate;
}

typedef struct {
    const Claim *used;
    Arena *arena;
    Vector workloads; /* Claim */
} UserSearch;

static void note_former_user(void *context, const char *app_name, const ObjectRecord *record) {
    UserSearch *search = context;
    const App *app = search->used->app;
    const Claim *workload = map_get(&app->claims, object_key(search->arena, &record->id));
    if (workload && text_equal(app_name, app->record.name) && claim_ref(workload).kind &&
        workload->record.standing == STANDING_ENFORCED &&
        text_equal(record->id.namespace, search->used->record.id.namespace))
        vector_push(search->arena, &search->workloads, workload);
}

static Vector former_users(Pruner *pruner, const Candidate *candidate) {
    UserSearch search = {map_get(&pruner->app->claims, candidate->key), &pruner->arena, {}};
    const ObjectId *id = search.used ? &search.used->record.id : nullptr;
    if (id && !pruner->forecast && (object_is(id, "", "ConfigMap") || object_is(id, "", "Secret")))
        store_each_former_user(pruner->app->daemon->store, id->name, note_former_user, &search);
    return search.workloads;
}

static void queue_workloads(Pruner *pruner) {
    Map queued = {};
    VECTOR_EACH (const Candidate, candidate, &pruner->candidates) {
        Vector workloads = former_users(pruner, candidate);
        VECTOR_EACH (const Claim, workload, &workloads) {
            if (!map_get(&queued, workload->key))
                vector_push(&pruner->arena, &pruner->queue, candidate_new(pruner, workload));
            map_put(&pruner->arena, &queued, workload->key, workload);
        }
    }
}

static void drop_those_in_use(Pruner *pruner) {
    Vector free_to_go = {};
    VECTOR_EACH (Candidate, candidate, &pruner->candidates) {
        bool is_in_use = false;
        Vector workloads = former_users(pruner, candidate);
        VECTOR_EACH (const Claim, workload, &workloads)
            is_in_use |= workload->awaited;
        if (is_in_use)
            claim_set_finding(map_get(&pruner->app->claims, candidate->key), FINDING_HELD_PRUNE,
                              nullptr);
        else
            vector_push(&pruner->arena, &free_to_go, candidate);
    }
    pruner->candidates = free_to_go;
}

static const char *protection_of(void *context, const KubeKind *kind, const Node *object) {
    Pruner *pruner = context;
    const App *app = pruner->app;
    const Node *metadata = node_find(object, "metadata");
    if (switches_of(object) & SWITCH_PRUNE_DISABLED)
        return "which has pruning disabled";
    NODE_EACH (entry, node_find(metadata, "managedFields")) {
        const char *manager = NODE_TEXT(entry, "manager");
        if (text_starts_with(manager, MANAGER_PREFIX) && !text_equal(manager, app->manager))
            return arena_format(&pruner->arena, "which belongs to %s", manager);
    }
    ObjectId id = {kind->group, kind->kind, NODE_TEXT(metadata, "namespace"),
                   NODE_TEXT(metadata, "name")};
    AUTO_ARENA Arena arena = {};
    const char *key = object_key(&arena, &id);
    const Claim *claim = map_get(&app->claims, key);
    if (claim && claim->record.standing == STANDING_ABANDONED)
        return "which has pruning disabled";
    bool stays = pruner->forecast ? claim && !map_get(&pruner->leaving, key)
                                  : claim && claim->record.standing == STANDING_ENFORCED;
    return stays ? "which is still in git" : nullptr;
}

static void on_fallout(void *context, Error *error) {
    Pruner *pruner = context;
    pruner->fallout = nullptr;
    pruner->error = error_wrap(error, "cannot tell what pruning would delete");
    pruner->phase++;
    run_phase(pruner);
}

static void search_fallout(Pruner *pruner) {
    const Cluster *cluster = pruner->app->cluster;
    Vector *subjects = ARENA_NEW(&pruner->arena, Vector);
    VECTOR_EACH (Candidate, candidate, &pruner->candidates)
        vector_push(&pruner->arena, subjects, &candidate->subject);
    pruner->fallout = fallout_search(cluster->client, cluster->discovery, pruner->app->impersonate,
                                     &pruner->arena, subjects, protection_of, on_fallout, pruner);
}

static void queue_objects(Pruner *pruner, bool containers) {
    VECTOR_EACH (Candidate, candidate, &pruner->candidates) {
        const KubeKind *kind = candidate->subject.object.kind;
        if ((object_stage(&(ObjectId){.group = kind->group, .kind = kind->kind}) == 0) ==
            containers)
            vector_push(&pruner->arena, &pruner->queue, candidate);
    }
}

static void run_phase(void *context) {
    Pruner *pruner = context;
    pruner->queue = (Vector){};
    pruner->next = 0;
    if (pruner->phase == PHASE_FALLOUT)
        drop_those_in_use(pruner);
    if (pruner->phase == PHASE_END || pruner->error || pruner->candidates.count == 0) {
        finish(pruner);
        return;
    }
    if (pruner->phase == PHASE_FALLOUT) {
        search_fallout(pruner);
        return;
    }
    if (pruner->phase == PHASE_ROLLOUTS)
        queue_workloads(pruner);
    else
        queue_objects(pruner, pruner->phase == PHASE_CONTAINERS);
    begin_queued(pruner);
}

Pruner *pruner_new(App *app) {
    Pruner *pruner = NEW(Pruner);
    pruner->app = app;
    timer_start(&pruner->timer, 0, run_phase, pruner);
    return pruner;
}
