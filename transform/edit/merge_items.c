/* merge_items.c: strategic merge patches: lists whose items are matched by key. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/merge.h"
#include "transform/edit/value.h"

enum {
    MULTIPLIED_ITEM_LIMIT = 1000,
};

typedef struct {
    Render *render;
    Arena scratch;
    Schema item_schema;
    MergeKeys keys;
    Vector items;
    Vector patch_items;
    Vector *changes; /* The patch's items; `items` itself for a list that the patch brought. */
    Vector result;
} Merge;

static void close_merge(Merge *merge) {
    arena_free(&merge->scratch);
}

static const Node *key_field(const Node *item, const char *key) {
    return *key ? node_find(item, key) : item;
}

bool merge_item_is_empty(const Node *item) {
    return !item || item->kind == NODE_NULL || (item->kind == NODE_MAP && item->length == 0);
}

/* Merges one pair, either of which may be absent. `out_item` is nullptr if the item is to go. */
static Error *merge_pair(Merge *merge, Node *item, Node *change, Node **out_item) {
    bool removed = false;
    bool both = item && change && item != change;
    Node *merged = item ? item : change;
    for (size_t i = 0; both && i < merge->keys.count; i++) {
        /* Naming an item is not writing its key. */
        const Node *own = key_field(item, merge->keys.names[i]);
        Node *naming = (Node *)key_field(change, merge->keys.names[i]);
        if (own && naming && node_equal(own, naming))
            naming->origin = own->origin;
    }
    if (both && text_equal(NODE_TEXT(change, "$patch"), "replace")) {
        render_warn(merge->render, &change->origin,
                    "`$patch: replace` has no effect on an item that the list already has");
        merged = change; /* Until the old item takes its place back. */
    }
    if (merged && !(both && node_is_scalar(item) && node_is_scalar(change)))
        TRY(merge_value(merge->render, merged, change, merge->item_schema, &removed));
    *out_item = removed || merge_item_is_empty(merged) ? nullptr : merged;
    /* kustomize writes a scalar item back as bare text, unless both lists have it. */
    if (!both && !*merge->keys.names[0] && !text_is_empty(node_text(*out_item)))
        value_untype(merged);
    return nullptr;
}

/* The usual case: one key, which every item has. */

typedef struct {
    Node *first;
    Node *last; /* Of items with one key, the last takes the place of the first. */
    Node *change;
} Slot;

static bool all_have_key(const Vector *items, const char *key) {
    VECTOR_EACH (Node, item, items)
        if (text_is_empty(node_text(key_field(item, key))))
            return false;
    return true;
}

static Slot *slot_for(Merge *merge, Map *slots, Vector *order, const Node *item) {
    const char *name = key_field(item, merge->keys.names[0])->text;
    Slot *slot = map_get(slots, name);
    if (!slot) {
        slot = ARENA_NEW(&merge->scratch, Slot);
        map_put(&merge->scratch, slots, name, slot);
        vector_push(&merge->scratch, order, slot);
    }
    return slot;
}

static Error *merge_by_one_key(Merge *merge) {
    Map slots = {};
    Vector order = {};
    VECTOR_EACH (Node, change, merge->changes) {
        Slot *slot = slot_for(merge, &slots, &order, change);
        slot->change = slot->change ? slot->change : change;
    }
    VECTOR_EACH (Node, item, &merge->items) {
        Slot *slot = slot_for(merge, &slots, &order, item);
        slot->first = slot->first ? slot->first : item;
        slot->last = item;
    }
    VECTOR_EACH (Slot, slot, &order) {
        Node *merged = nullptr;
        TRY(merge_pair(merge, slot->first, slot->change, &merged));
        if (merged)
            vector_push(&merge->scratch, &merge->result, slot->last ? slot->last : merged);
    }
    return nullptr;
}

/* Several keys, or items that lack theirs. Repositories depend on the exact outcome, in which a
 * missing key matches nothing when items are paired, and any value when they are placed. */

typedef struct {
    const char *values[MERGE_KEY_LIMIT];
    size_t count;
} Identity;

static Identity identity_of(const MergeKeys *keys, const Node *item) {
    Identity identity = {.count = keys->count};
    for (size_t i = 0; i < keys->count; i++)
        identity.values[i] = node_text_or_empty(key_field(item, keys->names[i]));
    return identity;
}

