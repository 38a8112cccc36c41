/* withdraw.c: marks the claims that git no longer has. */
#include "agent/daemon/errand/errand.h"
#include "agent/daemon/prune/prune.h"
#include "agent/plan/marks.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

void prune_withdraw(Claim *claim, unsigned flags) {
    errand_cancel(claim->errand);
    claim->record.standing = STANDING_STALE;
    claim->record.flags |= flags;
    claim->judged = false;
    claim_save(claim);
    claim_set_findings(claim, &(Vector){});
    claim->app->prune_wanted = true;
    /* Another app may have been waiting for these leaves. */
    for (Claim *other = claims_on_object(claim); other; other = other->next)
        claim_doubt(other);
}

static bool is_current(const Claim *claim) {
    return claim->record.standing != STANDING_STALE && claim->record.standing != STANDING_ABANDONED;
}

void prune_mark_stale(App *app, const Targets *targets) {
    AUTO_VECTOR Vector leaving = {};
    size_t before = 0;
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        bool stays = map_get(&targets->by_key, claim->key) != nullptr;
        if (is_current(claim) && !stays)
            vector_push(nullptr, &leaving, claim);
        before += is_current(claim) && !claim->is_newcomer;
        claim->is_newcomer = false;
    }
    unsigned flags = plan_stale_flags(leaving.count, before, targets->list.count);
    VECTOR_EACH (Claim, claim, &leaving) {
        if (claim->record.standing == STANDING_RECOVERED)
            claim->record.flags |= flags;
        else if (claim->record.standing == STANDING_ENFORCED && !claim->record.uid)
            claim_forget(claim);
        else
            prune_withdraw(claim, flags);
    }
}

void prune_confirm_absent(App *app, const Targets *targets) {
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        bool is_leaving = claim->record.standing == STANDING_STALE ||
                          claim->record.standing == STANDING_RECOVERED;
        if (!is_leaving || map_get(&targets->by_key, claim->key))
            continue;
        claim->record.flags |= OBJECT_PRUNE_CONFIRMED;
        claim_save(claim);
    }
    prune_reconsider(app);
}

void prune_reconsider(App *app) {
    MAP_EACH (slot, &app->claims)
        ((Claim *)slot->value)->judged = false;
    app->prune_wanted = true;
    daemon_review(app->daemon);
}

static bool is_blocker(const Claim *claim, const Targets *targets, const char *refusal) {
    if (!object_is_admission(&claim->record.id) || !claim->record.uid ||
        claim->record.standing == STANDING_ABANDONED || map_get(&targets->by_key, claim->key))
        return false;
    AUTO_ARENA Arena arena = {};
    Node *object = nullptr;
    AUTO_ERROR Error *error = claim_tree(claim, &arena, &object);
    NODE_EACH (webhook, node_find(object, "webhooks"))
        if (text_contains(refusal,
                          arena_format(&arena, "webhook \"%s\"", NODE_TEXT(webhook, "name"))))
            return true;
    return text_contains(refusal, arena_format(&arena, "'%s'", claim->record.id.name));
}

bool prune_has_blockers(App *app, const Targets *targets, const char *refusal) {
    MAP_EACH (slot, &app->claims)
        if (app->config->prune && is_blocker(slot->value, targets, refusal))
            return true;
    return false;
}

void prune_blockers(App *app, const Targets *targets, const char *refusal) {
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        if (!is_blocker(claim, targets, refusal))
            continue;
        prune_withdraw(claim, 0);
        claim->blocks = true;
    }
}
