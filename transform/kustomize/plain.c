/* plain.c: a folder of manifests that has no kustomization. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/kustomize/layer.h"
#include "transform/tree/json.h"

/* JSON beside manifests is often something else, such as a dashboard or a tool's settings. */
static Error *is_other_json(Location file, bool *out_other) {
    AUTO_BUFFER Buffer text = {};
    TRY(source_read_entry(file.source, file.entry, &text));
    AUTO_ARENA Arena arena = {};
    Node *root = nullptr;
    AUTO_ERROR Error *invalid = json_parse(&arena, text.data, text.length, &root);
    *out_other = !invalid && !node_find(root, "apiVersion") && !node_find(root, "kind");
    return nullptr;
}

static Error *is_manifest(Location file, const char *name, bool *out_manifest) {
    bool other = false;
    bool is_json = text_ends_with(name, ".json");
    if (is_json)
        TRY(is_other_json(file, &other));
    *out_manifest =
        (is_json && !other) || text_ends_with(name, ".yaml") || text_ends_with(name, ".yml");
    return nullptr;
}

static Error *list_folder(const Layer *layer, Location folder, const char *prefix, Node *resources);

static Error *list_entry(const Layer *layer, Location folder, const char *name, const char *path,
                         Node *resources) {
    Location child = folder;
    TRY(source_resolve(folder.source, folder.entry, name, &child.entry));
    bool listed = false;
    if (child.entry->kind == SOURCE_FOLDER) {
        const SourceEntry *file = nullptr;
        const char *file_name = nullptr;
        TRY(kustomization_find(child, &file, &file_name));
        const char *slash = strrchr(child.entry->path, '/');
        bool is_link = child.entry->parent != folder.entry ||
                       !text_equal(slash ? slash + 1 : child.entry->path, name);
        if (!file && !is_link)
            return list_folder(layer, child, ARENA_JOIN(layer->arena, path, "/"), resources);
        listed = file != nullptr;
    } else {
        TRY(is_manifest(child, name, &listed));
    }
    if (listed)
        node_append(layer->arena, resources,
                    node_new_string(layer->arena, path, &resources->origin));
    return nullptr;
}

static Error *list_folder(const Layer *layer, Location folder, const char *prefix,
                          Node *resources) {
    Vector names = {};
    TRY(source_list(folder.source, layer->arena, folder.entry->path, &names));
    VECTOR_EACH (char, name, &names)
        if (*name != '.')
            TRY(list_entry(layer, folder, name, ARENA_JOIN(layer->arena, prefix, name), resources));
    return nullptr;
}

Error *plain_folder_list(const Layer *layer, Node **out_kustomization) {
    Node *kustomization = node_new(layer->arena, NODE_MAP, nullptr);
    TRY(list_folder(layer, layer->folder, "",
                    node_put_list(layer->arena, kustomization, "resources")));
    *out_kustomization = kustomization;
    return nullptr;
}
