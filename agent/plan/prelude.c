/* prelude.c: the JSON patches for changes that server-side apply alone cannot make. */
#include "agent/plan/marks.h"
#include "agent/plan/others.h"
#include "agent/plan/planner.h"
#include "transform/base/text.h"
#include "transform/tree/pointer.h"

/* The server refuses Recreate while its own defaults for a rolling update are there. */
static Node *strategy_prelude(const Planner *planner) {
    const Node *wanted = NODE_GET(planner->facts->wanted, "spec", "strategy");
    const Node *live = NODE_GET(planner->live->object, "spec", "strategy");
    if (!object_is(planner->facts->id, "apps", "Deployment") || !node_find(live, "rollingUpdate") ||
        !text_equal(NODE_TEXT(wanted, "type"), "Recreate") ||
        !node_is_nothing(node_find(wanted, "rollingUpdate")))
        return nullptr;
    Node *patch = patch_new(planner->live);
    patch_add(planner->arena, patch, "replace", live, node_clone(planner->arena, wanted));
    return patch;
}

static bool stands_in_for(const Planner *planner, const Place *place, const Node *absent) {
    Managers owners = place->owners | place->within;
    if (place->declared || !owners || (owners & ~live_select(planner->live, manager_is_kubectl)))
        return false;
    return absent->key || node_equal(node_find(place->node, "name"), node_find(absent, "name"));
}

/* A person who edits a port's number, or turns `value` into `valueFrom`, removes one thing and adds
 * another that cannot stand beside it. Only a single patch can swap them back. */
static bool swap_back(const Planner *planner, Node *patch, Place *parent, const Node *absent) {
    Arena *arena = planner->arena;
    size_t before = node_count(patch);
    for (size_t position = node_count(parent->node); position-- > 0;) {
        const Place *sibling = place_at(planner->live, parent, position);
        if (stands_in_for(planner, sibling, absent))
            patch_add(arena, patch, "remove", sibling->node, nullptr);
    }
    if (node_count(patch) == before)
        return false;
    AUTO_BUFFER Buffer pointer = {};
    pointer_append(&pointer, parent->node);
    pointer_append_key(&pointer, absent->key ? absent->key : "-");
    Node *step = node_append_map(arena, patch);
    node_put_string(arena, step, "op", "add");
    node_put_string(arena, step, "path", buffer_text(&pointer));
    node_put(arena, step, "value", node_clone(arena, absent));
    return true;
}

Node *prelude_for(const Planner *planner) {
    if (!planner->facts->was_refused)
        return strategy_prelude(planner);
    Node *patch = patch_new(planner->live);
    VECTOR_EACH (const Field, field, &planner->vanished)
        if (swap_back(planner, patch, field->absent_from, field->absent_part))
            return patch;
    return nullptr;
}
