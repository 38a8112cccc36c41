#include "agent/daemon/diff/comparison.h"

#include <stdlib.h>

#include "agent/daemon/cluster.h"
#include "agent/daemon/errand/answer.h"
#include "agent/daemon/errand/errand.h"
#include "agent/daemon/prune/prune.h"
#include "transform/base/text.h"

typedef struct {
    Comparison *comparison;
    const Target *target;
    Errand *errand;
    Node *object; /* nullptr if it does not differ. */
    Node *findings;
} Look;

struct Comparison {
    App *app;
    const char *commit;
    Arena *arena;
    Node *entry;
    void *render_job;
    Rendering *rendering;
    Targets targets;
    KubeRefresh *refresh;
    bool has_refreshed;
    bool has_begun;
    Vector looks;
    size_t in_flight;
    Pruner *forecast;
    Vector removals; /* Node */
    Error *error;
};

void comparison_free(Comparison *comparison) {
    if (!comparison)
        return;
    if (comparison->render_job)
        comparison->app->renderer->cancel(comparison->render_job);
    kube_refresh_cancel(comparison->refresh);
    VECTOR_EACH (Look, look, &comparison->looks)
        errand_cancel(look->errand);
    prune_forecast_cancel(comparison->forecast);
    rendering_free(&comparison->rendering);
    error_free(comparison->error);
    free(comparison);
}

/* Takes over `error`, which may be nullptr. The first one stands. */
static void note_outcome(Comparison *comparison, Error *error) {
    if (comparison->error)
        error_free(error);
    else
        comparison->error = error;
    daemon_review(comparison->app->daemon);
}

static void put_origin(Arena *arena, Node *item, const char *file, uint32_t line) {
    if (text_is_empty(file))
        return;
    node_put_string(arena, item, "file", file);
    node_put_int(arena, item, "line", line);
}

static Node *object_entry(Arena *arena, const ObjectId *id, const char *action) {
    Node *object = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, object, "object", object_label(arena, id));
    node_put_string(arena, object, "action", action);
    node_put_list(arena, object, "leaves");
    return object;
}

static void append_change(Arena *arena, Node *leaves, const Change *change) {
    static const char *const names[] = {
        [CHANGE_ADD] = "add", [CHANGE_SET] = "change", [CHANGE_REMOVE] = "remove"};
    Node *leaf = node_append_map(arena, leaves);
    node_put_string(arena, leaf, "path", change->path);
    node_put_string(arena, leaf, "change", names[change->kind]);
    node_put_string(arena, leaf, "live", change->live);
    node_put_string(arena, leaf, "wanted", change->wanted);
    put_origin(arena, leaf, change->origin.file, change->origin.line);
    node_put_string(arena, leaf, "step", change->origin.step);
}

static void on_looked(void *context, ErrandResult *result) {
    Look *look = context;
    Comparison *comparison = look->comparison;
    Arena *arena = comparison->arena;
    look->errand = nullptr;
    if (--comparison->in_flight == 0 || result->error)
        note_outcome(comparison, TAKE(result->error));
    look->findings = node_new(arena, NODE_LIST, nullptr);
    VECTOR_EACH (const Finding, finding, &result->findings)
        finding_append_to(arena, look->findings, finding);
    if (result->changes.count == 0 && !result->creates)
        return;
    const Target *target = look->target;
    look->object = object_entry(arena, &target->id, result->creates ? "create" : "update");
    put_origin(arena, look->object, target->manifest->file, target->manifest->line);
    if (result->recreates)
        node_put_string(arena, look->object, "reason", "`force` deletes it and makes it again");
    VECTOR_EACH (const Change, change, &result->changes)
        append_change(arena, node_find(look->object, "leaves"), change);
}

static void on_forecast(void *context, Error *error, const Vector *forecasts) {
    static const char *const actions[] = {[PRUNE_HOLD] = "hold",
                                          [PRUNE_RELEASE] = "release",
                                          [PRUNE_DELETE] = "delete",
                                          [PRUNE_FORGET] = nullptr,
                                          [PRUNE_ABANDON] = nullptr};
    Comparison *comparison = context;
    Arena *arena = comparison->arena;
    comparison->forecast = nullptr;
    VECTOR_EACH (const PruneForecast, forecast, forecasts) {
        const char *action = actions[forecast->decision.action];
        if (!action)
            continue;
        Node *object = object_entry(arena, &forecast->claim->record.id, action);
        if (!text_is_empty(forecast->decision.reason))
            node_put_string(arena, object, "reason", forecast->decision.reason);
        vector_push(arena, &comparison->removals, object);
    }
    note_outcome(comparison, error);
}

