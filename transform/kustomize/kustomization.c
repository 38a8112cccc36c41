/* kustomization.c: finds, reads and checks a kustomization file. */
#include "transform/base/text.h"
#include "transform/kustomize/layer.h"
#include "transform/kustomize/shape.h"
#include "transform/tree/reprint.h"

static const char *const file_names[] = {"kustomization.yaml", "kustomization.yml",
                                         "Kustomization"};

Error *kustomization_find(Location folder, const SourceEntry **out_file, const char **out_name) {
    *out_file = nullptr;
    for (size_t i = 0; i < ARRAY_LENGTH(file_names); i++) {
        const SourceEntry *file = nullptr;
        TRY(source_resolve(folder.source, folder.entry, file_names[i], &file));
        if (file->kind != SOURCE_FILE)
            continue;
        if (*out_file)
            return error_new(ERROR_INVALID, "%s has both %s and %s; keep one",
                             location_label(&folder.source->arena, folder), *out_name,
                             file_names[i]);
        *out_file = file;
        *out_name = file_names[i];
    }
    return nullptr;
}

static Error *check_type(const Node *kustomization) {
    const Node *kind = node_find(kustomization, "kind");
    if (!TEXT_IS_ONE_OF(node_text_or_empty(kind), "", "Kustomization", "Component"))
        return error_at(&kind->origin, "kind must be Kustomization or Component");
    const char *wanted = text_equal(node_text(kind), "Component")
                             ? "kustomize.config.k8s.io/v1alpha1"
                             : "kustomize.config.k8s.io/v1beta1";
    const Node *version = node_find(kustomization, "apiVersion");
    if (!TEXT_IS_ONE_OF(node_text_or_empty(version), "", wanted))
        return error_at(&version->origin, "apiVersion must be %s", wanted);
    return nullptr;
}

static Error *check_not_empty(const Node *kustomization) {
    NODE_EACH (field, kustomization)
        if (!TEXT_IS_ONE_OF(field->key, "apiVersion", "kind") && !text_equal(node_text(field), ""))
            return nullptr;
    return error_hint(error_at(&kustomization->origin, "the kustomization is empty"),
                      "Write `resources: []` if that is meant.");
}

static void fold_old_field(Arena *arena, Node *kustomization, const char *old_key,
                           const char *key) {
    Node *old = node_find(kustomization, old_key);
    NODE_EACH (item, old)
        node_append(arena, node_ensure(arena, kustomization, key, NODE_LIST, &old->origin),
                    node_clone(arena, item));
    node_remove(old);
}

static Error *read_file(const Layer *layer, const SourceEntry *file, Node **out_kustomization) {
    AUTO_TEXT Text text = {};
    Location location = {layer->folder.source, file};
    Node *root = nullptr;
    TRY(location_read(layer->arena, location, nullptr, &text));
    TRY(layer_check_reach(layer, location, &(Node){.origin = text.start}));
    TRY(text_parse_settings(layer->arena, &text, &root));
    TRY(shape_check(layer->arena, root, kustomization_shape, 0));
    TRY(reprint_all_as_json(layer->arena, root));
    TRY(check_type(root));
    TRY(check_not_empty(root));
    fold_old_field(layer->arena, root, "bases", "resources");
    fold_old_field(layer->arena, root, "imageTags", "images");
    *out_kustomization = root;
    return nullptr;
}

static Error *let_caller_edit(const Layer *layer, Node *kustomization) {
    const BuildHooks *hooks = &layer->build->options->hooks;
    if (layer->parent || !hooks->edit_top)
        return nullptr;
    TRY(hooks->edit_top(hooks->context, layer->arena, kustomization));
    return shape_check(layer->arena, kustomization, kustomization_shape, 0);
}

static Error *has_no_kustomization(const Layer *layer) {
    Error *error = error_at(layer->entry ? &layer->entry->origin : nullptr,
                            "%s has no kustomization.yaml, kustomization.yml or Kustomization",
                            location_label(layer->arena, layer->folder));
    if (layer->parent)
        return error;
    return error_hint(error, "Pass --plain to render it as a plain folder of manifests.");
}

Error *kustomization_load(Layer *layer) {
    const SourceEntry *file = nullptr;
    TRY(error_locate(kustomization_find(layer->folder, &file, &layer->file_name),
                     layer->entry ? &layer->entry->origin : nullptr));
    if (!file && (layer->parent || layer->build->options->require_kustomization))
        return has_no_kustomization(layer);
    Node *kustomization = nullptr;
    TRY(file ? read_file(layer, file, &kustomization) : plain_folder_list(layer, &kustomization));
    TRY(let_caller_edit(layer, kustomization));
    NODE_EACH (field, kustomization)
        node_set_steps(field, field->key);
    layer->kustomization = kustomization;
    return nullptr;
}
