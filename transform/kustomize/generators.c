/* generators.c: makes ConfigMaps and Secrets, and merges generated objects into what is there. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/imprint.h"
#include "transform/edit/value.h"
#include "transform/kustomize/steps.h"

Behavior behavior_from_text(const char *text) {
    if (text_equal(text, "merge"))
        return BEHAVIOR_MERGE;
    return text_equal(text, "replace") ? BEHAVIOR_REPLACE : BEHAVIOR_CREATE;
}

Node *generate_object(Arena *arena, const char *kind, const Node *name, const Node *namespace) {
    const Origin *origin = &name->origin;
    Node *object = node_new(arena, NODE_MAP, origin);
    node_put(arena, object, "apiVersion", node_new_string(arena, "v1", origin));
    node_put(arena, object, "kind", node_new_string(arena, kind, origin));
    Node *metadata = node_ensure(arena, object, "metadata", NODE_MAP, origin);
    node_put(arena, metadata, "name", node_clone(arena, name));
    if (!text_is_empty(node_text(namespace)))
        node_put(arena, metadata, "namespace", node_clone(arena, namespace));
    return object;
}

static Error *apply_options(Arena *arena, const Node *options, Generated *generated) {
    static const char *const keys[] = {"labels", "annotations"};
    Node *metadata = node_find(generated->root, "metadata");
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        const Node *pairs = node_find(options, keys[i]);
        if (node_count(pairs) == 0)
            continue;
        Node *map = node_ensure(arena, metadata, keys[i], NODE_MAP, &pairs->origin);
        TRY(value_put_strings(arena, map, pairs, nullptr));
        value_stringify_map(arena, map);
        NODE_EACH (pair, text_equal(keys[i], "labels") ? map : nullptr)
            pair->style = (pair->style & STYLE_OF_KEY) | STYLE_QUOTED | STYLE_SOFT;
    }
    const Node *immutable = node_find(options, "immutable");
    if (node_bool(immutable, false))
        node_put(arena, generated->root, "immutable", node_clone(arena, immutable));
    if (node_bool(node_find(options, "disableNameSuffixHash"), false))
        generated->needs_hash = false;
    return nullptr;
}

Error *generate_data_object(const Layer *layer, const char *kind, const Node *entry,
                            const Node *shared_options, Generated *out_generated) {
    Arena *arena = layer->arena;
    const Node *name = node_find(entry, "name");
    const Node *scope = node_find(entry, "namespace");
    if (text_is_empty(node_text(name)))
        name = NODE_GET(entry, "metadata", "name");
    if (text_is_empty(node_text(scope)))
        scope = NODE_GET(entry, "metadata", "namespace");
    if (text_is_empty(node_text(name)))
        return error_at(&entry->origin, "the generator needs a `name`");
    Node *object = generate_object(arena, kind, name, scope);
    if (text_equal(kind, "Secret")) {
        const Node *type = node_find(entry, "type");
        node_put(arena, object, "type",
                 *node_text_or_empty(type) ? node_clone(arena, type)
                                           : node_new_string(arena, "Opaque", &entry->origin));
        node_ensure(arena, object, "data", NODE_MAP, &entry->origin);
    }
    TRY(data_fill(layer, entry, object));
    *out_generated = (Generated){.root = object,
                                 .entry = entry,
                                 .behavior = behavior_from_text(NODE_TEXT(entry, "behavior")),
                                 .needs_hash = true};
    TRY(apply_options(arena, shared_options, out_generated));
    return apply_options(arena, node_find(entry, "options"), out_generated);
}

/* Lays the pairs under `key` of `fresh` over those of `old`, as strings. */
static void merge_pairs(Arena *arena, Node *old, const Node *fresh, const char *key) {
    const Node *pairs = node_find(fresh, key);
    if (!node_is_map(node_find(old, key)))
        node_remove(node_find(old, key));
    NODE_EACH (pair, node_is_map(pairs) ? pairs : nullptr)
        node_put(arena, node_ensure(arena, old, key, NODE_MAP, &pairs->origin), pair->key,
                 node_clone(arena, pair));
    Node *merged = node_find(old, key);
    NODE_EACH (pair, merged)
        if (pair->kind == NODE_NULL && !old->parent) /* Data, unlike a label, has no "null". */
            node_set_string(arena, pair, "", nullptr);
    value_stringify_map(arena, merged);
    if (node_count(merged) == 0)
        node_remove(merged);
}

