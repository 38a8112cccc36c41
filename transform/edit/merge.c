/* merge.c: strategic merge patches: maps, scalars and the object's identity. */
#include "transform/edit/merge.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
#include "transform/edit/imprint.h"
#include "transform/edit/patch.h"
#include "transform/edit/value.h"

static const char order_prefix[] = "$setElementOrder/";

Error *merge_read_directive(const Node *map, Directive *out_directive) {
    const Node *directive = node_find(map, "$patch");
    const char *word = directive ? value_text(directive) : "merge";
    if (!TEXT_IS_ONE_OF(word, "merge", "replace", "delete"))
        return error_at(&directive->origin, "`$patch` must be merge, replace or delete");
    *out_directive = text_equal(word, "merge")     ? DIRECTIVE_MERGE
                     : text_equal(word, "replace") ? DIRECTIVE_REPLACE
                                                   : DIRECTIVE_DELETE;
    return nullptr;
}

/* The node keeps its address and takes the content of the patch. */
static void adopt(Arena *arena, Node *node, Node *patch) {
    if (node == patch)
        return;
    uint8_t kept = STYLE_OF_KEY | (node_is_scalar(patch) ? STYLE_QUOTING : STYLE_FLOW);
    uint8_t style = (node->style & kept) | (patch->style & ~kept);
    node_assign(arena, node, patch, nullptr);
    node->style = style;
    value_share(arena, node);
}

static bool is_arrangement(const char *key) {
    return key && *key == '$' &&
           (text_equal(key, "$retainKeys") || text_starts_with(key, order_prefix));
}

/* Takes `$retainKeys` and `$setElementOrder` out of a patch, to be carried out after the merge. */
static void take_arrangements(Node *patch, Vector *out) {
    NODE_EACH (child, patch)
        if (is_arrangement(child->key))
            vector_push(nullptr, out, child);
    VECTOR_EACH (Node, arrangement, out)
        node_remove(arrangement);
}

static bool lists_text(const Node *list, const char *text) {
    NODE_EACH (item, list)
        if (text_equal(value_text(item), text))
            return true;
    return false;
}

static Error *arrange(Arena *arena, Node *map, const Node *arrangement) {
    if (!node_is_list(arrangement))
        return error_at(&arrangement->origin, "`%s` must be a list", arrangement->key);
    if (text_starts_with(arrangement->key, order_prefix)) {
        merge_order_items(arena, node_find(map, arrangement->key + strlen(order_prefix)),
                          arrangement);
        return nullptr;
    }
    for (size_t i = map->length; i-- > 0;)
        if (!lists_text(arrangement, map->children[i]->key))
            node_remove(map->children[i]);
    return nullptr;
}

/* For the inside of a list that is taken whole, where no other directive counts. */
static Error *arrange_within(Arena *arena, Node *node) {
    AUTO_VECTOR Vector arrangements = {};
    take_arrangements(node, &arrangements);
    VECTOR_EACH (Node, arrangement, &arrangements)
        TRY(arrange(arena, node, arrangement));
    NODE_EACH (child, node)
        TRY(arrange_within(arena, child));
    return nullptr;
}

/* Moves the fields that only the patch has into the map. Each then stands as its own patch. */
static void move_new_fields(Arena *arena, Node *map, const Node *patch) {
    NODE_EACH (field, patch) {
        if (node_find(map, field->key))
            continue;
        field->style &= ~STYLE_REPEATED_KEY;
        node_add(arena, map, field);
    }
}

static Error *merge_field(Render *render, Node *field, Node *change, bool map_was_there,
                          Schema of_map, bool *out_removed) {
    Schema schema = schema_of_comment(&render->schemas, field);
    if (!schema_is_known(schema) && change)
        schema = schema_of_comment(&render->schemas, change);
    if (!schema_is_known(schema))
        schema = schema_of_field(&render->schemas, of_map, field->key);
    bool is_new = map_was_there && (change == field || field->kind == NODE_NULL);
    if (!is_new || !node_is_list(change) || schema_merge_keys(schema).count == 0)
        return merge_value(render, field, change, schema, out_removed);
    /* kustomize looks for no directive of the list's own in a list that the object lacked. */
    adopt(render->arena, field, change);
    field->style &= ~STYLE_FLOW;
    return merge_items(render, field, field, schema);
}

/* A merge quotes a bare `yes` that it passes or adds, so what is written there later is text. */
static void quote_in_passing(Node *field) {
    if (field->kind == NODE_STRING && !(field->style & (STYLE_QUOTED | STYLE_TIMESTAMP)))
        value_quote_if_needed(field);
}

