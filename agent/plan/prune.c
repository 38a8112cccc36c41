#include "agent/plan/prune.h"

#include "agent/plan/marks.h"
#include "agent/plan/others.h"
#include "transform/base/text.h"

enum {
    LARGEST_ROUTINE_PRUNE = 10
};

unsigned plan_stale_flags(size_t stale, size_t before, size_t rendered) {
    if (rendered == 0)
        return OBJECT_IN_EMPTY_RENDER;
    return stale > LARGEST_ROUTINE_PRUNE && stale * 2 > before ? OBJECT_IN_MASS_PRUNE : 0;
}

static bool is_applier(const Manager *manager) {
    return manager->applies && !*manager->subresource && manager->role != ROLE_SELF &&
           manager->role != ROLE_AUXILIARY;
}

/* Why the object is not wholly the app's, or nullptr if it is. */
static const char *shared_because(Arena *arena, const PruneFacts *facts) {
    Live *live = facts->live;
    if (facts->claimant)
        return arena_format(arena, "the app %s declares it too", facts->claimant);
    if (live->by_role[ROLE_APP])
        return arena_format(arena, "%s applies it too",
                            live_latest(live, live->by_role[ROLE_APP])->name);
    Managers rivals = live_select(live, is_applier);
    Tenure tenure = facts->record->tenure;
    if (tenure != TENURE_WHOLE)
        rivals |= live->by_role[ROLE_DEPLOYER];
    /* Nothing says who made it, so whatever anyone else put there counts. */
    if (tenure == TENURE_NONE)
        rivals |= live->by_role[ROLE_CONTROLLER] | live->by_role[ROLE_PERSON];
    Vector theirs = others_fields(live, rivals, true);
    VECTOR_EACH (const Place, place, &theirs) {
        const Manager *rival = live_latest(live, place->owners & rivals);
        if (!*rival->subresource)
            return arena_format(arena, "%s has fields in it", rival->name);
    }
    bool is_borrowed = tenure == TENURE_JOINED || (tenure == TENURE_NONE && facts->is_mapping);
    return is_borrowed ? "it existed before the app declared it" : nullptr;
}

static bool release_removes_something(Live *live) {
    Managers self = live->by_role[ROLE_SELF];
    Vector ours = others_fields(live, self, false);
    VECTOR_EACH (const Place, place, &ours)
        if (!(place->owners & ~self))
            return true;
    return false;
}

static const char *held_because(Arena *arena, const PruneFacts *facts) {
    const ObjectRecord *record = facts->record;
    if ((record->flags & OBJECT_PRUNE_CONFIRMED) ||
        (switches_of(facts->live->object) & SWITCH_PRUNE_ALWAYS))
        return nullptr;
    if (object_is_precious(&record->id))
        return arena_format(arena, "deleting a %s destroys what it holds", record->id.kind);
    if (facts->owns)
        return arena_format(arena, "it owns %s", facts->owns);
    if (facts->retired)
        return "its app is no longer configured";
    if (facts->is_mapping)
        return nullptr;
    if (record->flags & OBJECT_IN_EMPTY_RENDER)
        return "the app rendered no objects at all";
    if (record->flags & OBJECT_IN_MASS_PRUNE)
        return "more than half of the app's objects went at once";
    return nullptr;
}

static bool is_still_ours(const PruneFacts *facts) {
    const char *uid = facts->record->uid;
    const Node *metadata = node_find(facts->live->object, "metadata");
    if (uid && !text_equal(uid, NODE_TEXT(metadata, "uid")))
        return false;
    return facts->live->by_role[ROLE_SELF] && !node_find(metadata, "deletionTimestamp");
}

PruneDecision plan_prune(Arena *arena, const PruneFacts *facts) {
    if (!facts->live || !is_still_ours(facts))
        return (PruneDecision){PRUNE_FORGET, "it is gone, or no longer the app's"};
    if (facts->disabled ||
        (switches_of(facts->live->object) & (SWITCH_PRUNE_DISABLED | SWITCH_IGNORE)))
        return (PruneDecision){PRUNE_ABANDON, "pruning is disabled for it"};

    const char *shared = shared_because(arena, facts);
    if (shared && !release_removes_something(facts->live))
        return (PruneDecision){PRUNE_RELEASE, shared};
    if (!shared && facts->shelters)
        return (PruneDecision){PRUNE_PROTECT, arena_format(arena, "it holds %s", facts->shelters)};
    const char *held = held_because(arena, facts);
    if (held)
        return (PruneDecision){PRUNE_HOLD, held};
    return shared ? (PruneDecision){PRUNE_RELEASE, shared} : (PruneDecision){PRUNE_DELETE, ""};
}
