/* errand.c: the steps of an errand. Each reply leads back to errand_take_next_step(). */
#include "agent/daemon/drift/holds.h"
#include "agent/daemon/errand/answer.h"
#include "agent/daemon/errand/drops.h"
#include "agent/daemon/errand/errand_state.h"
#include "agent/plan/marks.h"
#include "store/sheet.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    MOST_STEPS = 24,
    MOST_REWRITES = 3,
};
#define SCHEMA_LAG (300 * MILLISECONDS)

static const KubeKind crd_kind = {.api_version = "apiextensions.k8s.io/v1",
                                  .plural = "customresourcedefinitions"};
static const KubeKind autoscaler_kind = {
    .api_version = "autoscaling/v1", .plural = "horizontalpodautoscalers", .namespaced = true};

bool errand_is_dry(const Errand *errand) {
    return errand->order.mode != ERRAND_APPLY;
}

void errand_send(Errand *errand, KubeRequest request, KubeCallback *callback) {
    request.group = errand->app;
    request.impersonate = errand->app->impersonate;
    request.urgent = errand->order.urgent;
    request.sensitive = errand->has_secrets || errand->had_secrets;
    errand->steps++;
    errand->call = kube_send(errand->app->cluster->client, &request, callback, errand);
}

void errand_fail(Errand *errand, KubeReply *reply) {
    errand_finish(errand, reply->fault, TAKE(reply->error));
}

static void on_read(void *context, KubeReply *reply) {
    Errand *errand = context;
    errand->call = nullptr;
    errand->live = answer_object(&errand->arena, reply, errand->id.name);
    if (!errand->live && reply->fault != KUBE_NOT_FOUND && reply->fault != KUBE_NAMESPACE_MISSING) {
        errand_fail(errand, reply);
        return;
    }
    errand->has_read = true;
    errand->is_answer = false;
    errand->result.existed |= errand->live && !errand->created;
    errand_take_next_step(errand);
}

void errand_read(Errand *errand) {
    if (errand->steps >= MOST_STEPS)
        errand_finish(errand, KUBE_STALE,
                      error_new(ERROR_TRANSIENT, "it keeps changing, or is slow to be deleted"));
    else
        errand_send(errand, kube_get_request(&errand->arena, &errand->ref), on_read);
}

static void on_pause_ended(void *context) {
    errand_read(context);
}

void errand_read_later(Errand *errand, uint64_t delay) {
    timer_start(&errand->timer, delay, on_pause_ended, errand);
}

void errand_conclude(Errand *errand) {
    errand_gather_findings(errand);
    if (errand->order.mode == ERRAND_APPLY || errand->order.mode == ERRAND_OBSERVE)
        errand_record(errand);
    errand_finish(errand, KUBE_OK, nullptr);
}

static bool targets_object(const Node *autoscaler, const ObjectId *id) {
    const Node *target = NODE_GET(autoscaler, "spec", "scaleTargetRef");
    return text_equal(NODE_TEXT(target, "name"), id->name) &&
           text_equal(NODE_TEXT(target, "kind"), id->kind);
}

static void on_autoscalers(void *context, KubeReply *reply) {
    Errand *errand = context;
    errand->call = nullptr;
    Node *list = nullptr;
    if (reply->fault == KUBE_OK)
        reply->error = json_parse(&errand->arena, reply->body, reply->body_length, &list);
    if (reply->error && reply->fault != KUBE_FORBIDDEN && reply->fault != KUBE_KIND_NOT_SERVED) {
        errand_finish(errand, reply->fault, error_as(TAKE(reply->error), ERROR_TRANSIENT));
        return;
    }
    const Claim *claim = errand_claim(errand);
    bool had_one = list && claim && (claim->record.flags & OBJECT_AUTOSCALED);
    errand->autoscaler = had_one ? AUTOSCALER_GONE : AUTOSCALER_ABSENT;
    NODE_EACH (autoscaler, node_find(list, "items"))
        if (targets_object(autoscaler, &errand->id))
            errand->autoscaler = AUTOSCALER_PRESENT;
    errand_take_next_step(errand);
}

static void ask_for_autoscalers(Errand *errand) {
    char *path = kube_collection_path(&errand->arena, &autoscaler_kind, errand->id.namespace);
    errand_send(errand, (KubeRequest){.path = path}, on_autoscalers);
}

static const char *crd_name(Errand *errand) {
    return arena_format(&errand->arena, "%s.%s", errand->ref.kind->plural, errand->id.group);
}

static void on_crd(void *context, KubeReply *reply) {
    Errand *errand = context;
    errand->call = nullptr;
    errand->crd = answer_object(&errand->arena, reply, crd_name(errand));
    if (fault_is_general(reply->fault))
        errand_fail(errand, reply);
    else
        errand_take_next_step(errand);
}

static void on_schema_settled(void *context) {
    errand_send_body(context);
}

/* Returns whether the errand goes on. Dropped leaves are sent again only when their CRD has
 * changed, and then a few times, because the server takes a moment to use a new schema. */
