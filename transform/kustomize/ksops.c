/* ksops.c: the ksops generator, read as SOPS decryption. No plugin is run. */
#include "transform/base/text.h"
#include "transform/kustomize/shape.h"
#include "transform/kustomize/steps.h"

static const Shape metadata_shape[] = {
    {"name", SHAPE_STRING, nullptr},
    {"namespace", SHAPE_STRING, nullptr},
    {"labels", SHAPE_PAIRS, nullptr},
    {"annotations", SHAPE_PAIRS, nullptr},
    {},
};

static const Shape secret_shape[] = {
    {"metadata", SHAPE_RECORD, metadata_shape}, {"type", SHAPE_STRING, nullptr},
    {"files", SHAPE_STRINGS, nullptr},          {"binaryFiles", SHAPE_STRINGS, nullptr},
    {"envs", SHAPE_STRINGS, nullptr},           {},
};

static const Shape ksops_shape[] = {
    {"apiVersion", SHAPE_STRING, nullptr},
    {"kind", SHAPE_STRING, nullptr},
    {"metadata", SHAPE_ANY, nullptr},
    {"files", SHAPE_STRINGS, nullptr},
    {"secretFrom", SHAPE_RECORDS, secret_shape},
    {},
};

bool ksops_is_generator(const Resource *plugin) {
    return gvk_selected_by(&plugin->id.gvk, &(Gvk){.group = "viaduct.ai", .kind = "ksops"});
}

/* A plugin's objects ask for a hash or a merge through annotations. */
static Error *absorb(const Layer *layer, const Resource *plugin, Node *object, const Node *entry) {
    const Node *annotations = NODE_GET(object, "metadata", "annotations");
    Node *behavior = node_find(annotations, "kustomize.config.k8s.io/behavior");
    Node *needs_hash = node_find(annotations, "kustomize.config.k8s.io/needs-hash");
    node_remove(behavior);
    node_remove(needs_hash);
    Generated generated = {
        .root = object,
        .entry = entry,
        .behavior = behavior_from_text(node_text(behavior)),
        .needs_hash = TEXT_IS_ONE_OF(node_text(needs_hash), "true", "True", "TRUE", "t", "T", "1"),
        .provenance = provenance_of_plugin(layer, plugin),
    };
    return generated_absorb(layer, &generated);
}

static Error *generate_from_file(const Layer *layer, const Resource *plugin, const Node *path) {
    AUTO_TEXT Text text = {};
    Vector objects = {};
    TRY(layer_read(layer, path->text, path, &text));
    TRY(manifests_read(layer, &text, &objects));
    VECTOR_EACH (Node, object, &objects)
        TRY(absorb(layer, plugin, object, path));
    return nullptr;
}

static Error *generate_secret(const Layer *layer, const Resource *plugin, Node *entry) {
    Arena *arena = layer->arena;
    NODE_EACH (file, node_find(entry, "binaryFiles"))
        node_append(arena, node_put_list(arena, entry, "files"), node_clone(arena, file));
    Generated generated;
    /* The metadata has the labels and annotations that a generator's options would. */
    TRY(generate_data_object(layer, "Secret", entry, node_find(entry, "metadata"), &generated));
    return absorb(layer, plugin, generated.root, entry);
}

Error *ksops_generate(const Layer *layer, const Resource *plugin) {
    Node *settings = plugin->root;
    if (!layer->build->options->hooks.decrypt_document)
        return error_at(&settings->origin, "the ksops generator needs an app with `decryption`");
    TRY(shape_check(layer->arena, settings, ksops_shape, SHAPE_COERCE));
    NODE_EACH (path, node_find(settings, "files"))
        TRY(generate_from_file(layer, plugin, path));
    NODE_EACH (entry, node_find(settings, "secretFrom"))
        TRY(generate_secret(layer, plugin, entry));
    return nullptr;
}
