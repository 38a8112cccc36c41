#include "transform/flux/overlay.h"

#include "transform/base/text.h"

static const struct {
    const char *field;
    const char *key;
} replacing_fields[] = {
    {"targetNamespace", "namespace"},
    {"namePrefix", "namePrefix"},
    {"nameSuffix", "nameSuffix"},
    {"buildMetadata", "buildMetadata"},
};

static void put_copy(Arena *arena, Node *map, const char *key, const Node *value) {
    if (node_is_nothing(value) || value->length == 0)
        return;
    node_remove(node_find(map, key));
    node_put(arena, map, key,
             node_is_scalar(value) ? node_new_string(arena, value->text, &value->origin)
                                   : node_clone(arena, value));
}

/* The kustomization's list of the same name as `additions`. */
static Error *list_for(Arena *arena, Node *kustomization, const Node *additions, Node **out_list) {
    *out_list = node_ensure(arena, kustomization, additions->key, NODE_LIST, &additions->origin);
    if (!node_is_list(*out_list))
        return error_at(&(*out_list)->origin, "%s must be a list", additions->key);
    return nullptr;
}

static Error *add_patches(Arena *arena, const Node *patches, Node *kustomization) {
    NODE_EACH (patch, patches) {
        Node *list = nullptr;
        TRY(list_for(arena, kustomization, patches, &list));
        node_append(arena, list, node_clone(arena, patch));
    }
    return nullptr;
}

static Node *find_image(const Node *list, const char *name) {
    NODE_EACH (entry, list)
        if (text_equal(NODE_TEXT(entry, "name"), name))
            return entry;
    return nullptr;
}

static Error *merge_images(Arena *arena, const Node *images, Node *kustomization) {
    NODE_EACH (image, images) {
        Node *list = nullptr;
        TRY(list_for(arena, kustomization, images, &list));
        Node *entry = node_new(arena, NODE_MAP, &image->origin);
        Node *former = find_image(list, NODE_TEXT(image, "name"));
        /* The tag and the digest name one version, so they are replaced as a pair. */
        bool sets_version = *NODE_TEXT(image, "newTag") || *NODE_TEXT(image, "digest");
        NODE_EACH (field, former)
            if (!sets_version || !TEXT_IS_ONE_OF(field->key, "newTag", "digest"))
                put_copy(arena, entry, field->key, field);
        NODE_EACH (field, image)
            put_copy(arena, entry, field->key, field);
        node_insert(arena, list, former ? node_position(former) : node_count(list), entry);
        node_remove(former);
    }
    return nullptr;
}

static Error *exists(const Overlay *overlay, const char *path, bool *out_exists) {
    const SourceEntry *entry = nullptr;
    TRY(source_resolve(overlay->source, nullptr, overlay->path, &entry));
    TRY(source_resolve(overlay->source, entry, path, &entry));
    *out_exists = entry->kind != SOURCE_ABSENT;
    return nullptr;
}

static Error *add_components(Arena *arena, const Overlay *overlay, Node *kustomization) {
    const Node *components = node_find(overlay->definition, "components");
    bool optional = node_bool(node_find(overlay->definition, "ignoreMissingComponents"), false);
    NODE_EACH (component, components) {
        bool wanted = true;
        if (optional)
            TRY(error_locate(exists(overlay, component->text, &wanted), &component->origin));
        Node *list = nullptr;
        TRY(list_for(arena, kustomization, components, &list));
        NODE_EACH (listed, list)
            wanted = wanted && !node_equal(listed, component);
        if (wanted)
            node_append(arena, list, node_clone(arena, component));
    }
    return nullptr;
}

Error *overlay_apply(Arena *arena, const Overlay *overlay, Node *kustomization) {
    for (size_t i = 0; i < ARRAY_LENGTH(replacing_fields); i++)
        put_copy(arena, kustomization, replacing_fields[i].key,
                 node_find(overlay->definition, replacing_fields[i].field));
    TRY(add_patches(arena, node_find(overlay->definition, "patches"), kustomization));
    TRY(merge_images(arena, node_find(overlay->definition, "images"), kustomization));
    return add_components(arena, overlay, kustomization);
}

Error *overlay_skip_json(const Overlay *overlay, Node *kustomization) {
    static const char *const names[] = {"kustomization.yaml", "kustomization.yml", "Kustomization"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        bool written_by_hand = false;
        TRY(exists(overlay, names[i], &written_by_hand));
        if (written_by_hand)
            return nullptr;
    }
    const Node *resources = node_find(kustomization, "resources");
    for (size_t i = node_count(resources); i-- > 0;)
        if (text_ends_with(node_text(node_at(resources, i)), ".json"))
            node_remove(node_at(resources, i));
    return nullptr;
}
