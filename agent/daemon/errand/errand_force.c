/* errand_force.c: re-creates an object whose immutable field has changed. That is a deletion,
 * so the rules of pruning decide. */
#include "agent/daemon/errand/errand_state.h"
#include "agent/plan/marks.h"
#include "agent/plan/prune.h"
#include "agent/system/log.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

static void refuse(Errand *errand, const char *reason) {
    Error *error = TAKE(errand->result.error);
    errand_finish(errand, KUBE_IMMUTABLE, error_hint(error, "%s", reason));
}

static void on_deleted(void *context, KubeReply *reply) {
    Errand *errand = context;
    errand->call = nullptr;
    if (reply->fault == KUBE_OK)
        log_info(errand->app->record.name, "re-creating %s: an immutable field has changed",
                 object_label(&errand->arena, &errand->id));
    if (reply->fault == KUBE_OK || reply->fault == KUBE_NOT_FOUND || reply->fault == KUBE_STALE)
        errand_read(errand);
    else
        errand_fail(errand, reply);
}

static void delete_for_replacement(Errand *errand) {
    errand->result.recreates = true;
    if (errand->order.mode != ERRAND_APPLY) {
        errand_finish(errand, KUBE_OK, nullptr);
        return;
    }
    KubeDelete guards = {
        .uid = errand->doomed.uid,
        .resource_version = NODE_TEXT(errand->live, "metadata", "resourceVersion"),
    };
    errand_send(errand, kube_delete_request(&errand->arena, &errand->ref, &guards), on_deleted);
}

static void on_replacement_tried(void *context, KubeReply *reply) {
    Errand *errand = context;
    errand->call = nullptr;
    /* Its name, address and share of a quota are free once the old object has gone. */
    const char *message = reply->error ? reply->error->message : nullptr;
    if (!message || reply->fault == KUBE_ALREADY_EXISTS ||
        text_contains(message, "already allocated") || text_contains(message, "exceeded quota"))
        delete_for_replacement(errand);
    else
        errand_fail(errand, reply);
}

static PruneDecision decide(Errand *errand, unsigned switches) {
    const Claim *claim = errand_claim(errand);
    ObjectRecord record = {
        .id = errand->id,
        .tenure = errand->tenure,
        /* The annotation speaks for this object, not for those that would go with it. */
        .flags = (switches & SWITCH_FORCE) && !errand->doomed.owns ? OBJECT_PRUNE_CONFIRMED : 0,
    };
    Viewpoint viewpoint = {errand->app->manager, claim_has_withdrawn,
                           claim ? claims_on_object(claim) : nullptr};
    PruneFacts facts = {
        .record = &record,
        .live = live_read(&errand->arena, errand->live, &viewpoint),
        .disabled = switches & SWITCH_PRUNE_DISABLED,
        .is_mapping = errand->app->record.is_mapping,
        .owns = errand->doomed.owns,
    };
    return plan_prune(&errand->arena, &facts);
}

static unsigned all_switches(const Errand *errand) {
    return switches_of(errand->wanted) | switches_of(errand->live);
}

static void on_fallout(void *context, Error *error) {
    Errand *errand = context;
    errand->fallout = nullptr;
    if (error) {
        errand_finish(errand, KUBE_SERVER_FAULT, error);
        return;
    }
    PruneDecision decision = decide(errand, all_switches(errand));
    if (decision.action != PRUNE_DELETE) {
        const char *reason =
            decision.action == PRUNE_FORGET ? "the app has never applied it" : decision.reason;
        refuse(errand, arena_format(&errand->arena, "`force` did not re-create it: %s.", reason));
        return;
    }
    /* The server finds an immutable field before it asks its webhooks and policies. */
    node_remove(NODE_GET(errand->wanted, "metadata", "resourceVersion"));
    KubeWrite write = {
        .manager = errand->app->manager,
        .body = json_text(&errand->arena, errand->wanted, 0),
        .dry_run = true,
    };
    errand_send(errand, kube_create_request(&errand->arena, &errand->ref, &write),
                on_replacement_tried);
}

void errand_recreate(Errand *errand, Error *refusal) {
    error_free(errand->result.error);
    errand->result.error = refusal;
    const App *app = errand->app;
    unsigned switches = all_switches(errand);
    if (!(app->config->force || (switches & SWITCH_FORCE)) || (switches & SWITCH_NO_FORCE)) {
        refuse(errand, "To delete and re-create it, annotate it with `syncd/force: enabled`.");
        return;
    }
    if (object_is_namespace(&errand->id) || object_is_crd(&errand->id)) {
        refuse(errand, "`force` never re-creates a Namespace or a CRD.");
        return;
    }
    errand->doomed =
        (FalloutSubject){.object = errand->ref, .uid = NODE_TEXT(errand->live, "metadata", "uid")};
    errand->doomed_list = (Vector){};
    vector_push(&errand->arena, &errand->doomed_list, &errand->doomed);
    errand->fallout =
        fallout_search(app->cluster->client, app->cluster->discovery, app->impersonate,
                       &errand->arena, &errand->doomed_list, nullptr, on_fallout, errand);
}
