/* tenure.c: what others have in an object, and what that means for the app's hold on it. */
#include "agent/plan/marks.h"
#include "agent/plan/others.h"
#include "agent/plan/planner.h"
#include "transform/base/text.h"
#include "transform/tree/leaves.h"

/* What the control plane fills in, such as a bound volume's name, makes an object nobody's. */
static bool is_stranger(const Manager *manager) {
    return manager->role == ROLE_CONTROLLER && !*manager->subresource &&
           !text_starts_with(manager->name, "kube-") && !text_equal(manager->name, "k3s");
}

static bool has_content_of(Live *live, Managers set) {
    Vector places = others_fields(live, set, true);
    VECTOR_EACH (const Place, place, &places) {
        const Place *top = place;
        while (top->parent->parent)
            top = top->parent;
        if (!text_equal(top->node->key, "metadata"))
            return true;
    }
    return false;
}

static bool writes_subresource(const Manager *manager) {
    return *manager->subresource;
}

static Tenure first_tenure(Live *live, bool is_recovered) {
    if (live->by_role[ROLE_DEPLOYER])
        return has_content_of(live, live_select(live, is_stranger)) ? TENURE_JOINED : TENURE_TAKEN;
    /* What people add to an object that an earlier ledger had came after the app. */
    Managers others =
        live->by_role[ROLE_CONTROLLER] | (is_recovered ? 0 : live->by_role[ROLE_PERSON]);
    others &= ~live_select(live, writes_subresource);
    return live->by_role[ROLE_APP] || has_content_of(live, others) ? TENURE_JOINED : TENURE_NONE;
}

/* The undeclared fields that belong to `set` alone. */
static Vector fields_only_of(Planner *planner, Managers set) {
    Vector all = others_fields(planner->live, set, true);
    Vector theirs = {};
    VECTOR_EACH (const Place, place, &all)
        if (!(place->owners & ~set))
            vector_push(planner->arena, &theirs, place);
    return theirs;
}

static void report_leftovers(Planner *planner, const Vector *places) {
    VECTOR_EACH (const Place, place, places)
        planner_report(
            planner, FINDING_LEFTOVER, leaf_path(planner->arena, place->node), nullptr,
            "left by %s and not in git; add it to git, or remove it with `syncctl adopt`",
            live_latest(planner->live, place->owners)->name);
}

static void report_foreign(Planner *planner, const Vector *places) {
    VECTOR_EACH (const Place, place, places)
        planner_report(planner, FINDING_FOREIGN, leaf_path(planner->arena, place->node), nullptr,
                       "added by %s and not in git; it stays",
                       live_latest(planner->live, place->owners)->name);
}

/* Returns the places that are spared. */
static Vector plan_removal(Planner *planner, Node *patch, const Vector *places, Managers set) {
    Vector removed = {};
    Vector spared = {};
    VECTOR_EACH (const Place, place, places) {
        bool stays =
            withhold_spares(planner, place->node) || withhold_is_autoscaled(planner, place);
        vector_push(planner->arena, stays ? &spared : &removed, place);
        if (!stays)
            changes_add_removal(planner, place);
    }
    patch_remove(planner->live, patch, &removed, set);
    return spared;
}

void tenure_review(Planner *planner) {
    Live *live = planner->live;
    const ObjectFacts *facts = planner->facts;
    ObjectPlan *plan = &planner->plan;
    if (plan->tenure == TENURE_NONE)
        plan->tenure = first_tenure(live, facts->is_recovered);

    Managers deployers = plan->tenure == TENURE_TAKEN ? live->by_role[ROLE_DEPLOYER] : 0;
    Managers people = plan->tenure == TENURE_JOINED ? 0 : live_select(live, manager_is_kubectl);
    people &= ~deployers;
    Vector leftovers = fields_only_of(planner, deployers);
    Vector foreign = fields_only_of(planner, people);
    if (plan->tenure == TENURE_TAKEN && leftovers.count == 0)
        plan->tenure = TENURE_WHOLE;

    if (!(live->root.within & ~live->by_role[ROLE_SELF]))
        return;

    /* One sort of step to a patch, since each shifts what the next would point at. */
    Node *patch = patch_new(live);
    size_t idle_length = node_count(patch);
    bool merges = (switches_of(facts->wanted) | switches_of(live->object)) & SWITCH_MERGE;
    bool takes_over = !merges && patch_take_over(live, patch);
    if (!takes_over && facts->adopting)
        leftovers = plan_removal(planner, patch, &leftovers, deployers);
    if (node_count(patch) == idle_length && facts->exclusive)
        foreign = plan_removal(planner, patch, &foreign, people);
    if (node_count(patch) > idle_length)
        plan->cleanup = patch;
    report_leftovers(planner, &leftovers);
    report_foreign(planner, &foreign);
}
