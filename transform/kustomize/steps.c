#include "transform/kustomize/steps.h"

#include "transform/base/text.h"
#include "transform/edit/transformers.h"
#include "transform/kustomize/shape.h"

static Error *generate_each(const Layer *layer, const char *key, const char *kind,
                            const char *plugin_kind) {
    NODE_EACH (entry, node_find(layer->kustomization, key)) {
        Generated generated;
        TRY(generate_data_object(layer, kind, entry,
                                 node_find(layer->kustomization, "generatorOptions"), &generated));
        generated.provenance = provenance_of_field(layer, plugin_kind);
        TRY(generated_absorb(layer, &generated));
    }
    return nullptr;
}

Error *steps_generate(const Layer *layer) {
    TRY(generate_each(layer, "configMapGenerator", "ConfigMap", "ConfigMapGenerator"));
    TRY(generate_each(layer, "secretGenerator", "Secret", "SecretGenerator"));
    TRY(charts_inflate_all(layer));
    return plugins_generate(layer);
}

static ResourceSet *set_of(const Layer *layer) {
    return &layer->harvest->set;
}

static const Vector *specs_of(const Layer *layer, FieldUse use) {
    return &layer->harvest->fields.specs[use];
}

static Error *run_strategic_patches(const Layer *layer, const Node *entries) {
    return patches_apply_strategic(layer, entries, nullptr);
}

static Error *run_namespace(const Layer *layer, const Node *namespace) {
    NamespaceChange change = {.namespace = namespace, .specs = specs_of(layer, FIELDS_NAMESPACE)};
    return transform_namespace(set_of(layer), &change);
}

static Error *run_prefix(const Layer *layer, const Node *prefix) {
    return transform_prefix(set_of(layer), prefix, specs_of(layer, FIELDS_PREFIX));
}

static Error *run_suffix(const Layer *layer, const Node *suffix) {
    return transform_suffix(set_of(layer), suffix, specs_of(layer, FIELDS_SUFFIX));
}

static Error *run_labels(const Layer *layer, const Node *entry) {
    static const FieldSpec own_labels = {.path = "metadata/labels", .create = true};
    Render *render = layer->render;
    Vector specs = field_specs_read(layer->arena, node_find(entry, "fields"), layer->rank);
    TRY(field_specs_merge(render, &specs, specs_of(layer, FIELDS_LABELS)));
    if (node_bool(node_find(entry, "includeSelectors"), false)) {
        TRY(field_specs_merge(render, &specs, specs_of(layer, FIELDS_SELECTOR_LABELS)));
    } else {
        if (node_bool(node_find(entry, "includeTemplates"), false))
            TRY(field_specs_merge(render, &specs, specs_of(layer, FIELDS_TEMPLATE_LABELS)));
        Vector own = {.items = (void *[]){(void *)&own_labels}, .count = 1};
        TRY(field_specs_merge(render, &specs, &own));
    }
    return transform_pairs(set_of(layer), node_find(entry, "pairs"), &specs);
}

static Error *run_common_labels(const Layer *layer, const Node *pairs) {
    return transform_pairs(set_of(layer), pairs, specs_of(layer, FIELDS_SELECTOR_LABELS));
}

static Error *run_annotations(const Layer *layer, const Node *pairs) {
    return transform_pairs(set_of(layer), pairs, specs_of(layer, FIELDS_ANNOTATIONS));
}

static Error *run_json_patch(const Layer *layer, const Node *entry) {
    return patches_apply_json(layer, entry, "patch");
}

static Error *run_replicas(const Layer *layer, const Node *entry) {
    return transform_replicas(set_of(layer), entry, specs_of(layer, FIELDS_REPLICAS));
}

/* All entries are applied in one pass over the objects. */
static Error *run_images(const Layer *layer, const Node *entry) {
    const Node *list = entry->parent;
    if (entry != node_at(list, 0))
        return nullptr;
    Vector entries = {.items = (void **)list->children, .count = list->length};
    return transform_images(set_of(layer), &entries, specs_of(layer, FIELDS_IMAGES));
}

static Error *load_replacements(const Layer *layer, const Node *entry, Vector *out) {
    const Node *path = node_find(entry, "path");
    if (text_is_empty(node_text(path))) {
        vector_push(layer->arena, out, entry);
        return nullptr;
    }
    if (node_find(entry, "source") || node_count(node_find(entry, "targets")) > 0)
        return error_at(&entry->origin,
                        "a replacement has either `path` or `source` and `targets`");
    Node *document = nullptr;
    TRY(layer_read_settings(layer, path, &document));
    if (node_is_scalar(document))
        return error_at(&document->origin, "the file must hold a replacement, or a list of them");
    bool is_list = node_is_list(document);
    for (size_t i = 0; i < (is_list ? document->length : 1); i++) {
        Node *replacement = is_list ? node_at(document, i) : document;
        TRY(shape_check(layer->arena, replacement, replacement_shape,
                        SHAPE_LENIENT | SHAPE_COERCE));
        vector_push(layer->arena, out, replacement);
    }
    return nullptr;
}

Error *steps_replace(const Layer *layer, const Node *replacements) {
    Vector loaded = {};
    NODE_EACH (entry, replacements)
        TRY(load_replacements(layer, entry, &loaded));
    VECTOR_EACH (Node, replacement, &loaded)
        TRY(transform_replacement(set_of(layer), replacement));
    return nullptr;
}

typedef struct {
    const char *key;
    const char *plugin_kind;
    Error *(*run)(const Layer *layer, const Node *settings);
    bool per_entry;
    const char *implied_by; /* It also counts as having run when this key has entries. */
} Step;

static const Step steps[] = {
    {"patchesStrategicMerge", "PatchStrategicMergeTransformer", run_strategic_patches, false,
     nullptr},
    {"patches", "PatchTransformer", patches_apply, true, nullptr},
    {"namespace", "NamespaceTransformer", run_namespace, false, nullptr},
    {"namePrefix", "PrefixTransformer", run_prefix, false, nullptr},
    {"nameSuffix", "SuffixTransformer", run_suffix, false, nullptr},
    {"labels", "LabelTransformer", run_labels, true, nullptr},
    {"commonLabels", "LabelTransformer", run_common_labels, false, "labels"},
    {"commonAnnotations", "AnnotationsTransformer", run_annotations, false, nullptr},
    {"patchesJson6902", "PatchJson6902Transformer", run_json_patch, true, nullptr},
    {"replicas", "ReplicaCountTransformer", run_replicas, true, nullptr},
    {"images", "ImageTagTransformer", run_images, true, nullptr},
    {"replacements", "ReplacementTransformer", steps_replace, false, nullptr},
};

static Error *run_step(const Layer *layer, const Step *step, const Node *settings) {
    TRY(step->run(layer, settings));
    provenance_add_transformer(layer, provenance_of_field(layer, step->plugin_kind));
    return nullptr;
}

Error *steps_transform(const Layer *layer) {
    for (const Step *step = steps; step < steps + ARRAY_LENGTH(steps); step++) {
        const Node *settings = node_find(layer->kustomization, step->key);
        bool implied =
            step->implied_by && node_count(node_find(layer->kustomization, step->implied_by)) > 0;
        if (!step->per_entry && ((settings && settings->length > 0) || implied))
            TRY(run_step(layer, step, settings));
        NODE_EACH (entry, step->per_entry ? settings : nullptr)
            TRY(run_step(layer, step, entry));
    }
    return plugins_transform(layer);
}
