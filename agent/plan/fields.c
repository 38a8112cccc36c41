#include "agent/plan/fields.h"

#include "agent/plan/marks.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/leaves.h"

typedef struct {
    Live *live;
    bool skips_status;
    Buffer path;
    const Node *absent_part;
    Place *absent_from;
    Fields found;
} Pairing;

bool place_is_item_key(const Place *place) {
    const Place *list = place->parent ? place->parent->parent : nullptr;
    return list && place->node->key && node_find(list->keys, place->node->key);
}

static bool is_compared(const Pairing *pairing, const Node *wanted) {
    const Node *parent = wanted->parent;
    if (!parent->parent)
        return !TEXT_IS_ONE_OF(wanted->key, "apiVersion", "kind") &&
               !(pairing->skips_status && text_equal(wanted->key, "status"));
    if (!parent->parent->parent && text_equal(parent->key, "metadata"))
        return !TEXT_IS_ONE_OF(wanted->key, "name", "namespace");
    return !node_is_mark(wanted);
}

static void add_field(Pairing *pairing, Node *wanted, Place *place, const Place *parent) {
    if (place)
        place->declared_whole = !node_is_leaf(wanted) || !place->within;
    if (wanted->kind == NODE_NULL)
        return;
    if (place && node_holds_secret(wanted))
        node_mark_secret(place->node);
    Arena *arena = pairing->live->arena;
    Field *field = ARENA_NEW(arena, Field);
    field->path = arena_copy(arena, pairing->path.data, pairing->path.length);
    field->wanted = wanted;
    field->live = place;
    if (!place) {
        field->absent_part = pairing->absent_part;
        field->absent_from = pairing->absent_from;
    }
    field->is_item_key = place && place_is_item_key(place);
    field->is_kept_zero =
        !place && parent && wanted->key && vector_contains_text(&parent->absent, wanted->key);
    vector_push(arena, &pairing->found.fields, field);
}

static void add_reordered(Pairing *pairing, Node *wanted, Place *place) {
    Arena *arena = pairing->live->arena;
    Field *list = ARENA_NEW(arena, Field);
    *list = (Field){
        .path = arena_strdup(arena, buffer_text(&pairing->path)), .wanted = wanted, .live = place};
    vector_push(arena, &pairing->found.reordered, list);
}

static void pair_children(Pairing *pairing, Node *wanted, Place *place) {
    size_t own_length = pairing->path.length;
    const char *key_field = list_key_field(wanted);
    const Place *previous = nullptr;
    bool is_in_order = true;
    for (size_t position = 0; position < node_count(wanted); position++) {
        Node *child = node_at(wanted, position);
        if (!is_compared(pairing, child))
            continue;
        Place *match = place_matching(pairing->live, place, child, position);
        if (match) {
            is_in_order &= !previous || previous < match;
            previous = match;
            match->declared = true;
            match->node->flags |= child->flags & NODE_SECRET_KEY;
        } else if (place) {
            pairing->absent_part = child;
            pairing->absent_from = place;
        }
        leaf_path_extend(&pairing->path, wanted, position, key_field);
        if (node_is_leaf(child) ||
            (match && (place_is_atomic(match) || match->node->kind != child->kind)))
            add_field(pairing, child, match, place);
        else
            pair_children(pairing, child, match);
        buffer_set_length(&pairing->path, own_length);
    }
    if (node_is_list(wanted) && !is_in_order)
        add_reordered(pairing, wanted, place);
}

Fields fields_pair(Live *live, Node *wanted, bool skips_status) {
    Pairing pairing = {.live = live, .skips_status = skips_status};
    live->root.declared = true;
    pair_children(&pairing, wanted, &live->root);
    buffer_clear(&pairing.path);
    return pairing.found;
}

static void mark_last_applied(const Live *live, const Node *applied, Place *place) {
    place->in_last_applied = true;
    for (size_t position = 0; place->within && position < node_count(applied); position++) {
        const Node *child = node_at(applied, position);
        Place *match = place_matching(live, place, child, position);
        if (match)
            mark_last_applied(live, child, match);
    }
}

bool fields_mark_last_applied(Live *live) {
    const Node *text = NODE_GET(live->object, "metadata", "annotations", LAST_APPLIED);
    Node *applied = nullptr;
    if (!node_text(text))
        return false;
    AUTO_ERROR Error *error = json_parse(live->arena, text->text, text->length, &applied);
    if (error || !node_is_map(applied))
        return false;
    mark_last_applied(live, applied, &live->root);
    /* What was sent as stringData is owned as data. */
    Place *data = place_of_key(live, &live->root, "data");
    if (data && node_find(applied, "stringData"))
        mark_last_applied(live, node_find(applied, "stringData"), data);
    return true;
}
