/* prune_object.c: the requests that delete or release one stale object. */
#include "agent/daemon/drift/drift.h"
#include "agent/daemon/errand/answer.h"
#include "agent/daemon/expand/mappings.h"
#include "agent/daemon/prune/pruner.h"
#include "agent/kube/request.h"
#include "agent/plan/health.h"
#include "agent/plan/marks.h"
#include "agent/system/log.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    MOST_TRIES = 8
};

static Claim *claim_of(const Candidate *candidate) {
    return map_get(&candidate->pruner->app->claims, candidate->key);
}

static void send(Candidate *candidate, KubeRequest request, KubeCallback *callback) {
    App *app = candidate->pruner->app;
    const Claim *claim = claim_of(candidate);
    request.group = app;
    request.impersonate = app->impersonate;
    request.sensitive = claim && (claim->record.flags & OBJECT_HAS_SECRETS);
    candidate->call = kube_send(app->cluster->client, &request, callback, candidate);
}

static const char *label_of(Candidate *candidate, const Claim *claim) {
    return object_label(&candidate->arena, &claim->record.id);
}

static void fail(Candidate *candidate, KubeReply *reply) {
    const KubeRef *ref = &candidate->subject.object;
    if (reply->fault == KUBE_KIND_NOT_SERVED)
        cluster_refresh(candidate->pruner->app->cluster);
    pruner_candidate_done(candidate, error_wrap(TAKE(reply->error), "cannot prune %s %s",
                                                ref->kind->kind, ref->name));
}

void claim_hold_prune(Claim *claim, const char *reason, bool can_be_confirmed) {
    const char *app = claim->app->record.name;
    AUTO_FREE char *message =
        can_be_confirmed
            ? must_format("not removed, because %s; to go ahead, run `syncctl prune %s --confirm`",
                          reason, app)
            : must_format("not removed, because %s", reason);
    claim_set_finding(claim, FINDING_HELD_PRUNE, message);
}

static void hold(Candidate *candidate, const char *reason, bool can_be_confirmed) {
    Claim *claim = claim_of(candidate);
    claim_hold_prune(claim, reason, can_be_confirmed);
    claim->judged = true;
    claim->record.fingerprint = claim_fingerprint(claim, candidate->live);
    claim->app->cluster->watches_outdated = true;
    pruner_candidate_done(candidate, nullptr);
}

static void forget(Candidate *candidate) {
    Claim *claim = claim_of(candidate);
    App *app = claim->app;
    store_delete_former_uses(app->daemon->store, app->record.name, &claim->record.id);
    app->cluster->watches_outdated = true;
    if (TEXT_IS_ONE_OF(claim->record.id.group, "autoscaling", "keda.sh"))
        drift_doubt_autoscaled(app->cluster, claim->record.id.namespace);
    claim_forget(claim);
    pruner_candidate_done(candidate, nullptr);
}

static void abandon(Candidate *candidate) {
    Claim *claim = claim_of(candidate);
    log_info(claim->app->record.name, "leaving %s: %s", label_of(candidate, claim),
             candidate->decision.reason);
    claim->record.standing = STANDING_ABANDONED;
    claim_save(claim);
    claim_set_finding(claim, FINDING_HELD_PRUNE, nullptr);
    pruner_candidate_done(candidate, nullptr);
}

static void on_removed(void *context, KubeReply *reply) {
    Candidate *candidate = context;
    candidate->call = nullptr;
    Claim *claim = claim_of(candidate);
    bool deletes = candidate->decision.action == PRUNE_DELETE;
    /* A deletion is answered with a Status, or with the object if it lingers. */
    if (!deletes || !text_contains(reply->body, "\"Status\""))
        answer_object(&candidate->arena, reply, candidate->subject.object.name);
    if (reply->fault == KUBE_OK) {
        claim->app->deleted += deletes;
        log_info(claim->app->record.name, "%s %s%s%s", deletes ? "deleted" : "released",
                 label_of(candidate, claim), deletes ? "" : ": ", candidate->decision.reason);
        forget(candidate);
    } else if ((reply->fault == KUBE_STALE || reply->fault == KUBE_NOT_FOUND) &&
               candidate->tries < MOST_TRIES) {
        candidate_begin(candidate);
    } else if (deletes || reply->error->kind != ERROR_INVALID) {
        fail(candidate, reply);
    } else if ((claim->record.flags & OBJECT_PRUNE_CONFIRMED) ||
               (switches_of(candidate->live) & SWITCH_PRUNE_ALWAYS)) {
        candidate->decision.reason =
            "it cannot do without the app's leaves, and is not the app's to delete";
        abandon(candidate);
    } else {
        hold(candidate,
             arena_format(&candidate->arena,
                          "%s, and the server refuses it without this app's leaves (%s)",
                          candidate->decision.reason, reply->error->message),
             true);
    }
}

static void on_status_released(void *context, KubeReply *reply) {
    Candidate *candidate = context;
    candidate->call = nullptr;
    if ((reply->fault == KUBE_OK || reply->fault == KUBE_STALE) && candidate->tries < MOST_TRIES)
        candidate_begin(candidate);
    else if (reply->fault == KUBE_OK)
        forget(candidate);
    else
        fail(candidate, reply);
}

static bool is_own_status(const Manager *manager) {
    return manager->role == ROLE_SELF && *manager->subresource;
}

