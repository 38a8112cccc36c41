/* rollout.c: an installed app's changes are dry-run first, so that a commit which the server
 * refuses changes nothing. What another object of the revision would make acceptable is checked
 * again once only that object is applied. Then the rest goes out, stage by stage. */
#include "agent/daemon/pass/rollout.h"

#include <stdlib.h>

#include "agent/daemon/drift/drift.h"
#include "agent/daemon/errand/answer.h"
#include "agent/daemon/errand/errand.h"
#include "agent/daemon/pass/needs.h"
#include "agent/daemon/prune/prune.h"
#include "agent/plan/marks.h"
#include "transform/base/text.h"

enum {
    MOST_SETTLING_TRIES = 6, /* The server takes a moment to act on a new CRD, role or policy. */
    MOST_DISCOVERY_TRIES = 30,
    FAILURES_SHOWN = 3,
};

typedef enum {
    ITEM_UNCHECKED,
    ITEM_CLEARED,
    ITEM_WAITING,  /* For its provider. */
    ITEM_DEFERRED, /* It gets one more try after the others. */
    ITEM_REFUSED,
    ITEM_DONE,
} ItemState;

typedef struct Item Item;
struct Item {
    Rollout *rollout;
    Target *target;
    ItemState state;
    Item *provider;
    bool is_needed;
    Errand *errand;
    Error *error;
    KubeFault fault;
};

struct Rollout {
    App *app;
    const Targets *targets;
    const char *commit;
    RolloutCallback *callback;
    void *context;
    Arena arena;
    Vector items;
    Vector providers; /* The items that others could need. */
    size_t in_flight;
    bool checks;
    bool is_checking;
    bool has_recorded_intent;
    bool has_retried_deferred;
    bool has_new_kinds;
    bool adds_operator;
    unsigned settling_tries;
    unsigned discovery_tries;
    KubeRefresh *refresh;
    Timer timer;
    RolloutResult result;
};

static void take_next_step(void *context);

void rollout_cancel(Rollout *rollout) {
    if (!rollout)
        return;
    VECTOR_EACH (Item, item, &rollout->items) {
        Claim *claim = target_claim(rollout->app, item->target);
        if (claim && item->errand)
            claim_doubt(claim);
        if (claim)
            claim->in_pass = false;
        errand_cancel(item->errand);
        error_free(item->error);
    }
    rollout->app->cluster->watches_outdated |= rollout->items.count > 0;
    kube_refresh_cancel(rollout->refresh);
    timer_stop(&rollout->timer);
    arena_free(&rollout->arena);
    free(rollout);
}

static size_t count_in(const Rollout *rollout, ItemState state) {
    size_t count = 0;
    VECTOR_EACH (const Item, item, &rollout->items)
        count += item->state == state;
    return count;
}

static void gather_failures(Rollout *rollout, ItemState state, size_t *count) {
    RolloutResult *result = &rollout->result;
    VECTOR_EACH (const Item, item, &rollout->items) {
        if (item->state != state || !item->error)
            continue;
        if (++*count == 1) {
            result->error = error_copy(item->error);
            result->fault = item->fault;
        } else if (*count <= FAILURES_SHOWN && !fault_is_general(result->fault)) {
            error_hint(result->error, "%s", item->error->message);
        }
        bool may_pass = item->error->kind != ERROR_INVALID && result->error->kind == ERROR_INVALID;
        if (may_pass && rollout->has_recorded_intent) {
            result->error->kind = item->error->kind;
            result->fault = item->fault;
        }
    }
}

static void finish(Rollout *rollout) {
    size_t failures = 0;
    gather_failures(rollout, ITEM_REFUSED, &failures);
    if (failures == 0 || rollout->has_recorded_intent)
        gather_failures(rollout, ITEM_DEFERRED, &failures);
    RolloutResult result = rollout->result;
    result.is_only_blocked = failures > 0 && count_in(rollout, ITEM_REFUSED) == 0;
    if (failures > FAILURES_SHOWN && !fault_is_general(result.fault))
        error_hint(result.error, "And %zu more.", failures - FAILURES_SHOWN);
    RolloutCallback *callback = rollout->callback;
    void *context = rollout->context;
    rollout_cancel(rollout);
    callback(context, &result);
    error_free(result.error);
}

static Item *provider_of(const Item *item) {
    Item *settled = nullptr;
    VECTOR_EACH (Item, other, &item->rollout->providers) {
        if (other == item ||
            !refusal_needs(item->target, item->fault, item->error->message, other->target))
            continue;
        if (other->state != ITEM_DONE)
            return other;
        settled = other;
    }
    return settled;
}

