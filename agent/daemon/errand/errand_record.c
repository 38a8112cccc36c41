/* errand_record.c: turns what an errand learnt into findings and ledger entries. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agent/daemon/errand/drops.h"
#include "agent/daemon/errand/errand_state.h"
#include "agent/daemon/errand/revisions.h"
#include "agent/plan/marks.h"
#include "agent/system/log.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

static void add_drift(Errand *errand, const char *path, const Origin *origin, const char *message) {
    Finding *finding = ARENA_NEW(&errand->arena, Finding);
    *finding = (Finding){FINDING_DRIFT, object_label(&errand->arena, &errand->id),
                         path,          message,
                         origin->file,  origin->line};
    vector_push(&errand->arena, &errand->result.findings, finding);
}

static const char *describe_change(Arena *arena, const Change *change) {
    if (change->kind == CHANGE_REMOVE)
        return arena_format(arena, "would be removed; it is %.80s", change->live);
    if (change->kind == CHANGE_ADD)
        return arena_format(arena, "would be set to %.80s", change->wanted);
    return arena_format(arena, "would change from %.80s to %.80s", change->live, change->wanted);
}

static void add_observed_differences(Errand *errand) {
    if (!errand->live && errand->plan.body) {
        add_drift(errand, nullptr, &errand->wanted->origin, "would be created");
        return;
    }
    VECTOR_EACH (const Change, change, &errand->plan.changes)
        add_drift(errand, change->path, &change->origin, describe_change(&errand->arena, change));
}

/* Where the server could not be asked, a CRD of the same render tells what it would drop. */
static void foresee_drops(Errand *errand) {
    const Target *crd = errand->order.target ? errand->order.target->crd : nullptr;
    if (!crd || errand->is_answer || errand->order.mode != ERRAND_DIFF)
        return;
    Bytes body = crd->manifest->body;
    AUTO_ERROR Error *error = json_parse(&errand->arena, body.data, body.length, &errand->crd);
    if (!error)
        errand->plan.dropped = drops_foresee(&errand->arena, errand->wanted, errand->crd);
}

void errand_gather_findings(Errand *errand) {
    errand->result.findings = errand->plan.findings;
    foresee_drops(errand);
    drops_explain(&errand->arena, &errand->id, errand->wanted, errand->crd, &errand->plan.dropped,
                  &errand->result.findings);
    if (errand->order.mode == ERRAND_OBSERVE)
        add_observed_differences(errand);
    if (errand_is_terminating(errand))
        add_drift(errand, nullptr, &errand->wanted->origin,
                  "it is being deleted, and will be made again once its finalizers let it go");
}

static bool bytes_equal(Bytes left, Bytes right) {
    return left.length == right.length &&
           (left.length == 0 || memcmp(left.data, right.data, left.length) == 0);
}

static Node *tree_of(Errand *errand, Bytes body, Bytes origins) {
    Node *tree = nullptr;
    AUTO_ERROR Error *error = manifest_tree(&errand->arena, body, origins, &tree);
    return tree;
}

static Bytes masked_body(Errand *errand) {
    if (!errand->order.target)
        return errand->recorded.body;
    if (!errand->has_secrets)
        return errand->body;
    Node *tree = tree_of(errand, errand->body, errand->origins);
    secrets_mask(&errand->arena, &errand->app->daemon->key, tree);
    const char *text = json_text(&errand->arena, tree, 0);
    return (Bytes){text, strlen(text)};
}

static void record_leaves(Errand *errand, Claim *claim) {
    const Leaves *old = &errand->recorded;
    Leaves leaves = {masked_body(errand), errand->origins, errand->sheet};
    bool has_new_body = !bytes_equal(old->body, leaves.body);
    if (has_new_body || !bytes_equal(old->origins, leaves.origins) ||
        !bytes_equal(old->sheet, leaves.sheet))
        store_save_leaves(errand->app->daemon->store, claim->record.row, &leaves);
    Node *before =
        has_new_body && old->body.length > 0 ? tree_of(errand, old->body, old->origins) : nullptr;
    if (before)
        revisions_record(claim, before, tree_of(errand, leaves.body, leaves.origins),
                         errand->order.commit);
}

/* Nobody else has anything in it, but it may have been made empty before the app came. If the
 * answer to its creation was lost, the app's entry is as old as the object. */
static Tenure tenure_of_unshared(const Errand *errand, const Claim *claim) {
    const Manager *self = live_latest(errand->view, errand->view->by_role[ROLE_SELF]);
    const char *born = NODE_TEXT(errand->live, "metadata", "creationTimestamp");
    bool was_resumed = claim->inherited && claim->record.standing == STANDING_INTENDED;
    bool made_it = self && strcmp(NODE_TEXT(self->entry, "time"), born) <= 0;
    return was_resumed || made_it || claim->record.standing == STANDING_RECOVERED ? TENURE_WHOLE
                                                                                  : TENURE_JOINED;
}