static Error *merge_fields(Render *render, Node *map, Node *patch, Schema schema) {
    if (!schema_is_known(schema))
        schema = schema_of_object(render->arena, &render->schemas, map);
    if (!schema_is_known(schema) && patch != map)
        schema = schema_of_object(render->arena, &render->schemas, patch);
    AUTO_VECTOR Vector arrangements = {};
    take_arrangements(patch, &arrangements);
    if (patch != map)
        move_new_fields(render->arena, map, patch);
    for (size_t i = 0; i < map->length;) {
        Node *field = map->children[i];
        Node *change = patch == map ? field : node_find(patch, field->key);
        bool removed = false;
        if (!change || change == field)
            quote_in_passing(field);
        if (change || field->kind == NODE_NULL || field->kind >= NODE_MAP)
            TRY(merge_field(render, field, change, patch != map, schema, &removed));
        if (removed && (field->style & STYLE_REPEATED_KEY))
            return error_at(&field->origin, "the key \"%s\" is repeated", field->key);
        if (removed)
            node_remove(field);
        else
            i++;
    }
    VECTOR_EACH (Node, arrangement, &arrangements)
        TRY(arrange(render->arena, map, arrangement));
    return nullptr;
}

static Error *merge_map(Render *render, Node *map, Node *patch, Schema schema, bool *out_removed) {
    Directive directive = DIRECTIVE_MERGE;
    TRY(merge_read_directive(patch, &directive));
    node_remove(node_find(patch, "$patch"));
    *out_removed = directive == DIRECTIVE_DELETE;
    if (directive == DIRECTIVE_REPLACE) {
        adopt(render->arena, map, patch);
        patch = map;
    }
    return *out_removed ? nullptr : merge_fields(render, map, patch, schema);
}

/* A list's own directive is its first item that has `$patch`, if that has nothing else. */
static Error *take_list_directive(Node *patch, Directive *out_directive) {
    const Node *first = nullptr;
    NODE_EACH (item, patch)
        if (!first && node_find(item, "$patch"))
            first = item;
    if (node_count(first) != 1)
        return nullptr;
    TRY(merge_read_directive(first, out_directive));
    const char *word = NODE_TEXT(first, "$patch");
    for (size_t i = patch->length; i-- > 0;)
        if (text_equal(NODE_TEXT(patch->children[i], "$patch"), word) ||
            merge_item_is_empty(patch->children[i]))
            node_remove(patch->children[i]);
    return nullptr;
}

static Error *merge_list(Render *render, Node *list, Node *patch, Schema schema,
                         bool *out_removed) {
    if (schema_merge_keys(schema).count == 0) {
        if (!patch)
            return nullptr;
        adopt(render->arena, list, patch);
        return arrange_within(render->arena, list);
    }
    Directive directive = DIRECTIVE_MERGE;
    TRY(take_list_directive(patch, &directive));
    *out_removed = directive == DIRECTIVE_DELETE;
    if (directive == DIRECTIVE_REPLACE) {
        adopt(render->arena, list, patch);
        patch = list;
    }
    return *out_removed ? nullptr : merge_items(render, list, patch, schema);
}

static const char *shape_of(const Node *node) {
    return node->kind == NODE_MAP ? "a map" : node->kind == NODE_LIST ? "a list" : "a scalar";
}

Error *merge_value(Render *render, Node *node, Node *patch, Schema schema, bool *out_removed) {
    /* kustomize drops a blank value from any object that it patches. */
    *out_removed = patch ? patch->kind == NODE_NULL : node->kind == NODE_NULL && node->length == 0;
    if (*out_removed)
        return nullptr;
    if (patch && (node->kind == NODE_NULL || (node_is_scalar(node) && node_is_scalar(patch)))) {
        adopt(render->arena, node, patch);
        patch = node;
    }
    if (patch && node->kind != patch->kind)
        return error_at(&patch->origin, "the patch has %s where the object has %s (%s)",
                        shape_of(patch), shape_of(node), render_place(render, &node->origin));
    if (patch && node->length == 0)
        node->style = (node->style & ~STYLE_FLOW) | (patch->style & STYLE_FLOW);
    if (node->kind == NODE_MAP)
        return merge_map(render, node, patch, schema, out_removed);
    return node->kind == NODE_LIST ? merge_list(render, node, patch, schema, out_removed) : nullptr;
}