static bool is_known_equal(const App *app, const Target *target) {
    const Claim *claim = target_claim(app, target);
    return target_is_recorded(app, target) && claim->verified && !claim->doubted &&
           !claim->errand && !claim->awaits_retry &&
           !(claim->finding_types & FINDINGS_OUT_OF_SYNC) &&
           !(target->crd && !target_is_recorded(app, target->crd));
}

static void look_at_targets(Comparison *comparison) {
    App *app = comparison->app;
    VECTOR_EACH (const Target, target, &comparison->targets.list) {
        if (is_known_equal(app, target))
            continue;
        Look *look = ARENA_NEW(comparison->arena, Look);
        *look = (Look){.comparison = comparison, .target = target};
        ErrandOrder order = {.mode = ERRAND_DIFF, .target = target, .commit = comparison->commit};
        look->errand = errand_start(app, &order, on_looked, look);
        vector_push(comparison->arena, &comparison->looks, look);
        comparison->in_flight++;
    }
    comparison->forecast = prune_forecast(app, &comparison->targets, on_forecast, comparison);
}

static void on_refreshed(void *context, Error *error) {
    Comparison *comparison = context;
    comparison->refresh = nullptr;
    note_outcome(comparison, error);
}

/* A few lists tell which objects still equal the ledger, which spares a request for each. */
static bool lists_are_in(const App *app) {
    MAP_EACH (slot, &app->claims) {
        const Claim *claim = slot->value;
        if (claim->record.standing == STANDING_ENFORCED && !claim->verified && !claim->doubted &&
            !claim->in_pass)
            return app->daemon->standby;
    }
    return true;
}

static void begin_looking(Comparison *comparison) {
    App *app = comparison->app;
    Rendering *rendering = comparison->rendering;
    if (cluster_is_down(app->cluster))
        note_outcome(comparison, error_copy(app->cluster->error));
    if (comparison->error || !cluster_is_ready(app->cluster) || !lists_are_in(app))
        return;
    Error *error =
        targets_resolve(&rendering->arena, app, &rendering->manifests, &comparison->targets);
    if (!error && !comparison->has_refreshed && targets_have_unknown_kind(&comparison->targets)) {
        comparison->has_refreshed = true;
        comparison->refresh =
            kube_discovery_refresh(app->cluster->discovery, on_refreshed, comparison);
        return;
    }
    comparison->has_begun = true;
    comparison->error = error;
    if (!error && !rendering->unchanged)
        look_at_targets(comparison);
}

static void fill_in_entry(const Comparison *comparison) {
    Arena *arena = comparison->arena;
    Node *objects = node_find(comparison->entry, "objects");
    VECTOR_EACH (const Look, look, &comparison->looks) {
        if (look->object)
            node_append(arena, objects, look->object);
        NODE_EACH (finding, look->findings)
            node_append(arena, node_find(comparison->entry, "findings"),
                        node_clone(arena, finding));
    }
    VECTOR_EACH (Node, object, &comparison->removals)
        node_append(arena, objects, object);
    if (comparison->error)
        node_put_string(arena, comparison->entry, "error", comparison->error->message);
}

bool comparison_advance(Comparison *comparison) {
    if (comparison->rendering && !comparison->refresh && !comparison->has_begun)
        begin_looking(comparison);
    bool has_ended = comparison->has_begun ? comparison->in_flight == 0 && !comparison->forecast
                                           : comparison->error != nullptr;
    if (has_ended)
        fill_in_entry(comparison);
    return has_ended;
}

const Vector *comparison_documents(const Comparison *comparison) {
    const Rendering *rendering = comparison->rendering;
    return rendering && !rendering->unchanged ? &rendering->documents : nullptr;
}

static void on_rendered(void *context, Error *error, Rendering *rendering) {
    Comparison *comparison = context;
    comparison->render_job = nullptr;
    comparison->rendering = rendering;
    note_outcome(comparison, error);
}

Comparison *comparison_start(App *app, const RenderOrder *order, Arena *arena, Node *entry) {
    Comparison *comparison = NEW(Comparison);
    *comparison = (Comparison){.app = app, .commit = order->commit, .arena = arena, .entry = entry};
    cluster_try_again(app->cluster);
    cluster_is_ready(app->cluster);
    comparison->render_job = app->renderer->start(app, order, on_rendered, comparison);
    return comparison;
}