static void record_kind_names(Errand *errand, const KubeKind *kind) {
    Cluster *cluster = errand->app->cluster;
    if (vector_contains(&cluster->named_kinds, kind) || !errand->order.target->is_served)
        return;
    vector_push(nullptr, &cluster->named_kinds, kind);
    char *names =
        arena_format(&errand->arena, "%s,%s,%s", kind->plural, kind->singular, kind->short_names);
    while (names)
        store_add_kind_name(errand->app->daemon->store, kind->group, kind->kind,
                            strsep(&names, ","));
}

static void adopt_target(Errand *errand, Claim *claim) {
    const Target *target = errand->order.target;
    claim_set_version(claim, target->version);
    if (claim->record.standing != STANDING_ENFORCED && target->kind)
        record_kind_names(errand, target->kind);
    if (!claim->record.revision)
        claim_set_revision(claim, errand->order.commit);
    claim->record.digest = target->digest;
    claim->record.origins_digest = target->origins_digest;
    claim->record.standing = STANDING_ENFORCED;
    text_replace(&claim->secret_body, errand->has_secrets ? errand->body.data : nullptr);
}

static void record_repairs(Errand *errand, const Claim *claim) {
    App *app = errand->app;
    const char *label = object_label(&errand->arena, &errand->id);
    const char *summary = nullptr;
    if (errand->created && !errand->order.target) {
        summary = arena_format(&errand->arena, "made %s again: it had been deleted", label);
        log_info(app->record.name, "%s", summary);
    }
    VECTOR_EACH (const Change, change, &errand->result.changes) {
        if (!change->is_drift)
            continue;
        const char *manager = change->manager ? change->manager : "someone";
        LeafChange event = {change->path, nullptr, manager, change->live, time(nullptr)};
        store_add_leaf_change(app->daemon->store, claim->record.row, &event);
        summary = arena_format(&errand->arena, "repaired %s of %s, which %s had changed",
                               change->path, label, manager);
        log_info(app->record.name, "%s", summary);
    }
    if (summary)
        DAEMON_NOTIFY(app->daemon, drift_repaired, claim, summary);
}

static unsigned flags_after(const Errand *errand, unsigned before) {
    unsigned flags = errand->autoscaler == AUTOSCALER_UNKNOWN ? before & OBJECT_AUTOSCALED : 0;
    if (errand->autoscaler == AUTOSCALER_PRESENT)
        flags |= OBJECT_AUTOSCALED;
    if (errand->has_secrets)
        flags |= OBJECT_HAS_SECRETS;
    return errand->plan.needs_care ? flags | OBJECT_NEEDS_CARE : flags;
}

/* A conflict can end with no write, and so with no event to tell the other side. */
static void doubt_rivals(const Claim *claim) {
    for (Claim *other = claims_on_object(claim); other; other = other->next)
        if (other != claim &&
            (other->errand || (other->finding_types & FINDING_BIT(FINDING_CONFLICT))))
            claim_doubt(other);
}

void errand_record(Errand *errand) {
    Claim *claim = errand->order.claim;
    ObjectRecord *record = &claim->record;
    ObjectRecord before = *record;
    bool must_save = errand->order.target || errand->result.wrote;
    if (errand->order.mode == ERRAND_APPLY && errand->view && errand->view->by_role[ROLE_SELF]) {
        const char *uid = NODE_TEXT(errand->live, "metadata", "uid");
        record->tenure =
            errand->tenure != TENURE_NONE ? errand->tenure : tenure_of_unshared(errand, claim);
        must_save |= !text_equal(record->uid, uid);
        claim_set_uid(claim, uid);
    }
    if (errand->order.target)
        adopt_target(errand, claim);
    record->flags = flags_after(errand, record->flags);
    record->schema_mark = errand->plan.dropped.count > 0 ? crd_mark(errand->crd) : 0;
    record->fingerprint = errand->live ? claim_fingerprint(claim, errand->live) : 0;
    must_save |= record->tenure != before.tenure || record->flags != before.flags ||
                 record->schema_mark != before.schema_mark;
    if (must_save)
        claim_save(claim);
    else
        claim->unsaved |= record->fingerprint != before.fingerprint;
    record_leaves(errand, claim);
    claim_set_findings(claim, &errand->result.findings);
    if (errand->result.wrote)
        record_repairs(errand, claim);
    if (errand->order.target)
        doubt_rivals(claim);
    claim->verified = true;
    claim->adopting = false;
    claim->lacked_secrets = false;
}