static ItemState state_after_failure(Item *item) {
    Rollout *rollout = item->rollout;
    item->provider = provider_of(item);
    if (item->provider && rollout->settling_tries < MOST_SETTLING_TRIES) {
        item->provider->is_needed = true;
        return ITEM_WAITING;
    }
    bool is_blocked = item->fault == KUBE_WEBHOOK_UNREACHABLE ||
                      (item->fault == KUBE_ADMISSION_DENIED &&
                       prune_has_blockers(rollout->app, rollout->targets, item->error->message));
    bool may_be_served = item->fault == KUBE_KIND_NOT_SERVED && rollout->adds_operator &&
                         !group_is_builtin(item->target->id.group);
    return is_blocked || may_be_served ? ITEM_DEFERRED : ITEM_REFUSED;
}

static void note_applied(Item *item, const ErrandResult *result) {
    Rollout *rollout = item->rollout;
    const ObjectId *id = &item->target->id;
    item->state = ITEM_DONE;
    target_claim(rollout->app, item->target)->in_pass = false;
    if (!result->wrote)
        return;
    rollout->result.changed += result->existed;
    rollout->result.created += !result->existed;
    rollout->result.installed_api |= object_is_admission(id) || target_may_add_kinds(item->target);
    rollout->has_new_kinds |= object_is_crd(id);
    if (object_is_crd(id) && result->existed)
        drift_doubt_resources_of(rollout->app->cluster, id->name);
}

static void on_errand_done(void *context, ErrandResult *result) {
    Item *item = context;
    Rollout *rollout = item->rollout;
    item->errand = nullptr;
    error_free(item->error);
    item->error = TAKE(result->error);
    item->fault = result->fault;
    if (fault_is_general(item->fault)) {
        item->state = ITEM_REFUSED;
        finish(rollout);
        return;
    }
    if (item->error)
        item->state = state_after_failure(item);
    else if (rollout->is_checking)
        item->state = ITEM_CLEARED;
    else
        note_applied(item, result);
    if (--rollout->in_flight == 0)
        take_next_step(rollout);
}

static void send(Item *item, ErrandMode mode) {
    Rollout *rollout = item->rollout;
    ErrandOrder order = {mode, target_claim(rollout->app, item->target), item->target,
                         rollout->commit, false};
    item->errand = errand_start(rollout->app, &order, on_errand_done, item);
    rollout->in_flight++;
}

static void check_unchecked(Rollout *rollout) {
    rollout->is_checking = true;
    VECTOR_EACH (Item, item, &rollout->items)
        if (item->state == ITEM_UNCHECKED)
            send(item, ERRAND_CHECK);
    app_report_progress(rollout->app, "checking %zu objects", rollout->in_flight);
}

/* After a crash, these rows say which objects may have been made. */
static bool record_intent(Rollout *rollout) {
    VECTOR_EACH (const Item, item, &rollout->items) {
        const Target *target = item->target;
        if (target_claim(rollout->app, target))
            continue;
        Claim *claim =
            claim_new(rollout->app, &(ObjectRecord){.id = target->id, .version = target->version});
        claim->in_pass = claim->is_newcomer = true;
        claim_save(claim);
    }
    rollout->has_recorded_intent = true;
    app_report_progress(rollout->app, "%s %zu object%s",
                        rollout->app->config->observe ? "comparing" : "applying",
                        rollout->items.count, rollout->items.count == 1 ? "" : "s");
    store_save_app(rollout->app->daemon->store, &rollout->app->record);
    return daemon_commit(rollout->app->daemon);
}

/* Applies the first stage that has cleared items. Returns false if there is none. */
static bool apply_next_stage(Rollout *rollout, bool needed_only) {
    unsigned first = STAGE_COUNT;
    VECTOR_EACH (const Item, item, &rollout->items)
        if (item->state == ITEM_CLEARED && (item->is_needed || !needed_only) &&
            object_stage(&item->target->id) < first)
            first = object_stage(&item->target->id);
    if (first == STAGE_COUNT)
        return false;
    if (!rollout->has_recorded_intent && !record_intent(rollout))
        return true;
    rollout->is_checking = false;
    VECTOR_EACH (Item, item, &rollout->items)
        if (item->state == ITEM_CLEARED && (item->is_needed || !needed_only) &&
            object_stage(&item->target->id) == first)
            send(item, rollout->app->config->observe ? ERRAND_OBSERVE : ERRAND_APPLY);
    return true;
}

