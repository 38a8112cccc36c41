/* plugins.c: the built-in generators and transformers, configured by files of their own. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"
#include "transform/kustomize/shape.h"
#include "transform/kustomize/steps.h"
#include "transform/tree/yaml.h"

static const Shape metadata_shape[] = {
    {"name", SHAPE_STRING, nullptr},
    {"namespace", SHAPE_STRING, nullptr},
    {},
};

static const Shape value_target_shape[] = {
    {"selector", SHAPE_RECORD, selector_shape},
    {"fieldPath", SHAPE_STRING, nullptr},
    {"filePathPosition", SHAPE_INT, nullptr},
    {},
};

static const Shape value_targets_shape[] = {
    {"targets", SHAPE_RECORDS, value_target_shape},
    {},
};

static const Shape service_account_shape[] = {
    {"name", SHAPE_STRING, nullptr},
    {"namespace", SHAPE_STRING, nullptr},
    {"projectId", SHAPE_STRING, nullptr},
    {},
};

static const Shape fields_shape[] = {
    {"metadata", SHAPE_RECORD, metadata_shape},
    {"fieldSpecs", SHAPE_RECORDS, field_spec_shape},
    {},
};

static const Shape prefix_shape[] = {
    {"", SHAPE_INLINE, fields_shape},
    {"prefix", SHAPE_STRING, nullptr},
    {},
};

static const Shape suffix_shape[] = {
    {"", SHAPE_INLINE, fields_shape},
    {"suffix", SHAPE_STRING, nullptr},
    {},
};

static const Shape affix_shape[] = {
    {"", SHAPE_INLINE, prefix_shape},
    {"suffix", SHAPE_STRING, nullptr},
    {},
};

static const Shape pairs_shape[] = {
    {"", SHAPE_INLINE, fields_shape},
    {"labels", SHAPE_PAIRS, nullptr},
    {"annotations", SHAPE_PAIRS, nullptr},
    {},
};

static const Shape namespace_shape[] = {
    {"", SHAPE_INLINE, fields_shape},
    {"unsetOnly", SHAPE_BOOL, nullptr},
    {"setRoleBindingSubjects", SHAPE_STRING, nullptr},
    {},
};

static const Shape image_plugin_shape[] = {
    {"", SHAPE_INLINE, fields_shape},
    {"imageTag", SHAPE_RECORD, image_shape},
    {},
};

static const Shape replica_plugin_shape[] = {
    {"", SHAPE_INLINE, fields_shape},
    {"replica", SHAPE_RECORD, replica_shape},
    {},
};

static const Shape patch_plugin_shape[] = {
    {"", SHAPE_INLINE, patch_shape},
    {"paths", SHAPE_STRINGS, nullptr},
    {"patches", SHAPE_STRING, nullptr},
    {"jsonOp", SHAPE_STRING, nullptr},
    {},
};

static const Shape replacement_entry_shape[] = {
    {"", SHAPE_EMBEDDED, replacement_shape},
    {},
};

static const Shape replacement_plugin_shape[] = {
    {"replacements", SHAPE_RECORDS, replacement_entry_shape},
    {},
};

static const Shape value_shape[] = {
    {"", SHAPE_INLINE, value_targets_shape},
    {"value", SHAPE_STRING, nullptr},
    {"targetFilePath", SHAPE_STRING, nullptr},
    {},
};

static const Shape generator_plugin_shape[] = {
    {"", SHAPE_EMBEDDED, secret_generator_shape},
    {"metadata", SHAPE_RECORD, metadata_shape},
    {},
};

static const Shape policy_shape[] = {
    {"cloud", SHAPE_STRING, nullptr},
    {"kubernetesService", SHAPE_RECORD, service_account_shape},
    {"serviceAccount", SHAPE_RECORD, service_account_shape},
    {},
};

static const Shape chart_plugin_shape[] = {
    {"", SHAPE_INLINE, chart_shape},
    {"", SHAPE_INLINE, chart_globals_shape},
    {},
};

/* One plugin about to run. */
typedef struct {
    const Layer *layer;
    ResourceSet *set;
    const Node *settings;
    Vector specs;
    const Node *provenance;
} Call;

static const Node *setting(const Call *call, const char *key) {
    return node_find(call->settings, key);
}

static Error *run_affixes(const Call *call) {
    if (!setting(call, "fieldSpecs"))
        return error_at(&call->settings->origin, "the transformer needs `fieldSpecs`");
    TRY(transform_prefix(call->set, setting(call, "prefix"), &call->specs));
    return transform_suffix(call->set, setting(call, "suffix"), &call->specs);
}

static Error *run_labels(const Call *call) {
    return transform_pairs(call->set, setting(call, "labels"), &call->specs);
}

static Error *run_annotations(const Call *call) {
    return transform_pairs(call->set, setting(call, "annotations"), &call->specs);
}