/* Gives `old` the fields of `fresh` and no others, leaving those in `spared` as they are. */
static void take_fields(Arena *arena, Node *old, const Node *fresh, const char *const *spared) {
    for (size_t i = node_count(old); i-- > 0;) {
        Node *field = node_at(old, i);
        if (!text_in(field->key, spared) && !node_find(fresh, field->key))
            node_remove(field);
    }
    NODE_EACH (field, fresh)
        if (!text_in(field->key, spared))
            node_put(arena, old, field->key, node_clone(arena, field));
}

/* kustomize writes the old text over the generator's own field, which leaves it untyped. */
static void retype_as_fresh(Node *metadata, const Node *fresh, const char *key) {
    Node *field = node_find(metadata, key);
    const Node *fresh_field = NODE_GET(fresh, "metadata", key);
    if (text_is_empty(node_text(field)))
        return;
    bool is_quoted = fresh_field && scalar_kind(fresh_field->text, true) != NODE_STRING;
    value_untype(field);
    field->style = STYLE_UNTYPED | (is_quoted ? STYLE_QUOTED : 0);
}

static void overwrite(Arena *arena, Resource *old, const Generated *generated) {
    static const char *const spared_by_merge[] = {"metadata", "data", "binaryData", nullptr};
    static const char *const spared_by_replace[] = {"metadata", nullptr};
    static const char *const spared_metadata[] = {"name", "namespace", "labels", "annotations",
                                                  nullptr};
    bool merges = generated->behavior == BEHAVIOR_MERGE;
    const Node *fresh = generated->root;
    Node *metadata = node_find(old->root, "metadata");
    take_fields(arena, old->root, fresh, merges ? spared_by_merge : spared_by_replace);
    take_fields(arena, metadata, node_find(fresh, "metadata"), spared_metadata);
    retype_as_fresh(metadata, fresh, "name");
    retype_as_fresh(metadata, fresh, "namespace");
    merge_pairs(arena, metadata, node_find(fresh, "metadata"), "labels");
    merge_pairs(arena, metadata, node_find(fresh, "metadata"), "annotations");
    if (merges) {
        merge_pairs(arena, old->root, fresh, "data");
        merge_pairs(arena, old->root, fresh, "binaryData");
    } else {
        old->provenance = generated->provenance;
    }
    old->generator = generated->entry;
    old->needs_hash &= generated->needs_hash;
}

Error *generated_absorb(const Layer *layer, const Generated *generated) {
    ResourceSet *set = &layer->harvest->set;
    const Origin *origin = &generated->entry->origin;
    Resource *fresh = nullptr;
    Resource *old = nullptr;
    TRY(layer_new_resource(layer, generated->root, &fresh));
    TRY(resource_set_find(set, &fresh->id, origin, &old));
    bool creates = generated->behavior == BEHAVIOR_CREATE;
    if (old && creates)
        return error_hint(error_at(origin, "%s already exists (%s)",
                                   resource_describe(layer->render, fresh),
                                   render_place(layer->render, &old->root->origin)),
                          "Set `behavior: merge` or `behavior: replace` to change it.");
    if (!creates && (!old || !gvk_equal(&old->id.gvk, &fresh->id.gvk)))
        return resource_set_hint(set, &fresh->id,
                                 error_at(origin, "there is no %s to merge into or replace",
                                          resource_describe(layer->render, fresh)));
    if (old) {
        overwrite(layer->arena, old, generated);
        imprint_obstruct(old, "a generator that merges or replaces");
        resource_set_edited(set, old);
        return nullptr;
    }
    const char *behavior = NODE_TEXT(generated->entry, "behavior");
    fresh->behavior = text_equal(behavior, "create") ? behavior : "unspecified";
    fresh->generator = generated->entry;
    fresh->needs_hash |= generated->needs_hash;
    fresh->from_chart = generated->from_chart;
    fresh->provenance = generated->provenance;
    imprint_generated(layer->render, fresh);
    return resource_set_add(set, fresh);
}
