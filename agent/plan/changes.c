/* changes.c: the differences between declared and live fields, leaf by leaf, with no secret. */
#include "agent/plan/defaults.h"
#include "agent/plan/likeness.h"
#include "agent/plan/marks.h"
#include "agent/plan/planner.h"
#include "transform/base/text.h"
#include "transform/tree/leaves.h"

static void note_public_leaf(void *context, Node *leaf, const char *path) {
    Planner *planner = context;
    if (!(leaf->flags & NODE_SECRET))
        map_put(planner->arena, &planner->public_paths, arena_strdup(planner->arena, path), leaf);
    for (const Node *node = leaf; node; node = node->parent)
        planner->has_secret_keys |= (node->flags & NODE_SECRET_KEY) != 0;
}

/* The ledger has only hashes of secrets, so any live leaf that it does not show in clear may be
 * one of them. */
static void mark_unless_public(void *context, Node *leaf, const char *path) {
    const Planner *planner = context;
    if (!map_get(&planner->public_paths, path))
        leaf->flags |= NODE_SECRET | (planner->has_secret_keys && leaf->key ? NODE_SECRET_KEY : 0);
}

void changes_prepare(Planner *planner) {
    Node *object = planner->live->object;
    if (object_is(planner->facts->id, "", "Secret"))
        node_mark_secret(node_find(object, "data"));
    if (!planner->facts->recorded)
        return;
    leaves_walk(planner->facts->recorded, note_public_leaf, planner);
    NODE_EACH (part, object)
        if (!text_equal(part->key, "metadata"))
            leaves_walk(part, mark_unless_public, planner);
    static const char *const maps[] = {"labels", "annotations"};
    for (size_t i = 0; i < ARRAY_LENGTH(maps); i++)
        if (NODE_GET(object, "metadata", maps[i]))
            leaves_walk(NODE_GET(object, "metadata", maps[i]), mark_unless_public, planner);
}

static void add_change(Planner *planner, const Change *common, Node *wanted, Node *live) {
    Change *change = ARENA_NEW(planner->arena, Change);
    *change = *common;
    if (!wanted)
        change->kind = CHANGE_REMOVE;
    else
        change->kind = live ? CHANGE_SET : CHANGE_ADD;
    if (!change->path)
        change->path = wanted ? leaf_path(planner->arena, wanted) : leaf_path(planner->arena, live);
    change->live = live ? leaf_show(planner->arena, live) : nullptr;
    if (wanted) {
        change->wanted = leaf_show(planner->arena, wanted);
        change->origin = wanted->origin;
    }
    vector_push(planner->arena, &planner->plan.changes, change);
}

static void add_removed_leaves(Planner *planner, const Change *common, Node *live) {
    if (node_is_leaf(live))
        add_change(planner, common, nullptr, live);
    NODE_EACH (child, live)
        add_removed_leaves(planner, common, child);
}

static void add_differences(Planner *planner, const Change *common, Node *wanted, Node *live) {
    bool is_builtin = planner->facts->is_builtin;
    if (live && likeness_of(wanted, live, is_builtin) == ALIKE)
        return;
    if (node_is_leaf(wanted) || (live && live->kind != wanted->kind)) {
        if (live || likeness_of(wanted, nullptr, is_builtin) == UNLIKE)
            add_change(planner, common, wanted, live);
        return;
    }
    for (size_t i = 0; i < node_count(wanted); i++)
        add_differences(planner, common, node_at(wanted, i), counterpart(wanted, i, live));
    for (size_t i = 0; i < node_count(live); i++) {
        Node *child = node_at(live, i);
        if (!counterpart(live, i, wanted) && likeness_of_extra(child, is_builtin) != ALIKE)
            add_removed_leaves(planner, common, child);
    }
}

void changes_add(Planner *planner, const Field *field, const Change *common) {
    Node *live = field->live ? field->live->node : nullptr;
    size_t before = planner->plan.changes.count;
    if (!node_is_leaf(field->wanted))
        add_differences(planner, common, field->wanted, live);
    if (planner->plan.changes.count > before)
        return;
    Change whole = *common;
    whole.path = field->path;
    add_change(planner, &whole, field->wanted, live);
}

void changes_add_removal(Planner *planner, const Place *place) {
    Change common = {.field_path = leaf_path(planner->arena, place->node)};
    add_removed_leaves(planner, &common, place->node);
}

static void add_dropped(Planner *planner, Node *wanted, const Node *live) {
    if (node_is_leaf(wanted)) {
        bool is_exempt =
            wanted->kind == NODE_NULL || (planner->facts->is_builtin && node_is_zero(wanted));
        if (!live && !is_exempt)
            vector_push(planner->arena, &planner->plan.dropped, wanted);
        return;
    }
    /* A webhook has inserted items, and nothing says where. */
    if (node_is_list(wanted) && node_count(live) > node_count(wanted) && !list_key_field(wanted))
        return;
    for (size_t i = 0; i < node_count(wanted); i++)
        add_dropped(planner, node_at(wanted, i), counterpart(wanted, i, live));
}

void changes_add_dropped(Planner *planner, const Field *field) {
    add_dropped(planner, field->wanted, field->live ? field->live->node : nullptr);
}