static void on_discovered(void *context, Error *error) {
    Rollout *rollout = context;
    rollout->refresh = nullptr;
    bool is_missing = false;
    VECTOR_EACH (const Item, item, &rollout->items) {
        Target *target = item->target;
        const KubeKind *kind = kube_discovery_find(rollout->app->cluster->discovery,
                                                   target->manifest->api_version, target->id.kind);
        if (kind && target->kind) {
            target->kind = kind;
            target->is_served = true;
        }
        is_missing |= !kind && target->crd && target_is_recorded(rollout->app, target->crd);
    }
    rollout->has_new_kinds =
        is_missing && !error && ++rollout->discovery_tries < MOST_DISCOVERY_TRIES;
    error_free(error);
    uint64_t delay = backoff_delay(rollout->discovery_tries, 10 * MILLISECONDS, SECONDS);
    timer_start(&rollout->timer, rollout->has_new_kinds ? delay : 0, take_next_step, rollout);
}

/* Gives the waiting items another try, or gives them up if their provider has failed. */
static void release_waiting(Rollout *rollout) {
    VECTOR_EACH (Item, item, &rollout->items) {
        if (item->state != ITEM_WAITING)
            continue;
        if (item->provider->state == ITEM_DONE)
            item->state = rollout->checks ? ITEM_UNCHECKED : ITEM_CLEARED;
        else if (item->provider->state != ITEM_WAITING || item->provider->provider == item)
            item->state = item->provider->state == ITEM_DEFERRED ? ITEM_DEFERRED : ITEM_REFUSED;
        else if (rollout->settling_tries >= MOST_SETTLING_TRIES)
            item->state = ITEM_REFUSED;
    }
    uint64_t delay = backoff_delay(rollout->settling_tries, 50 * MILLISECONDS, SECONDS);
    timer_start(&rollout->timer, rollout->settling_tries++ > 0 ? delay : 0, take_next_step,
                rollout);
}

/* What was applied since may have cleared the way. */
static bool retry_deferred(Rollout *rollout) {
    bool has_written = rollout->result.created + rollout->result.changed > 0;
    if (rollout->has_retried_deferred || !has_written || count_in(rollout, ITEM_DEFERRED) == 0)
        return false;
    rollout->has_retried_deferred = true;
    VECTOR_EACH (Item, item, &rollout->items)
        if (item->state == ITEM_DEFERRED)
            item->state = ITEM_CLEARED;
    return apply_next_stage(rollout, false);
}

static void take_next_step(void *context) {
    Rollout *rollout = context;
    bool has_waiting = count_in(rollout, ITEM_WAITING) > 0;
    if (rollout->is_checking && count_in(rollout, ITEM_REFUSED) > 0) {
        finish(rollout);
    } else if (rollout->has_new_kinds) {
        rollout->refresh =
            kube_discovery_refresh(rollout->app->cluster->discovery, on_discovered, rollout);
    } else if (count_in(rollout, ITEM_UNCHECKED) > 0) {
        check_unchecked(rollout);
    } else if (apply_next_stage(rollout, has_waiting)) {
        return;
    } else if (has_waiting) {
        release_waiting(rollout);
    } else if (!retry_deferred(rollout)) {
        finish(rollout);
    }
}

static void add_item(Rollout *rollout, Target *target) {
    Item *item = ARENA_NEW(&rollout->arena, Item);
    *item = (Item){.rollout = rollout, .target = target, .state = ITEM_CLEARED};
    vector_push(&rollout->arena, &rollout->items, item);
    if (object_stage(&target->id) != 2 || object_is(&target->id, "", "Service"))
        vector_push(&rollout->arena, &rollout->providers, item);
    Claim *claim = target_claim(rollout->app, target);
    if (claim) {
        errand_cancel(claim->errand);
        claim->in_pass = true;
    }
    rollout->adds_operator |= (!claim || !claim->record.uid) && target_may_add_kinds(target);
}

Rollout *rollout_start(App *app, const Targets *targets, const char *commit,
                       RolloutCallback *callback, void *context) {
    Rollout *rollout = NEW(Rollout);
    *rollout = (Rollout){
        .app = app, .targets = targets, .commit = commit, .callback = callback, .context = context};
    VECTOR_EACH (Target, target, &targets->list)
        if (!target_is_recorded(app, target))
            add_item(rollout, target);
    AUTO_VECTOR Vector recovered = claims_in_standing(app, STANDING_RECOVERED);
    bool is_installed = app->record.revision || recovered.count > 0;
    rollout->checks = is_installed && rollout->items.count > 1 && !app->config->observe;
    VECTOR_EACH (Item, item, &rollout->items)
        if (rollout->checks)
            item->state = ITEM_UNCHECKED;
    timer_start(&rollout->timer, 0, take_next_step, rollout);
    return rollout;
}
