/* errand_write.c: the writes of an errand, and what follows from their answers. */
#include "agent/daemon/errand/answer.h"
#include "agent/daemon/errand/errand_state.h"
#include "agent/plan/marks.h"
#include "transform/tree/json.h"
#include "transform/tree/leaves.h"

static void send_status(Errand *errand);

static void handle_refusal(Errand *errand, KubeReply *reply) {
    KubeFault fault = reply->fault;
    bool is_refused = fault == KUBE_INVALID || fault == KUBE_IMMUTABLE;
    bool cannot_try = fault == KUBE_FORBIDDEN || fault == KUBE_NAMESPACE_MISSING ||
                      fault == KUBE_WEBHOOK_UNREACHABLE || fault == KUBE_NOT_FOUND;
    /* A repair that is invalid gets one more plan, which may find what collides with it. */
    bool may_collide = fault == KUBE_INVALID && !errand->order.target && !errand->was_refused;
    errand->was_refused |= may_collide;
    if (may_collide || fault == KUBE_STALE || fault == KUBE_FIELD_CONFLICT ||
        (is_refused && !errand->has_read))
        errand_read(errand);
    else if (fault == KUBE_IMMUTABLE && errand->live)
        errand_recreate(errand, TAKE(reply->error));
    else if (errand->order.mode == ERRAND_DIFF && cannot_try)
        errand_conclude(errand);
    else
        errand_fail(errand, reply);
}

/* For the writes around the apply, whose answer is just a newer reading. */
static void on_adjusted(void *context, KubeReply *reply) {
    Errand *errand = context;
    errand->call = nullptr;
    Node *object = answer_object(&errand->arena, reply, errand->id.name);
    if (object) {
        errand->live = object;
        errand->is_answer = false;
        errand->result.wrote = true;
        errand_take_next_step(errand);
    } else if (reply->fault == KUBE_STALE || reply->fault == KUBE_NOT_FOUND) {
        errand_read(errand);
    } else {
        errand_fail(errand, reply);
    }
}

void errand_send_adjustment(Errand *errand, const Node *document) {
    bool is_patch = node_is_list(document);
    KubeWrite write = {.manager = AUXILIARY_MANAGER,
                       .body = json_text(&errand->arena, document, 0)};
    errand_send(errand,
                is_patch ? kube_json_patch_request(&errand->arena, &errand->ref, &write)
                         : kube_apply_request(&errand->arena, &errand->ref, &write),
                on_adjusted);
}

static void on_applied(void *context, KubeReply *reply) {
    Errand *errand = context;
    errand->call = nullptr;
    Node *answer = answer_object(&errand->arena, reply, errand->id.name);
    if (!answer) {
        handle_refusal(errand, reply);
        return;
    }
    errand->created |= reply->status == 201;
    errand->result.existed |= !errand->created;
    errand->result.wrote = !errand_is_dry(errand);
    errand->live = answer;
    errand->is_answer = true;
    if (errand->order.mode == ERRAND_CHECK)
        errand_finish(errand, KUBE_OK, nullptr);
    else if (errand->status && !errand_is_dry(errand))
        send_status(errand);
    else
        errand_take_next_step(errand);
}

static void send_apply(Errand *errand, const Node *body, const char *subresource) {
    KubeWrite write = {
        .manager = errand->app->manager,
        .subresource = subresource,
        .body = json_text(&errand->arena, body, 0),
        .force = errand->live != nullptr,
        .dry_run = errand_is_dry(errand),
    };
    errand_send(errand, kube_apply_request(&errand->arena, &errand->ref, &write), on_applied);
}

static void send_status(Errand *errand) {
    Node *body = object_stub(&errand->arena, errand->live);
    Node *status = TAKE(errand->status);
    if (node_count(status) > 0)
        node_put(&errand->arena, body, "status", status);
    send_apply(errand, body, "status");
}

static const char *commit_to_stamp(const Errand *errand) {
    const App *app = errand->app;
    const char *stamped = NODE_TEXT(errand->live, "metadata", "annotations", app->stamp_key);
    if (errand->order.commit)
        return errand->order.commit;
    if (*stamped)
        return stamped;
    return app->record.revision ? app->record.revision : errand->order.claim->record.revision;
}

/* Takes a status that is a subresource out of the body. Returns whether the rest must be sent. */
static bool split_off_status(Errand *errand, Node *body) {
    Node *status = errand->ref.kind->has_status ? node_find(body, "status") : nullptr;
    node_remove(status);
    if (!errand->app->record.is_mapping || !errand->ref.kind->has_status)
        return true;
    size_t in_status = 0;
    VECTOR_EACH (const Change, change, &errand->plan.changes)
        in_status += leaf_path_within(change->path, "status");
    if (in_status > 0 || (status && errand->plan.changes.count == 0))
        errand->status = status ? status : node_new(&errand->arena, NODE_MAP, nullptr);
    return errand_is_dry(errand) || in_status == 0 || in_status < errand->plan.changes.count ||
           !errand->live;
}

void errand_send_body(Errand *errand) {
    Arena *arena = &errand->arena;
    Node *body = errand->has_read ? errand->wanted : node_clone(arena, errand->wanted);
    errand->wanted_is_edited |= errand->has_read;
    if (!split_off_status(errand, body)) {
        send_status(errand);
        return;
    }
    /* A mapping owns only the leaves that it sets. Its target is watched by name. */
    if (!errand->app->record.is_mapping)
        marks_add(arena, body, errand->app->stamp_key, commit_to_stamp(errand));
    /* Force is only safe against the state that was planned for. */
    node_put_string(arena, node_find(body, "metadata"), "resourceVersion",
                    node_text(NODE_GET(errand->live, "metadata", "resourceVersion")));
    send_apply(errand, body, nullptr);
}
