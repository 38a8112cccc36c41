#include "agent/daemon/drift/drift.h"

#include <string.h>

#include "agent/daemon/errand/answer.h"
#include "agent/daemon/errand/drops.h"
#include "agent/daemon/errand/errand.h"
#include "agent/daemon/expand/mappings.h"
#include "agent/daemon/pass/recall.h"
#include "agent/plan/marks.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

enum {
    /* Repairs are few, and someone is waiting; a relist's hundreds can queue. */
    MOST_URGENT = 4,
    /* Someone who keeps removing a field leaves no name, and so can never win a contest. */
    REPAIRS_BEFORE_SLOWING = 100,
};
/* The server takes a moment to use a CRD's new schema. */
#define SCHEMA_LAG (500 * MILLISECONDS)
#define REPAIR_WINDOW (10 * SECONDS)

static bool is_held(const Claim *claim) {
    return claim->judged && (claim->finding_types & FINDING_BIT(FINDING_HELD_PRUNE));
}

static bool is_enforced(const Claim *claim) {
    return claim->record.standing == STANDING_ENFORCED && claim->app->config;
}

/* The ledger's findings may rest on things that an equal fingerprint says nothing of. */
static bool needs_fresh_look(const Claim *claim) {
    bool removes_foreign =
        claim->app->config->exclusive && (claim->finding_types & FINDING_BIT(FINDING_FOREIGN));
    bool lost_its_hold = (claim->record.flags & OBJECT_NEEDS_CARE) && claim->holds.count == 0;
    return !claim->verified &&
           ((claim->finding_types & FINDINGS_OUT_OF_SYNC) || removes_foreign || lost_its_hold);
}

static void note_state(Claim *claim, uint64_t fingerprint) {
    bool voids_hold = is_held(claim) && fingerprint != claim->record.fingerprint;
    if (voids_hold)
        claim->judged = false;
    if (claim->awaited || voids_hold) {
        claim->app->prune_wanted = true;
        daemon_review(claim->app->daemon);
    }
    if (claim->errand) {
        claim->seen_meanwhile = true;
        claim->seen_fingerprint = fingerprint;
    } else if (is_enforced(claim) &&
               (fingerprint != claim->record.fingerprint || needs_fresh_look(claim) ||
                (!fingerprint && claim->record.uid))) {
        claim_doubt(claim);
    } else if (is_enforced(claim)) {
        claim->verified = true;
    }
}

void drift_note_object(Claim *claim, const Node *object) {
    note_state(claim, object ? claim_fingerprint(claim, object) : 0);
}

static void on_object(void *context, const KubeKind *kind, KubeEvent event, Node *object) {
    const Cluster *cluster = context;
    AUTO_ARENA Arena arena = {};
    ObjectId id = {kind->group, kind->kind, NODE_TEXT(object, "metadata", "namespace"),
                   NODE_TEXT(object, "metadata", "name")};
    for (Claim *claim = map_get(&cluster->claims, object_key(&arena, &id)); claim;
         claim = claim->next) {
        claim->listed = true;
        note_state(claim, event == KUBE_DELETED ? 0 : claim_fingerprint(claim, object));
    }
}

static void each_claim_of(const Cluster *cluster, const KubeKind *kind, const char *namespace,
                          void (*visit)(Claim *claim)) {
    MAP_EACH (slot, &cluster->claims) {
        const ObjectId *id = &((Claim *)slot->value)->record.id;
        if (!object_is(id, kind->group, kind->kind) ||
            (namespace && !text_equal(id->namespace, namespace)))
            continue;
        for (Claim *claim = slot->value; claim; claim = claim->next)
            visit(claim);
    }
}

static void mark_unlisted(Claim *claim) {
    claim->listed = false;
}

static void note_if_unlisted(Claim *claim) {
    if (!claim->listed)
        note_state(claim, 0);
}

static void doubt_unless_verified(Claim *claim) {
    if (!claim->verified)
        claim_doubt(claim);
}

static void on_list_begun(void *context, const KubeKind *kind, const char *namespace) {
    each_claim_of(context, kind, namespace, mark_unlisted);
}

static void on_list_complete(void *context, const KubeKind *kind, const char *namespace) {
    Cluster *cluster = context;
    each_claim_of(cluster, kind, namespace, note_if_unlisted);
    daemon_review(cluster->daemon);
}

