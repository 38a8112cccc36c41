/* finish.c: what happens once, after the top kustomization. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/dropped.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"
#include "transform/kustomize/layer.h"
#include "transform/tree/path.h"
#include "transform/tree/yaml.h"

/* kustomize uses these for its own bookkeeping, and removes them wherever they came from. */
static const char *const internal_annotations[] = {
    "config.k8s.io/id",
    "config.kubernetes.io/index",
    "config.kubernetes.io/path",
    "internal.config.k8s.io/annotations-migration-resource-id",
    "internal.config.kubernetes.io/annotations-migration-resource-id",
    "internal.config.kubernetes.io/allowKindChange",
    "internal.config.kubernetes.io/allowNameChange",
    "internal.config.kubernetes.io/generatorBehavior",
    "internal.config.kubernetes.io/id",
    "internal.config.kubernetes.io/index",
    "internal.config.kubernetes.io/needsHashSuffix",
    "internal.config.kubernetes.io/path",
    "internal.config.kubernetes.io/prefixes",
    "internal.config.kubernetes.io/previousKinds",
    "internal.config.kubernetes.io/previousNames",
    "internal.config.kubernetes.io/previousNamespaces",
    "internal.config.kubernetes.io/refBy",
    "internal.config.kubernetes.io/seqindent",
    "internal.config.kubernetes.io/suffixes",
    nullptr,
};

/* kustomize lists earlier names between commas, skips empty ones, and then miscounts them. */
static Error *check_names(const Resource *resource) {
    for (const ResourceId *id = resource->id.earlier; id; id = id->earlier) {
        if (id->earlier && !*id->name != !*id->earlier->name)
            return error_at(&resource->root->origin, "the object was renamed while it had no name");
        if (strchr(id->name, ',') || strchr(id->scope, ',') || strchr(id->gvk.kind, ','))
            return error_at(&resource->root->origin,
                            "a name, namespace or kind with a comma cannot be transformed");
    }
    return manifests_check_object(resource->root);
}

static Error *drop_local_objects(const Layer *top) {
    ResourceSet *set = &top->harvest->set;
    const Vector *before = resource_set_all(set);
    VECTOR_EACH (Resource, resource, before) {
        TRY(check_names(resource));
        TRY(resource_set_check_unique(set, resource));
        const Node *local = NODE_GET(resource->root, "metadata", "annotations",
                                     "config.kubernetes.io/local-config");
        if (local && !text_equal(value_text(local), "false"))
            resource_set_remove(set, resource);
    }
    return nullptr;
}

static Error *add_managed_by_label(const Layer *top) {
    static const FieldSpec labels = {.path = "metadata/labels", .create = true};
    const Node *option = provenance_option(top, "managedByLabel");
    if (!option && !top->build->options->add_managed_by_label)
        return nullptr;
    const Origin *origin = option ? &option->origin : &top->kustomization->origin;
    Node *pairs = node_new(top->arena, NODE_MAP, origin);
    node_put(top->arena, pairs, "app.kubernetes.io/managed-by",
             node_new_string(top->arena, "kustomize-v5.8.1", origin));
    Vector specs = {.items = (void *[]){(void *)&labels}, .count = 1};
    return transform_pairs(&top->harvest->set, pairs, &specs);
}

static Error *finish_object(const Layer *top, const Resource *resource) {
    Node *metadata =
        node_ensure(top->arena, resource->root, "metadata", NODE_MAP, &resource->root->origin);
    if (!node_is_map(metadata))
        return value_expected(metadata, "a map");
    Node *annotations = node_find(metadata, "annotations");
    if (node_is_list(annotations) && node_count(annotations) > 0)
        return value_expected(annotations, "a map");
    for (size_t i = node_count(annotations); i-- > 0;) {
        Node *annotation = node_at(annotations, i);
        if (text_contains(annotation->key, "config.k") &&
            text_in(annotation->key, internal_annotations))
            node_remove(annotation);
    }
    value_stringify_map(top->arena, annotations);
    if (!node_is_map(annotations))
        node_remove(annotations);
    provenance_annotate(top, resource);
    if (node_count(annotations) == 0)
        node_remove(annotations);
    return yaml_resolve(top->arena, resource->root, RESOLVE_AS_OUTPUT);
}

static void warn_of_dropped_leaves(Render *render, const Node *crd, const Resource *resource) {
    Vector leaves = {};
    dropped_find(render->arena, crd, resource->root, &leaves);
    VECTOR_EACH (DroppedLeaf, dropped, &leaves) {
        if (!dropped->silent)
            continue;
        AUTO_BUFFER Buffer path = {};
        path_append_location(&path, dropped->leaf);
        render_warn(
            render, &dropped->leaf->origin,
            "%s of %s will be dropped by the API server\n  Its CRD declares no fields at %s "
            "(%s).\n  Declare them there, or add `x-kubernetes-preserve-unknown-fields: true`.",
            buffer_text(&path), resource_describe(render, resource), dropped->schema_path,
            render_place(render, &dropped->schema->origin));
    }
}

static void check_against_crds(Render *render, const Vector *resources) {
    Map crds = {};
    VECTOR_EACH (Resource, resource, resources) {
        const Node *spec = node_find(resource->root, "spec");
        if (text_equal(resource->id.gvk.kind, "CustomResourceDefinition"))
            map_put(render->arena, &crds,
                    ARENA_JOIN(render->arena, NODE_TEXT(spec, "names", "kind"), ".",
                               NODE_TEXT(spec, "group")),
                    resource->root);
    }
    if (crds.count == 0)
        return;
    VECTOR_EACH (Resource, resource, resources) {
        const Gvk *gvk = &resource->id.gvk;
        const Node *crd = map_get(&crds, ARENA_JOIN(render->arena, gvk->kind, ".", gvk->group));
        if (crd)
            warn_of_dropped_leaves(render, crd, resource);
    }
}

Error *finish_build(const Layer *top, Vector *out_objects) {
    Harvest *harvest = top->harvest;
    TRY(transform_hashes(&harvest->set));
    TRY(transform_references(&harvest->set, &harvest->fields.specs[FIELDS_REFERENCES]));
    TRY(transform_variables(&harvest->set, &harvest->variables,
                            &harvest->fields.specs[FIELDS_VARIABLES]));
    TRY(drop_local_objects(top));
    TRY(add_managed_by_label(top));
    Vector resources = *resource_set_all(&harvest->set);
    TRY(order_resources(top, &resources));
    VECTOR_EACH (Resource, resource, &resources) {
        TRY(finish_object(top, resource));
        vector_push(top->arena, out_objects, resource->root);
    }
    check_against_crds(top->render, &resources);
    return nullptr;
}
