#include "agent/plan/others.h"

#include <string.h>

#include "agent/plan/defaults.h"
#include "agent/plan/fields.h"
#include "agent/plan/marks.h"
#include "transform/base/text.h"
#include "transform/tree/pointer.h"

typedef struct {
    Live *live;
    Managers set;
    bool chosen_only;
    /* Client-side deployers, who own the server's defaults too. Their annotation tells which. */
    Managers annotating;
    Vector found;
} Search;

static bool keeps_last_applied(const Manager *manager) {
    return manager->role == ROLE_DEPLOYER && !manager->applies &&
           (text_equal(manager->name, "kubectl-client-side-apply") ||
            text_starts_with(manager->name, "argocd-"));
}

static Managers annotating_managers(Live *live) {
    Managers set = live_select(live, keeps_last_applied);
    return set && fields_mark_last_applied(live) ? set : 0;
}

static bool is_unchosen(const Place *place, Managers owners, Managers annotating) {
    bool is_empty_map = node_is_map(place->node) && node_count(place->node) == 0;
    bool is_emptied =
        is_empty_map && TEXT_IS_ONE_OF(place->node->key, "labels", "annotations", "data");
    return is_emptied || node_is_default(place->node) ||
           (!(owners & ~annotating) && !place->in_last_applied);
}

static bool is_argo(const Manager *manager) {
    return text_starts_with(manager->name, "argocd-");
}

/* Argo CD tracks its objects by a label that people use too. */
static bool is_tracking_label(const Live *live, const Place *place) {
    return text_equal(place->node->key, "app.kubernetes.io/instance") &&
           node_is_top_metadata(place->node) && !(place->owners & ~live_select(live, is_argo));
}

static bool is_of_interest(const Search *search, const Place *place) {
    Managers owners = place->owners & search->set;
    if (!owners || place->declared)
        return false;
    if (!search->chosen_only)
        return !node_is_mark(place->node);
    return !node_is_bookkeeping(place->node) && !node_is_injected(place->node) &&
           !is_tracking_label(search->live, place) &&
           !is_unchosen(place, owners, search->annotating);
}

static void search_below(Search *search, Place *place) {
    size_t found_before = search->found.count;
    Place *item_key = nullptr;
    for (size_t position = 0; position < node_count(place->node); position++) {
        Place *child = place_at(search->live, place, position);
        bool is_status = !place->parent && text_equal(child->node->key, "status");
        if (child->declared_whole || (is_status && search->chosen_only))
            continue;
        if (child->within & search->set)
            search_below(search, child);
        else if (child->within || !is_of_interest(search, child))
            continue;
        else if (place_is_item_key(child))
            item_key = item_key ? item_key : child;
        else
            vector_push(search->live->arena, &search->found, child);
    }
    /* An item's key is already in the path of its other fields. */
    if (item_key && search->found.count == found_before && !place->declared)
        vector_push(search->live->arena, &search->found, item_key);
}

Vector others_fields(Live *live, Managers set, bool chosen_only) {
    Search search = {.live = live, .set = set, .chosen_only = chosen_only};
    if (!set)
        return search.found;
    if (chosen_only && (set & live->by_role[ROLE_DEPLOYER]))
        search.annotating = annotating_managers(live);
    search_below(&search, &live->root);
    return search.found;
}

void patch_add(Arena *arena, Node *patch, const char *operation, const Node *target, Node *value) {
    AUTO_BUFFER Buffer pointer = {};
    pointer_append(&pointer, target);
    Node *step = node_append_map(arena, patch);
    node_put_string(arena, step, "op", operation);
    node_put_string(arena, step, "path", buffer_text(&pointer));
    if (value)
        node_put(arena, step, "value", value);
}

Node *patch_new(const Live *live) {
    Node *patch = node_new(live->arena, NODE_LIST, nullptr);
    const Node *version = NODE_GET(live->object, "metadata", "resourceVersion");
    /* The server answers a stale version here with a plain conflict. */
    if (version)
        patch_add(live->arena, patch, "replace", version, node_clone(live->arena, version));
    return patch;
}

typedef struct {
    const Live *live;
    Managers manager;
    Managers annotating;
    bool took_something;
} Stripping;

static bool is_given_up(Stripping *stripping, const Place *place) {
    if (place->declared_whole || node_is_mark(place->node)) {
        bool is_ours = place->declared || (place->owners & stripping->live->by_role[ROLE_SELF]);
        stripping->took_something |= is_ours;
        return is_ours;
    }
    /* Once the annotation is gone, nothing could tell these defaults from leftovers. */
    return text_equal(place->node->key, LAST_APPLIED) ||
           (!place->within && is_unchosen(place, stripping->manager, stripping->annotating));
}

/* Removes from `fields`, a part of one manager's fieldsV1, what that manager gives up. */
static void strip(Stripping *stripping, Node *fields, Place *place) {
    for (size_t position = node_count(fields); position-- > 0;) {
        Node *entry = node_at(fields, position);
        Place *child = place_of_entry(stripping->live, place, entry);
        if (!child)
            continue;
        bool had_parts = node_count(entry) > 0;
        strip(stripping, entry, child);
        if (is_given_up(stripping, child) ||
            (node_count(entry) == 0 && (had_parts || child->declared)))
            node_remove(entry);
    }
    Node *itself = node_find(fields, ".");
    if (place->declared || node_count(fields) == 1)
        node_remove(itself);
}

bool patch_take_over(Live *live, Node *patch) {
    Managers givers = live->by_role[ROLE_DEPLOYER] | live->by_role[ROLE_AUXILIARY];
    if (!givers || !live->by_role[ROLE_SELF])
        return false;
    const Node *current = NODE_GET(live->object, "metadata", "managedFields");
    Node *entries = node_clone(live->arena, current);
    Stripping stripping = {.live = live, .annotating = annotating_managers(live)};
    for (size_t position = live->manager_count; position-- > 0;) {
        stripping.manager = MANAGER_BIT(position);
        if (!(givers & stripping.manager))
            continue;
        Node *fields = node_find(node_at(entries, position), "fieldsV1");
        strip(&stripping, fields, &live->root);
        if (node_count(fields) == 0)
            node_remove(node_at(entries, position));
    }
    const Node *annotation = NODE_GET(live->object, "metadata", "annotations", LAST_APPLIED);
    if (!stripping.took_something && !annotation)
        return false;
    patch_add(live->arena, patch, "replace", current, entries);
    if (annotation)
        patch_add(live->arena, patch, "remove", annotation, nullptr);
    return true;
}

static const Place *outermost_removable(const Place *place, Managers set) {
    for (const Place *parent = place->parent; !parent->declared; parent = parent->parent) {
        bool is_shared = (parent->owners | parent->within) & ~set;
        if (is_shared || !parent->parent->parent ||
            TEXT_IS_ONE_OF(parent->node->key, "labels", "annotations"))
            break;
        place = parent;
    }
    return place;
}

void patch_remove(const Live *live, Node *patch, const Vector *places, Managers set) {
    const Place *previous = nullptr;
    /* Last first, so that the positions of list items stay right. */
    for (size_t i = places->count; i-- > 0;) {
        const Place *place = outermost_removable(places->items[i], set);
        if (place != previous && !place_is_item_key(place))
            patch_add(live->arena, patch, "remove", place->node, nullptr);
        previous = place;
    }
}