static bool follow_up_drops(Errand *errand) {
    if (errand->plan.dropped.count == 0 || group_is_builtin(errand->id.group))
        return false;
    if (!errand->has_asked_for_crd) {
        errand->has_asked_for_crd = true;
        KubeRef crd = {.kind = &crd_kind, .name = crd_name(errand)};
        errand_send(errand, kube_get_request(&errand->arena, &crd), on_crd);
        return true;
    }
    if (errand_is_dry(errand) || errand->rewrites >= MOST_REWRITES)
        return false;
    uint64_t before = errand->order.claim->record.schema_mark;
    bool is_new_schema = before ? before != crd_mark(errand->crd)
                                : errand->order.target && errand->order.target->crd;
    Vector findings = {};
    if (!is_new_schema || drops_explain(&errand->arena, &errand->id, errand->wanted, errand->crd,
                                        &errand->plan.dropped, &findings))
        return false;
    errand->has_read = true;
    timer_start(&errand->timer, errand->rewrites++ * SCHEMA_LAG, on_schema_settled, errand);
    return true;
}

/* Returns whether a controller has just won a leaf. */
static bool count_takebacks(Errand *errand) {
    if (errand_is_dry(errand) || errand->has_counted_takebacks)
        return false;
    errand->has_counted_takebacks = true;
    bool has_won = false;
    const char *counted = nullptr;
    VECTOR_EACH (const Change, change, &errand->plan.changes) {
        if (!change->is_drift || !change->by_controller || change->field_path == counted)
            continue;
        counted = change->field_path;
        has_won |=
            holds_count_takeback(errand->order.claim, counted, change->manager, change->sent_hash);
    }
    return has_won;
}

/* A dry run shows which differences the server or a webhook would undo. */
static void drop_false_changes(Errand *errand) {
    Map accepted = sheet_unpack(&errand->arena, errand->plan.sheet);
    Vector real = {};
    VECTOR_EACH (const Change, change, &errand->result.changes) {
        const FieldRecord *record = map_get(&accepted, change->field_path);
        if (errand->created || !record || record->accepted != change->live_hash)
            vector_push(&errand->arena, &real, change);
    }
    errand->result.changes = real;
}

static bool may_dry_run(const Errand *errand) {
    const Target *target = errand->order.target;
    if (errand->order.mode == ERRAND_CHECK)
        return true;
    /* The server would judge it by a CRD that is about to change. */
    bool awaits_crd = target && target->crd && !target_is_recorded(errand->app, target->crd);
    return errand->order.mode == ERRAND_DIFF && !errand->app->config->observe && !awaits_crd &&
           errand->plan.changes.count > 0;
}

static void take_dry_step(Errand *errand) {
    if (errand->plan.body && may_dry_run(errand)) {
        if (errand->plan.prelude)
            node_remove(NODE_GET(errand->wanted, "spec", "strategy"));
        errand_send_body(errand);
    } else if (!follow_up_drops(errand)) {
        if (errand->is_answer)
            drop_false_changes(errand);
        errand_conclude(errand);
    }
}

static void take_writing_step(Errand *errand) {
    const ObjectPlan *plan = &errand->plan;
    if (plan->handover || plan->prelude) {
        errand_send_adjustment(errand, plan->handover ? plan->handover : plan->prelude);
        return;
    }
    if (plan->body) {
        errand_send_body(errand);
        return;
    }
    errand->sheet = plan->sheet;
    if (plan->cleanup)
        errand_send_adjustment(errand, plan->cleanup);
    else if (!follow_up_drops(errand))
        errand_conclude(errand);
}

static Error *plan_afresh(Errand *errand) {
    if (errand->steps >= MOST_STEPS)
        return error_new(ERROR_TRANSIENT, "it does not settle: something keeps changing it");
    if (errand->wanted_is_edited)
        TRY(errand_parse(errand));
    errand->wanted_is_edited = true;
    errand_plan(errand);
    return nullptr;
}

void errand_take_next_step(Errand *errand) {
    Error *error = plan_afresh(errand);
    if (!error && !errand->plan.ask_autoscaler && count_takebacks(errand))
        error = plan_afresh(errand);
    if (error) {
        errand_finish(errand, KUBE_STALE, error);
        return;
    }
    if (errand->plan.ask_autoscaler) {
        ask_for_autoscalers(errand);
        return;
    }
    errand->tenure = errand->plan.tenure;
    if (!errand->is_answer && !errand->result.wrote) {
        errand->result.changes = errand->plan.changes;
        errand->result.creates = !errand->live && errand->plan.body;
    }
    if (errand_is_terminating(errand) && errand->result.recreates)
        errand_read_later(errand, backoff_delay(errand->steps, 10 * MILLISECONDS, SECONDS));
    else if (errand_is_terminating(errand))
        errand_conclude(errand);
    else if (errand_is_dry(errand))
        take_dry_step(errand);
    else
        take_writing_step(errand);
}

void errand_begin(Errand *errand) {
    Error *error = errand_load(errand);
    if (!error)
        error = errand_parse(errand);
    const Target *target = errand->order.target;
    if (error) {
        errand_finish(errand, errand->ref.kind ? KUBE_SERVER_FAULT : KUBE_KIND_NOT_SERVED, error);
    } else if (errand_may_write_unread(errand)) {
        errand_send_body(errand);
    } else if (target && !target->is_served && errand_is_dry(errand) &&
               errand->order.mode != ERRAND_CHECK) {
        errand_take_next_step(errand);
    } else {
        errand_read(errand);
    }
}