static void stringify_pairs(Render *render, Node *pairs, unsigned flags) {
    if (node_count(pairs) == 0 || !node_is_map(pairs)) {
        node_remove(pairs);
        return;
    }
    AUTO_VECTOR Vector nulls = {};
    NODE_EACH (pair, pairs)
        if (pair->kind == NODE_NULL && pair->length > 0)
            vector_push(nullptr, &nulls, pair);
    value_stringify_map(render->arena, pairs);
    VECTOR_EACH (Node, pair, &nulls) {
        if (flags & PATCH_NULL_REMOVES)
            node_assign(render->arena, pair, node_new(render->arena, NODE_NULL, nullptr), nullptr);
        else
            render_warn(render, &pair->origin,
                        "%s becomes the text \"%s\"; to remove it, list the patch under `patches`",
                        pair->key, pair->text);
    }
}

/* kustomize writes each part of an identity back as bare text. */
static void untype_text(Node *field) {
    if (field && field->kind == NODE_STRING)
        value_untype(field);
}

/* Makes the patch agree with the object about one key, so that the merge leaves it alone. */
static void pin(Arena *arena, Node *patch_map, const Node *object_map, const char *key) {
    Node *own = node_find(object_map, key);
    Node *given = node_find(patch_map, key);
    if (own && !given)
        quote_in_passing(own);
    node_remove(given);
    if (!text_is_empty(node_text(own))) {
        untype_text(node_add(arena, patch_map, node_clone(arena, own)));
    } else if (own && text_equal(key, "namespace")) {
        node_put(arena, patch_map, key, node_new(arena, NODE_NULL, nullptr));
    }
}

static bool discards(const Node *patch) {
    return (patch && patch->kind == NODE_NULL) ||
           TEXT_IS_ONE_OF(NODE_TEXT(patch, "$patch"), "replace", "delete");
}

static Node *prepare_patch(Render *render, Resource *resource, const Node *source, unsigned flags) {
    Arena *arena = render->arena;
    Node *patch = node_clone(arena, source);
    Node *metadata = node_ensure(arena, patch, "metadata", NODE_MAP, &patch->origin);
    const Node *own_metadata = node_find(resource->root, "metadata");
    if (flags & PATCH_STRING_METADATA)
        stringify_pairs(render, node_find(metadata, "labels"), flags);
    if (flags & (PATCH_STRING_METADATA | PATCH_MAY_RENAME | PATCH_MAY_CHANGE_KIND))
        stringify_pairs(render, node_find(metadata, "annotations"), flags);
    if (flags & PATCH_STRING_METADATA) {
        pin(arena, patch, resource->root, "apiVersion");
        if (!*NODE_TEXT(resource->root, "apiVersion"))
            value_set_untyped(arena, value_field(arena, patch, "apiVersion", nullptr), "", patch);
        untype_text(node_find(patch, "kind"));
        untype_text(node_find(metadata, "name"));
    }
    pin(arena, metadata, own_metadata, "namespace");
    if (!(flags & PATCH_MAY_CHANGE_KIND))
        pin(arena, patch, resource->root, "kind");
    if (!(flags & PATCH_MAY_RENAME))
        pin(arena, metadata, own_metadata, "name");
    if (flags & (PATCH_MAY_RENAME | PATCH_MAY_CHANGE_KIND))
        resource_remember_id(render, resource);
    imprint_edited(render, resource);
    if (discards(patch) || discards(metadata) || discards(node_find(metadata, "annotations")))
        bookkeeping_forget(resource);
    return patch;
}

/* An object of an unknown kind is merged as the kind that the patch has. */
static Schema choose_schema(Render *render, const Resource *resource, const Node *patch) {
    Gvk gvk = resource->id.gvk;
    Schema own = schema_of_kind(&render->schemas, &gvk);
    gvk.kind = NODE_TEXT(patch, "kind");
    return schema_is_known(own) ? own : schema_of_kind(&render->schemas, &gvk);
}

Error *patch_merge(ResourceSet *set, Resource *resource, const Node *patch, unsigned flags) {
    Render *render = set->render;
    const Node *metadata = node_find(patch, "metadata");
    if (!node_is_nothing(metadata) && !node_is_map(metadata))
        return value_expected(metadata, "a map");
    Schema schema = choose_schema(render, resource, patch);
    Node *prepared = prepare_patch(render, resource, patch, flags);
    bool removed = false;
    Error *error = merge_value(render, resource->root, prepared, schema, &removed);
    TRY(resource_hint(render, "The object is", resource, error));
    if (removed) {
        resource_set_remove(set, resource);
        return nullptr;
    }
    resource->allows_rename |= (flags & PATCH_MAY_RENAME) != 0;
    resource->allows_kind_change |= (flags & PATCH_MAY_CHANGE_KIND) != 0;
    imprint_merged(render, resource, patch, flags);
    resource_set_edited(set, resource);
    return nullptr;
}