/* Whoever stays may delete the object later, as this app might have. */
static void bequeath(const Claim *claim) {
    for (Claim *heir = claims_on_object(claim); heir; heir = heir->next) {
        if (claim->record.tenure != TENURE_WHOLE || heir->record.tenure != TENURE_JOINED ||
            heir->app->record.is_mapping || !text_equal(heir->record.uid, claim->record.uid))
            continue;
        heir->record.tenure = TENURE_WHOLE;
        claim_save(heir);
    }
}

static void release(Candidate *candidate, const Live *live) {
    Arena *arena = &candidate->arena;
    const Claim *claim = claim_of(candidate);
    bool has_status = live_select(live, is_own_status) != 0;
    bequeath(claim);
    KubeWrite write = {
        .manager = claim->app->manager,
        .subresource = has_status ? "status" : nullptr,
        .body = json_text(arena, object_stub(arena, candidate->live), 0),
    };
    send(candidate, kube_apply_request(arena, &candidate->subject.object, &write),
         has_status ? on_status_released : on_removed);
}

static void delete(Candidate *candidate) {
    KubeDelete guards = {
        .uid = NODE_TEXT(candidate->live, "metadata", "uid"),
        .resource_version = NODE_TEXT(candidate->live, "metadata", "resourceVersion"),
    };
    send(candidate, kube_delete_request(&candidate->arena, &candidate->subject.object, &guards),
         on_removed);
}

static const char *other_claimant(const Claim *claim) {
    for (const Claim *other = claims_on_object(claim); other; other = other->next)
        if (other != claim && other->record.standing == STANDING_ENFORCED && other->record.uid)
            return other->app->record.name;
    return nullptr;
}

static bool is_disabled(Candidate *candidate, const Claim *claim) {
    const App *app = claim->app;
    Node *declared = nullptr;
    AUTO_ERROR Error *error = claim_tree(claim, &candidate->arena, &declared);
    return (app->config && !app->config->prune) || app->record.keeps_target ||
           (switches_of(declared) & SWITCH_PRUNE_DISABLED);
}

static Live *decide(Candidate *candidate, const Claim *claim) {
    const App *app = claim->app;
    Viewpoint viewpoint = {app->manager, claim_has_withdrawn, claims_on_object(claim)};
    ObjectRecord record = claim->record;
    if (record.standing != STANDING_STALE)
        record.flags |= candidate->pruner->forecast_flags;
    PruneFacts facts = {
        .record = &record,
        .live =
            candidate->live ? live_read(&candidate->arena, candidate->live, &viewpoint) : nullptr,
        .disabled = is_disabled(candidate, claim),
        .retired = app->retired && !mapping_parent(app),
        .is_mapping = app->record.is_mapping,
        .claimant = other_claimant(claim),
        .owns = candidate->subject.owns,
        .shelters = candidate->subject.shelters,
    };
    candidate->decision = plan_prune(&candidate->arena, &facts);
    candidate->decision.reason =
        arena_strdup(&candidate->pruner->arena, candidate->decision.reason);
    return facts.live;
}

static void act(Candidate *candidate) {
    Claim *claim = claim_of(candidate);
    const Live *live = claim ? decide(candidate, claim) : nullptr;
    PruneAction action = candidate->decision.action;
    if (!claim || candidate->pruner->forecast) {
        pruner_candidate_done(candidate, nullptr);
    } else if (action == PRUNE_FORGET) {
        forget(candidate);
    } else if (!app_may_write(claim->app)) {
        claim_set_finding(claim, FINDING_DRIFT,
                          action == PRUNE_ABANDON ? nullptr : "would be pruned");
        claim->judged = true;
        pruner_candidate_done(candidate, nullptr);
    } else if (action == PRUNE_ABANDON) {
        abandon(candidate);
    } else if (action == PRUNE_RELEASE) {
        release(candidate, live);
    } else if (action == PRUNE_DELETE) {
        delete(candidate);
    } else {
        hold(candidate, candidate->decision.reason, action == PRUNE_HOLD);
    }
}

/* Returns false after a failure, which ends the candidate. */
static bool take_reading(Candidate *candidate, KubeReply *reply) {
    candidate->call = nullptr;
    candidate->live = answer_object(&candidate->arena, reply, candidate->subject.object.name);
    if (candidate->live || reply->fault == KUBE_NOT_FOUND || reply->fault == KUBE_NAMESPACE_MISSING)
        return true;
    fail(candidate, reply);
    return false;
}

static void on_read(void *context, KubeReply *reply) {
    if (take_reading(context, reply))
        act(context);
}

void candidate_begin(Candidate *candidate) {
    candidate->tries++;
    send(candidate, kube_get_request(&candidate->arena, &candidate->subject.object), on_read);
}

static void on_workload(void *context, KubeReply *reply) {
    Candidate *candidate = context;
    if (!take_reading(candidate, reply))
        return;
    Claim *claim = claim_of(candidate);
    if (claim)
        claim->awaited = candidate->live &&
                         health_of(&candidate->arena, candidate->live).state != HEALTH_CURRENT;
    pruner_candidate_done(candidate, nullptr);
}

void candidate_check_rollout(Candidate *candidate) {
    /* From now on, so that no event between the reading and its answer is missed. */
    claim_of(candidate)->awaited = true;
    send(candidate, kube_get_request(&candidate->arena, &candidate->subject.object), on_workload);
}