static Error *run_namespace(const Call *call) {
    NamespaceChange change = {.namespace = NODE_GET(call->settings, "metadata", "namespace"),
                              .specs = &call->specs,
                              .unset_only = node_bool(setting(call, "unsetOnly"), false)};
    const Node *subjects = setting(call, "setRoleBindingSubjects");
    if (text_equal(node_text(subjects), "allServiceAccounts"))
        change.subjects = SUBJECTS_ALL_SERVICE_ACCOUNTS;
    else if (text_equal(node_text(subjects), "none"))
        change.subjects = SUBJECTS_NONE;
    else if (!TEXT_IS_ONE_OF(node_text_or_empty(subjects), "", "defaultOnly"))
        return value_expected(subjects, "defaultOnly, allServiceAccounts or none");
    return transform_namespace(call->set, &change);
}

static Error *run_image(const Call *call) {
    const Node *image = setting(call, "imageTag");
    Vector entries = {.items = (void *[]){(void *)image}, .count = image != nullptr};
    return transform_images(call->set, &entries, &call->specs);
}

static Error *run_replicas(const Call *call) {
    const Node *replica = setting(call, "replica");
    return transform_replicas(call->set, replica ? replica : call->settings, &call->specs);
}

static Error *run_patch(const Call *call) {
    return patches_apply(call->layer, call->settings);
}

static Error *run_json_patch(const Call *call) {
    return patches_apply_json(call->layer, call->settings, "jsonOp");
}

static Error *run_strategic_patches(const Call *call) {
    if (!setting(call, "paths") && !setting(call, "patches"))
        return error_at(&call->settings->origin, "the transformer needs `paths` or `patches`");
    return patches_apply_strategic(call->layer, setting(call, "paths"), setting(call, "patches"));
}

static Error *run_replacements(const Call *call) {
    return steps_replace(call->layer, setting(call, "replacements"));
}

static Error *run_hashes(const Call *call) {
    return transform_hashes(call->set);
}

static Error *run_add_value(const Call *call) {
    const Layer *layer = call->layer;
    const Node *value = setting(call, "value");
    if (text_is_empty(node_text(value))) {
        const char *slash = strrchr(layer->folder.entry->path, '/');
        value = node_new_string(layer->arena, slash ? slash + 1 : layer->folder.entry->path,
                                &call->settings->origin);
    }
    Node *file = nullptr;
    if (*NODE_TEXT(call->settings, "targetFilePath")) {
        TRY(layer_read_settings(layer, setting(call, "targetFilePath"), &file));
        TRY(shape_check(layer->arena, file, value_targets_shape, SHAPE_LENIENT | SHAPE_COERCE));
    }
    if (node_count(setting(call, "targets")) + node_count(node_find(file, "targets")) == 0)
        return error_at(&call->settings->origin, "the transformer needs `targets`");
    NODE_EACH (target, setting(call, "targets"))
        TRY(transform_add_value(call->set, value, target));
    NODE_EACH (target, node_find(file, "targets"))
        TRY(transform_add_value(call->set, value, target));
    return nullptr;
}

static Error *generate_data(const Call *call, const char *kind) {
    Generated generated;
    TRY(generate_data_object(call->layer, kind, call->settings, nullptr, &generated));
    generated.provenance = call->provenance;
    return generated_absorb(call->layer, &generated);
}

static Error *run_config_map(const Call *call) {
    return generate_data(call, "ConfigMap");
}

static Error *run_secret(const Call *call) {
    return generate_data(call, "Secret");
}

static Error *run_chart(const Call *call) {
    return charts_inflate(call->layer, call->settings, call->settings, call->provenance);
}

static Error *run_policy(const Call *call) {
    Arena *arena = call->layer->arena;
    const Node *service = setting(call, "kubernetesService");
    const Node *account = setting(call, "serviceAccount");
    if (!text_equal(node_text(setting(call, "cloud")), "gke") || !node_find(service, "name") ||
        !account)
        return error_at(
            &call->settings->origin,
            "the generator needs `cloud: gke`, `kubernetesService` and `serviceAccount`");
    Node *object = generate_object(arena, "ServiceAccount", node_find(service, "name"),
                                   node_find(service, "namespace"));
    const char *address = ARENA_JOIN(arena, NODE_TEXT(account, "name"), "@",
                                     NODE_TEXT(account, "projectId"), ".iam.gserviceaccount.com");
    Node *annotations = node_ensure(arena, node_find(object, "metadata"), "annotations", NODE_MAP,
                                    &account->origin);
    node_put(arena, annotations, "iam.gke.io/gcp-service-account",
             node_new_string(arena, address, &account->origin));
    return generated_absorb(
        call->layer,
        &(Generated){.root = object, .entry = call->settings, .provenance = call->provenance});
}

/* A row of zeros ends a table. */
typedef struct {
    const char *kind;
    const Shape *shape;
    Error *(*run)(const Call *call);
} Plugin;

static const Plugin generators[] = {
    {"ConfigMapGenerator", generator_plugin_shape, run_config_map},
    {"SecretGenerator", generator_plugin_shape, run_secret},
    {"HelmChartInflationGenerator", chart_plugin_shape, run_chart},
    {"IAMPolicyGenerator", policy_shape, run_policy},
    {},
};