static void on_failed(void *context, const KubeKind *kind, const char *namespace, KubeFault fault,
                      const Error *error) {
    Cluster *cluster = context;
    if (fault_is_general(fault)) {
        cluster_set_error(cluster, error_copy(error));
        return;
    }
    if (fault == KUBE_FORBIDDEN && !cluster->warned_of_watch) {
        cluster->warned_of_watch = true;
        log_warning(nullptr, "cluster %s: drift of %s objects is found only at start: %s",
                    cluster->name, kind->kind, error->message);
    }
    each_claim_of(cluster, kind, namespace, doubt_unless_verified);
}

static void on_retry_due(void *context) {
    App *app = context;
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        if (claim->awaits_retry)
            claim_doubt(claim);
        claim->awaits_retry = false;
    }
}

static void doubt_later(Claim *claim, uint64_t delay) {
    App *app = claim->app;
    claim->awaits_retry = true;
    if (!timer_is_running(&app->retry_timer))
        timer_start(&app->retry_timer, delay, on_retry_due, app);
}

static void doubt_twice(Claim *claim) {
    claim_doubt(claim);
    doubt_later(claim, SCHEMA_LAG);
}

static const char *crd_name_of(Arena *arena, const KubeKind *kind) {
    return arena_format(arena, "%s.%s", kind->plural, kind->group);
}

/* With a `mark`, only those that lost leaves to another version of the CRD. */
static void doubt_resources(Cluster *cluster, const char *crd_name, uint64_t mark) {
    AUTO_ARENA Arena arena = {};
    MAP_EACH (slot, &cluster->claims) {
        for (Claim *claim = slot->value; claim; claim = claim->next) {
            uint64_t known = claim->record.schema_mark;
            if (!*claim->record.id.group || !text_ends_with(crd_name, claim->record.id.group) ||
                (mark && (!known || known == mark)))
                continue;
            const KubeKind *kind = claim_ref(claim).kind;
            if (kind && text_equal(crd_name_of(&arena, kind), crd_name))
                doubt_twice(claim);
        }
    }
}

void drift_doubt_resources_of(Cluster *cluster, const char *crd_name) {
    doubt_resources(cluster, crd_name, 0);
}

void drift_doubt_autoscaled(Cluster *cluster, const char *namespace) {
    MAP_EACH (slot, &cluster->claims)
        for (Claim *claim = slot->value; claim; claim = claim->next)
            if ((claim->record.flags & OBJECT_AUTOSCALED) &&
                text_equal(claim->record.id.namespace, namespace))
                claim_doubt(claim);
}

static void on_crd(void *context, Node *crd) {
    Cluster *cluster = context;
    const char *name = NODE_TEXT(crd, "metadata", "name");
    uint64_t mark = crd_mark(crd);
    uint64_t *last = map_get(&cluster->crd_marks, name);
    doubt_resources(cluster, name, last && *last != mark ? 0 : mark);
    if (!last) {
        last = ARENA_NEW(&cluster->crd_arena, uint64_t);
        map_put(&cluster->crd_arena, &cluster->crd_marks, arena_strdup(&cluster->crd_arena, name),
                last);
    }
    *last = mark;
}

static const WatchesHandlers handlers = {on_list_begun, on_object, on_list_complete, on_failed,
                                         on_crd};

static WatchNeed need_of(const Claim *claim) {
    return (WatchNeed){
        .kind = claim_ref(claim).kind,
        .namespace = claim->record.id.namespace,
        .labelled = !claim->app->config || !claim->app->config->observe,
        .impersonate = claim->app->impersonate,
    };
}

static bool is_followed(const Claim *claim) {
    const App *app = claim->app;
    if (app->daemon->standby)
        return false;
    if (app->daemon->mode == RUN_DAEMON)
        return is_enforced(claim) || is_held(claim);
    return is_enforced(claim) && !claim->verified;
}

static void want_watches(Cluster *cluster, Arena *arena, const Claim *claim) {
    WatchNeed need = need_of(claim);
    if (!need.kind || !(need.kind->verbs & KUBE_VERB_WATCH))
        return;
    if (!claim->app->record.is_mapping)
        watches_want(cluster->watches, &need);
    if (group_is_builtin(need.kind->group) || cluster->daemon->mode != RUN_DAEMON)
        return;
    const KubeKind *crds = kube_discovery_find_preferred(cluster->discovery, "apiextensions.k8s.io",
                                                         "CustomResourceDefinition");
    if (crds)
        watches_want_crd(cluster->watches, crds, crd_name_of(arena, need.kind));
}

