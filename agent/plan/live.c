#include "agent/plan/live.h"

#include <string.h>

#include "agent/plan/marks.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

Place *place_at(const Live *live, Place *parent, size_t position) {
    if (!parent->children) {
        parent->children = ARENA_ARRAY(live->arena, Place, node_count(parent->node));
        for (size_t i = 0; i < node_count(parent->node); i++)
            parent->children[i] = (Place){.node = node_at(parent->node, i), .parent = parent};
    }
    return &parent->children[position];
}

Place *place_of_key(const Live *live, Place *parent, const char *key) {
    const Node *child = parent ? node_find(parent->node, key) : nullptr;
    return child ? place_at(live, parent, node_position(child)) : nullptr;
}

/* A key can hold a default that was never sent: a port's protocol. */
static bool has_same_key(const Node *item, const Node *wanted, const Node *key_fields) {
    if (!key_fields)
        return node_equal(item, wanted);
    NODE_EACH (field, key_fields) {
        const Node *live_value = node_find(item, field->key);
        const Node *wanted_value = node_find(wanted, field->key);
        bool is_defaulted = node_is_nothing(wanted_value) &&
                            (!text_equal(field->key, "protocol") ||
                             TEXT_IS_ONE_OF(node_text_or_empty(live_value), "TCP", ""));
        if (!is_defaulted &&
            !text_equal(node_text_or_empty(live_value), node_text_or_empty(wanted_value)))
            return false;
    }
    return true;
}

static Place *find_item(const Live *live, Place *list, const Node *wanted, size_t likely) {
    size_t count = node_is_list(list->node) ? node_count(list->node) : 0;
    for (size_t step = 0; step < count; step++) {
        size_t position = (likely + step) % count;
        if (has_same_key(node_at(list->node, position), wanted, list->keys))
            return place_at(live, list, position);
    }
    return nullptr;
}

Place *place_matching(const Live *live, Place *parent, const Node *wanted, size_t position) {
    if (!parent)
        return nullptr;
    if (wanted->key)
        return place_of_key(live, parent, wanted->key);
    return find_item(live, parent, wanted, position);
}

Place *place_of_entry(const Live *live, Place *parent, const Node *entry) {
    if (text_starts_with(entry->key, "f:"))
        return place_of_key(live, parent, entry->key + 2);
    bool is_keyed = text_starts_with(entry->key, "k:");
    if (!is_keyed && !text_starts_with(entry->key, "v:"))
        return nullptr;
    Node *key = nullptr;
    AUTO_ERROR Error *error = json_parse(live->arena, entry->key + 2, strlen(entry->key + 2), &key);
    if (error)
        return nullptr;
    if (is_keyed && node_count(key) > node_count(parent->keys))
        parent->keys = key;
    return find_item(live, parent, key, 0);
}

bool place_is_atomic(const Place *place) {
    return !place->within && (place->owners || !node_is_map(place->node));
}

static void record_owner(const Live *live, Place *place, const Node *fields, Managers owner) {
    NODE_EACH (entry, fields) {
        if (text_equal(entry->key, ".")) {
            place->owners |= owner;
            continue;
        }
        place->within |= owner;
        Place *child = place_of_entry(live, place, entry);
        if (!child && text_starts_with(entry->key, "f:"))
            vector_push(live->arena, &place->absent, entry->key + 2);
        else if (child && node_count(entry) == 0)
            child->owners |= owner;
        else if (child)
            record_owner(live, child, entry, owner);
    }
}

static Role role_of(const Manager *manager, const Viewpoint *viewpoint) {
    const char *name = manager->name;
    if (text_equal(name, viewpoint->self))
        return ROLE_SELF;
    if (text_equal(name, AUXILIARY_MANAGER))
        return ROLE_AUXILIARY;
    if (text_starts_with(name, MANAGER_PREFIX)) {
        bool has_withdrawn =
            viewpoint->has_withdrawn && viewpoint->has_withdrawn(viewpoint->context, name);
        return has_withdrawn ? ROLE_DEPLOYER : ROLE_APP;
    }
    /* Plain "kubectl" is a server-side apply, or else `kubectl scale`. */
    bool deploys =
        (text_equal(name, "kubectl") && manager->applies) ||
        TEXT_IS_ONE_OF(name, "kubectl-client-side-apply", "kubectl-last-applied", "kubectl-create",
                       "kubectl-replace", "before-first-apply", "kustomize-controller", "flux",
                       "flux-client-side-apply", "argocd-controller",
                       "argocd-application-controller", "sinker.influxdata.io");
    if (deploys && !*manager->subresource)
        return ROLE_DEPLOYER;
    return text_starts_with(name, "kubectl") ? ROLE_PERSON : ROLE_CONTROLLER;
}