static const Plugin transformers[] = {
    {"AnnotationsTransformer", pairs_shape, run_annotations},
    {"HashTransformer", fields_shape, run_hashes},
    {"ImageTagTransformer", image_plugin_shape, run_image},
    {"LabelTransformer", pairs_shape, run_labels},
    {"NamespaceTransformer", namespace_shape, run_namespace},
    {"PatchJson6902Transformer", patch_plugin_shape, run_json_patch},
    {"PatchStrategicMergeTransformer", patch_plugin_shape, run_strategic_patches},
    {"PatchTransformer", patch_plugin_shape, run_patch},
    {"PrefixSuffixTransformer", affix_shape, run_affixes},
    {"PrefixTransformer", prefix_shape, run_affixes},
    {"SuffixTransformer", suffix_shape, run_affixes},
    {"ReplacementTransformer", replacement_plugin_shape, run_replacements},
    {"ReplicaCountTransformer", replica_plugin_shape, run_replicas},
    {"ValueAddTransformer", value_shape, run_add_value},
    {},
};

static Error *run_plugin(const Layer *layer, const Plugin *table, const Resource *config) {
    Node *settings = config->root;
    const char *kind = config->id.gvk.kind;
    TRY(yaml_resolve(layer->arena, settings, RESOLVE_AS_OUTPUT));
    if (table == generators && ksops_is_generator(config))
        return ksops_generate(layer, config);
    if (!text_equal(NODE_TEXT(settings, "apiVersion"), "builtin"))
        return error_at(&settings->origin,
                        "the plugin %s is refused: exec, container and Go plugins are never run",
                        kind);
    NearMiss near = {.wanted = kind};
    const Plugin *plugin = table;
    for (; plugin->kind && !text_equal(plugin->kind, kind); plugin++)
        near_miss_offer(&near, plugin->kind);
    if (!plugin->kind) {
        Error *error = error_at(&settings->origin, "%s is not a built-in %s", kind,
                                table == generators ? "generator" : "transformer");
        return near.best ? error_hint(error, "Did you mean %s?", near.best) : error;
    }
    Call call = {layer, &layer->harvest->set, settings, {}, provenance_of_plugin(layer, config)};
    TRY(shape_check(layer->arena, settings, plugin->shape, SHAPE_LENIENT | SHAPE_COERCE));
    call.specs = field_specs_read(layer->arena, node_find(settings, "fieldSpecs"), layer->rank);
    TRY(plugin->run(&call));
    if (table == transformers)
        provenance_add_transformer(layer, call.provenance);
    return nullptr;
}

static Error *gather_inline(const Layer *layer, const Node *entry, Harvest *configs) {
    AUTO_TEXT Text text = {};
    Vector objects = {};
    text_from_string(entry, false, &text);
    TRY(manifests_read(layer, &text, &objects));
    VECTOR_EACH (Node, object, &objects) {
        Resource *config = resource_new(layer->render, object);
        config->provenance = provenance_of_file(layer, layer->file_name);
        TRY(resource_set_add(&configs->set, config));
    }
    return nullptr;
}

/* The settings are objects, which a kustomization of their own may build. Inline ones run first. */
static Error *run_plugins(const Layer *layer, const char *key, const Plugin *table) {
    const Node *entries = node_find(layer->kustomization, key);
    if (!entries)
        return nullptr;
    Harvest configs = {.set.render = layer->render};
    NODE_EACH (entry, entries)
        if (manifests_are_inline(entry))
            TRY(gather_inline(layer, entry, &configs));
    NODE_EACH (entry, entries)
        if (!manifests_are_inline(entry))
            TRY(layer_gather(layer, entry, &configs));
    VECTOR_EACH (Resource, config, resource_set_all(&configs.set)) {
        node_set_steps(config->root, key);
        TRY(run_plugin(layer, table, config));
    }
    return nullptr;
}

Error *plugins_generate(const Layer *layer) {
    return run_plugins(layer, "generators", generators);
}

Error *plugins_transform(const Layer *layer) {
    return run_plugins(layer, "transformers", transformers);
}

Error *plugins_validate(const Layer *layer) {
    const Node *entries = node_find(layer->kustomization, "validators");
    if (!entries)
        return nullptr;
    ResourceSet *set = &layer->harvest->set;
    Vector before = {};
    VECTOR_EACH (Resource, resource, resource_set_all(set))
        vector_push(layer->arena, &before, node_clone(layer->arena, resource->root));
    TRY(run_plugins(layer, "validators", transformers));
    const Vector *after = resource_set_all(set);
    for (size_t i = 0; i < before.count; i++) {
        const Resource *resource = i < after->count ? after->items[i] : nullptr;
        if (!resource || !node_equal(before.items[i], resource->root))
            return error_at(&entries->origin, "a validator must not change the objects");
    }
    return nullptr;
}