void drift_update_watches(Cluster *cluster) {
    AUTO_ARENA Arena arena = {};
    if (!cluster->watches)
        cluster->watches =
            watches_new(cluster->client, cluster->daemon->mode == RUN_DAEMON, &handlers, cluster);
    Vector unverified = {};
    watches_begin(cluster->watches);
    MAP_EACH (slot, &cluster->claims) {
        for (Claim *claim = slot->value; claim; claim = claim->next) {
            if (!is_followed(claim))
                continue;
            want_watches(cluster, &arena, claim);
            if (is_enforced(claim) && !claim->verified)
                vector_push(&arena, &unverified, claim);
        }
    }
    watches_end(cluster->watches);
    VECTOR_EACH (Claim, claim, &unverified) {
        WatchNeed need = need_of(claim);
        if (claim->errand)
            continue;
        if (claim->app->record.is_mapping)
            mappings_report_target(claim->app);
        else if (!need.kind || !watches_will_list(cluster->watches, &need))
            claim_doubt(claim);
    }
}

static void on_pause_ended(void *context) {
    App *app = context;
    daemon_review(app->daemon);
}

static void pause_repairs(App *app, uint64_t delay) {
    if (!timer_is_running(&app->repair_timer))
        timer_start(&app->repair_timer, delay, on_pause_ended, app);
}

static void note_failed_repair(Claim *claim, const ErrandResult *result) {
    App *app = claim->app;
    claim->verified = true;
    claim->adopting = false;
    if (fault_is_general(result->fault)) {
        cluster_set_error(app->cluster, error_copy(result->error));
    } else {
        AUTO_FREE char *message = must_format("cannot be repaired: %s", result->error->message);
        uint64_t findings_before = claim->findings_digest;
        claim_set_finding(claim, FINDING_DRIFT, message);
        if (claim->findings_digest != findings_before)
            log_warning(app->record.name, "%s", message);
    }
    if (result->fault == KUBE_KIND_NOT_SERVED)
        cluster_refresh(app->cluster);
    if (result->error->kind == ERROR_INVALID && result->fault != KUBE_ADMISSION_DENIED)
        return;
    app->repair_failures += !timer_is_running(&app->retry_timer);
    doubt_later(claim, cluster_retry_delay(app->repair_failures));
}

static void count_repair(App *app) {
    uint64_t now = monotonic_now();
    if (now - app->repairs_since > REPAIR_WINDOW) {
        app->repairs_since = now;
        app->recent_repairs = 0;
    }
    if (++app->recent_repairs > REPAIRS_BEFORE_SLOWING + app->claims.count)
        pause_repairs(app, SECONDS);
}

static void on_repaired(void *context, ErrandResult *result) {
    Claim *claim = context;
    App *app = claim->app;
    if (result->error) {
        note_failed_repair(claim, result);
        return;
    }
    if (!timer_is_running(&app->retry_timer))
        app->repair_failures = 0;
    if (result->wrote)
        count_repair(app);
}

static bool is_enforcing(const App *app) {
    return app->enforcing && !app->is_outdated && app_is_active(app) && !app->cluster->error;
}

static bool may_repair(const App *app) {
    return is_enforcing(app) && kube_discovery_is_loaded(app->cluster->discovery);
}

void drift_advance(App *app) {
    if (app->doubted.count == 0 || !may_repair(app) || timer_is_running(&app->repair_timer))
        return;
    AUTO_VECTOR Vector doubted = app->doubted;
    app->doubted = (Vector){};
    VECTOR_EACH (Claim, claim, &doubted) {
        if (claim->in_pass || claim->errand) {
            vector_push(nullptr, &app->doubted, claim);
            continue;
        }
        claim->doubted = false;
        if (!is_enforced(claim))
            continue;
        if ((claim->record.flags & OBJECT_HAS_SECRETS) && !claim->secret_body) {
            claim->lacked_secrets = claim->verified = true;
            recall_secrets(app);
            continue;
        }
        ErrandOrder order = {
            .mode = app->config->observe ? ERRAND_OBSERVE : ERRAND_APPLY,
            .claim = claim,
            .urgent = app->errands.count < MOST_URGENT,
        };
        errand_start(app, &order, on_repaired, claim);
    }
}

bool drift_is_busy(const App *app) {
    if (!is_enforcing(app))
        return false;
    if (app->doubted.count > 0)
        return true;
    MAP_EACH (slot, &app->claims) {
        const Claim *claim = slot->value;
        if (is_enforced(claim) && !claim->verified)
            return true;
    }
    return false;
}

void drift_stop(App *app) {
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        if (claim->errand && !claim->in_pass) {
            errand_cancel(claim->errand);
            claim_doubt(claim);
        }
    }
}