static bool same_identity(const Identity *left, const Identity *right) {
    for (size_t i = 0; i < left->count; i++)
        if (!text_equal(left->values[i], right->values[i]))
            return false;
    return true;
}

static void add_identities(Merge *merge, const Vector *items, Vector *identities) {
    VECTOR_EACH (Node, item, items) {
        Identity *identity = ARENA_NEW(&merge->scratch, Identity);
        *identity = identity_of(&merge->keys, item);
        bool seen = false;
        VECTOR_EACH (Identity, other, identities)
            seen = seen || same_identity(identity, other);
        if (!seen)
            vector_push(&merge->scratch, identities, identity);
    }
}

/* Two identities that differ only in what one leaves out both become the fuller one. */
static void complete_identities(const Identity *left, Identity *out_left, Identity *right) {
    Identity fuller = *left;
    bool share = false;
    for (size_t i = 0; i < left->count; i++) {
        bool same = text_equal(left->values[i], right->values[i]);
        if (!same && *left->values[i] && *right->values[i])
            return;
        share |= same;
        fuller.values[i] = *left->values[i] ? left->values[i] : right->values[i];
    }
    if (share)
        *out_left = *right = fuller;
}

/* Leaves out the keys that no item has, unless that is all of them. */
static void drop_unused_keys(MergeKeys *keys, const Vector *identities) {
    size_t kept = 0;
    for (size_t i = 0; i < keys->count; i++) {
        bool used = false;
        VECTOR_EACH (Identity, identity, identities)
            used |= *identity->values[i] != '\0';
        if (!used)
            continue;
        VECTOR_EACH (Identity, identity, identities)
            identity->values[kept] = identity->values[i];
        keys->names[kept++] = keys->names[i];
    }
    keys->count = kept > 0 ? kept : keys->count;
    VECTOR_EACH (Identity, identity, identities)
        identity->count = keys->count;
}

static Node *find_item(const MergeKeys *keys, const Vector *items, const Identity *identity) {
    VECTOR_EACH (Node, item, items) {
        bool compared = false;
        bool differs = false;
        for (size_t i = 0; i < keys->count; i++) {
            if (!*identity->values[i])
                continue;
            compared = true;
            differs |=
                !text_equal(value_text(key_field(item, keys->names[i])), identity->values[i]);
        }
        const Node *first_key = key_field(item, keys->names[0]);
        if (compared ? !differs : first_key && !*value_text(first_key))
            return item;
    }
    return nullptr;
}

static bool takes_place_of(const MergeKeys *keys, const Identity *identity, const Node *item) {
    for (size_t i = 0; i < identity->count; i++) {
        const Node *field = key_field(item, keys->names[i]);
        if (!field || (*identity->values[i] && !text_equal(value_text(field), identity->values[i])))
            return false;
    }
    return identity->count > 0;
}

/* Puts `item` in the place of all that have its identity, or last. nullptr removes them. */
static void place(Merge *merge, Vector *list, const Identity *identity, Node *item) {
    size_t kept = 0;
    bool placed = !item;
    VECTOR_EACH (Node, other, list) {
        if (merge_item_is_empty(other) || identity->count == 0)
            continue;
        bool displaced = takes_place_of(&merge->keys, identity, other);
        if (!displaced || item)
            list->items[kept++] = displaced ? item : other;
        placed |= displaced;
    }
    list->count = kept;
    if (!placed)
        vector_push(&merge->scratch, list, item);
}

static void place_old_item(Merge *merge, Node *item) {
    Identity identity = {};
    for (size_t i = 0; i < merge->keys.count; i++) {
        const Node *field = key_field(item, merge->keys.names[i]);
        if (field)
            identity.values[identity.count++] = value_text(field);
        else
            vector_push(&merge->scratch, &merge->result, item);
    }
    if (merge->keys.count > 1)
        place(merge, &merge->result, &identity, nullptr);
    place(merge, &merge->result, &identity, node_is_nothing(item) ? nullptr : item);
}