Live *live_read(Arena *arena, Node *object, const Viewpoint *viewpoint) {
    Live *live = ARENA_NEW(arena, Live);
    live->arena = arena;
    live->object = object;
    live->root.node = object;
    NODE_EACH (entry, NODE_GET(object, "metadata", "managedFields")) {
        /* Any further entries share the last bit, as an applier whose fields are never touched. */
        size_t position =
            live->manager_count < MOST_MANAGERS ? live->manager_count++ : MOST_MANAGERS - 1;
        Manager *manager = &live->managers[position];
        *manager = (Manager){
            .name = NODE_TEXT(entry, "manager"),
            .subresource = NODE_TEXT(entry, "subresource"),
            .applies = text_equal(NODE_TEXT(entry, "operation"), "Apply"),
            .entry = entry,
        };
        manager->role = position == MOST_MANAGERS - 1 ? ROLE_APP : role_of(manager, viewpoint);
        live->by_role[manager->role] |= MANAGER_BIT(position);
        record_owner(live, &live->root, node_find(entry, "fieldsV1"), MANAGER_BIT(position));
    }
    return live;
}

const Manager *live_latest(const Live *live, Managers set) {
    const Manager *latest = nullptr;
    for (size_t i = 0; i < live->manager_count; i++) {
        const Manager *manager = &live->managers[i];
        if (!(set & MANAGER_BIT(i)))
            continue;
        if (!latest ||
            strcmp(NODE_TEXT(manager->entry, "time"), NODE_TEXT(latest->entry, "time")) >= 0)
            latest = manager;
    }
    return latest;
}

Managers live_select(const Live *live, bool (*accepts)(const Manager *manager)) {
    Managers set = 0;
    for (size_t i = 0; i < live->manager_count; i++)
        if (accepts(&live->managers[i]))
            set |= MANAGER_BIT(i);
    return set;
}

bool manager_is_kubectl(const Manager *manager) {
    return text_starts_with(manager->name, "kubectl");
}

static void describe_metadata(Buffer *out, const Node *metadata) {
    json_write(out, node_find(metadata, "generation"), 0);
    json_write(out, node_find(metadata, "deletionTimestamp"), 0);
    json_write(out, node_find(metadata, "labels"), JSON_SORTED);
    NODE_EACH (annotation, node_find(metadata, "annotations")) {
        /* The first is written with the status. The second may hold secrets. */
        if (!TEXT_IS_ONE_OF(annotation->key, "deployment.kubernetes.io/revision", LAST_APPLIED))
            buffer_format(out, "%s=%s\n", annotation->key, node_text_or_empty(annotation));
    }
    NODE_EACH (entry, node_find(metadata, "managedFields")) {
        const char *manager = NODE_TEXT(entry, "manager");
        if (text_equal(NODE_TEXT(entry, "subresource"), "status") &&
            !text_starts_with(manager, MANAGER_PREFIX))
            continue;
        buffer_append_text(out, manager);
        json_write(out, node_find(entry, "fieldsV1"), JSON_SORTED);
    }
}

uint64_t live_fingerprint(const SecretKey *key, const Node *object) {
    const Node *metadata = node_find(object, "metadata");
    AUTO_BUFFER Buffer facts = {};
    buffer_append_text(&facts, NODE_TEXT(metadata, "uid"));
    /* Without a generation, metadata cannot show that only the status changed. */
    if (node_find(metadata, "generation"))
        describe_metadata(&facts, metadata);
    else
        buffer_append_text(&facts, NODE_TEXT(metadata, "resourceVersion"));
    uint64_t hash =
        key ? secret_hash(key, buffer_bytes(&facts)) : digest_quick(facts.data, facts.length);
    return hash | 1;
}