static void warn_of_partial_keys(const Merge *merge) {
    VECTOR_EACH (Node, change, merge->changes) {
        Identity identity = identity_of(&merge->keys, change);
        const Node *item = find_item(&merge->keys, &merge->items, &identity);
        for (size_t i = 0; i < identity.count && merge->changes != &merge->items; i++) {
            const char *key = merge->keys.names[i];
            if (!*identity.values[i] && (i == 0 || node_find(item, key)))
                render_warn(merge->render, &change->origin,
                            "this item has no `%s`, so it is not merged as it seems; add one", key);
        }
    }
}

static Error *merge_by_any_keys(Merge *merge) {
    Vector identities = {};
    add_identities(merge, merge->changes, &identities);
    add_identities(merge, &merge->items, &identities);
    VECTOR_EACH (Identity, left, &identities) {
        Identity before = *left;
        VECTOR_EACH (Identity, right, &identities)
            complete_identities(&before, left, right);
    }
    drop_unused_keys(&merge->keys, &identities);
    warn_of_partial_keys(merge);
    VECTOR_EACH (Identity, identity, &identities) {
        Node *item = find_item(&merge->keys, &merge->items, identity);
        Node *change = find_item(&merge->keys, merge->changes, identity);
        /* Several identities may lead to one change. Merging uses up only its directive. */
        if (change && change != item) {
            Node *directive = node_find(change, "$patch");
            change = node_clone(merge->render->arena, change);
            node_remove(directive);
        }
        Node *merged = nullptr;
        TRY(merge_pair(merge, item, change, &merged));
        place(merge, merged ? &merge->result : &merge->items, identity, merged);
    }
    VECTOR_EACH (Node, item, &merge->items) {
        if (!node_is_map(item) && !node_is_nothing(item) && *merge->keys.names[0])
            return value_expected(item, "a map");
        place_old_item(merge, item);
    }
    return nullptr;
}

Error *merge_items(Render *render, Node *list, Node *patch, Schema schema) {
    CLEANUP(close_merge)
    Merge merge = {.render = render,
                   .item_schema = schema_of_items(&render->schemas, schema),
                   .keys = schema_merge_keys(schema)};
    merge.changes = patch == list ? &merge.items : &merge.patch_items;
    NODE_EACH (item, list)
        vector_push(&merge.scratch, &merge.items, item);
    NODE_EACH (change, patch == list ? nullptr : patch)
        vector_push(&merge.scratch, &merge.patch_items, change);
    const char *key = merge.keys.names[0];
    NODE_EACH (item, *key ? nullptr : list)
        if (!node_is_scalar(item))
            return value_expected(item, "a scalar");
    bool is_usual = merge.keys.count == 1 && all_have_key(&merge.items, key) &&
                    all_have_key(merge.changes, key);
    size_t given = merge.items.count + merge.patch_items.count;
    TRY(is_usual ? merge_by_one_key(&merge) : merge_by_any_keys(&merge));
    if (merge.result.count > given && merge.result.count > MULTIPLIED_ITEM_LIMIT)
        return error_at(&list->origin,
                        "each patch doubles an item that has no `%s`, over the limit of %d items",
                        key, MULTIPLIED_ITEM_LIMIT);
    node_set_items(render->arena, list, (Node **)merge.result.items, merge.result.count);
    if (list->length > 0) /* kustomize makes a new one. */
        list->style |= STYLE_UNTYPED;
    return nullptr;
}

static bool is_named_by(const Node *item, const Node *name) {
    if (!node_is_map(name))
        return text_equal(value_text(item), value_text(name));
    NODE_EACH (key, name)
        if (!text_equal(value_text(node_find(item, key->key)), value_text(key)))
            return false;
    return true;
}

/* The named items are put in order among the places that they hold; the others stay. */
void merge_order_items(Arena *arena, Node *list, const Node *order) {
    if (!node_is_list(list))
        return;
    AUTO_VECTOR Vector named = {};
    NODE_EACH (name, order)
        NODE_EACH (item, list)
            if (is_named_by(item, name) && !vector_contains(&named, item))
                vector_push(nullptr, &named, item);
    AUTO_VECTOR Vector items = {};
    size_t next = 0;
    NODE_EACH (item, list)
        vector_push(nullptr, &items,
                    next < named.count && vector_contains(&named, item) ? named.items[next++]
                                                                        : item);
    node_set_items(arena, list, (Node **)items.items, items.count);
}
