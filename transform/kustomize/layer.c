/* layer.c: the order of work in one kustomization, and the descent into those that it names. */
#include "transform/kustomize/layer.h"

#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
#include "transform/edit/imprint.h"
#include "transform/edit/transformers.h"
#include "transform/kustomize/steps.h"
#include "transform/tree/json.h"

enum {
    CHAIN_LIMIT = 5,
};

static const char builtin_schema_version[] = "v1.21.2";

Error *layer_new_resource(const Layer *layer, Node *root, Resource **out_resource) {
    TRY(census_check_counts(++layer->build->object_count, 0, &root->origin));
    *out_resource = resource_new(layer->render, root);
    bookkeeping_read(layer->render, *out_resource);
    return nullptr;
}

static Error *gather_file(const Layer *layer, Location file, const Node *entry, Harvest *harvest) {
    AUTO_TEXT Text text = {};
    Vector objects = {};
    TRY(layer_check_reach(layer, file, entry));
    TRY(location_read(layer->arena, file, entry, &text));
    TRY(census_take_if_due(layer, &text));
    TRY(manifests_read(layer, &text, &objects));
    const Node *provenance = provenance_of_file(layer, entry->text);
    VECTOR_EACH (Node, object, &objects) {
        Resource *resource = nullptr;
        TRY(layer_new_resource(layer, object, &resource));
        resource->provenance = provenance;
        imprint_loaded(layer->render, resource);
        TRY(resource_set_add(&harvest->set, resource));
    }
    return nullptr;
}

static Error *check_descent(const Layer *layer, Location folder, const Node *entry) {
    if (layer->depth + 1 >= LAYER_DEPTH_LIMIT)
        return error_at(&entry->origin, "kustomizations are nested over the limit of %d levels",
                        LAYER_DEPTH_LIMIT);
    TRY(census_check_counts(0, ++layer->build->layer_count, &entry->origin));
    TRY(census_take_if_due(layer, nullptr));
    if (*entry->text == '/')
        return error_at(&entry->origin, "the path of a kustomization must be relative");
    for (const Layer *outer = layer; outer; outer = outer->parent)
        if (outer->folder.source == folder.source &&
            source_is_within(outer->folder.entry, folder.entry))
            return error_at(&entry->origin, "cycle: %s is or contains %s, which is being built",
                            location_label(layer->arena, folder),
                            location_label(layer->arena, outer->folder));
    return nullptr;
}

/* Adds one step of the way that led to an error. The middle of a long way is left out. */
static Error *add_to_chain(const Layer *layer, const Node *entry, Error *error) {
    if (!error || !entry->origin.file || layer->build->census_failed)
        return error;
    size_t position = layer->build->chain_length++;
    if (position < CHAIN_LIMIT || !layer->parent)
        return error_hint(error, "included from %s", render_place(layer->render, &entry->origin));
    return position == CHAIN_LIMIT ? error_hint(error, "...") : error;
}

static Error *check_kind(const Layer *child, bool wants_component) {
    if (text_equal(NODE_TEXT(child->kustomization, "kind"), "Component") == wants_component)
        return nullptr;
    return error_at(&child->kustomization->origin,
                    wants_component
                        ? "this is listed under `components`, and lacks `kind: Component`"
                        : "this is a Component, so it belongs under `components`");
}

/* A component has the rank of its parent; a base ranks below. */
static Error *descend(const Layer *layer, Location folder, const Node *entry, Harvest *harvest) {
    TRY(check_descent(layer, folder, entry));
    bool is_component = harvest == layer->harvest;
    Layer child = *layer;
    child.parent = layer;
    child.entry = entry;
    child.depth++;
    child.folder = folder;
    child.harvest = harvest;
    if (!is_component) {
        Rank *rank = ARENA_NEW(layer->arena, Rank);
        rank->overlay = layer->rank;
        child.rank = rank;
    }
    Error *error = kustomization_load(&child);
    if (!error)
        error = check_kind(&child, is_component);
    return add_to_chain(layer, entry, error ? error : layer_run(&child));
}

static Error *take_harvest(const Layer *layer, Harvest *harvest, Harvest *base) {
    VECTOR_EACH (Resource, resource, resource_set_all(&base->set))
        TRY(resource_set_add(&harvest->set, resource));
    VECTOR_EACH (void, variable, &base->variables)
        vector_push(layer->arena, &harvest->variables, variable);
    return field_config_merge(layer->render, &harvest->fields, &base->fields);
}

Error *layer_gather(const Layer *layer, const Node *entry, Harvest *harvest) {
    Location location;
    TRY(layer_locate(layer, entry->text, entry, &location));
    if (location.entry->kind == SOURCE_FILE)
        return gather_file(layer, location, entry, harvest);
    Harvest base = {.set.render = layer->render};
    TRY(descend(layer, location, entry, &base));
    Error *error = take_harvest(layer, harvest, &base);
    if (error && entry->origin.file)
        return error_hint(error, "Found while adding %s.",
                          render_place(layer->render, &entry->origin));
    return error;
}

static Error *apply_component(const Layer *layer, const Node *entry) {
    Location location;
    TRY(layer_locate(layer, entry->text, entry, &location));
    if (location.entry->kind != SOURCE_FOLDER)
        return error_at(&entry->origin, "a component must be a folder, and this is a file");
    TRY(descend(layer, location, entry, layer->harvest));
    /* kustomize merges the field specs afresh, which can lose a broad one to a narrow one. */
    FieldConfig merged = {};
    TRY(field_config_merge(layer->render, &merged, &layer->harvest->fields));
    layer->harvest->fields = merged;
    return add_to_chain(layer, entry, resource_set_check_renamed(&layer->harvest->set));
}

static Error *read_schema(const Layer *layer, const Node *path, Node **out_document) {
    AUTO_TEXT Text text = {};
    TRY(layer_read(layer, path->text, path, &text));
    if (*buffer_text(&text.bytes) != '{')
        return text_parse_settings(layer->arena, &text, out_document);
    return error_locate(json_parse(layer->arena, text.bytes.data, text.bytes.length, out_document),
                        &(Origin){.file = text.start.file});
}

static Error *choose_schema(const Layer *layer) {
    Schemas *schemas = &layer->render->schemas;
    const Node *path = NODE_GET(layer->kustomization, "openapi", "path");
    const Node *version = NODE_GET(layer->kustomization, "openapi", "version");
    if (schemas->chosen || (!path && !version))
        return nullptr;
    schemas->chosen = true;
    if (version && (path || !text_equal(version->text, builtin_schema_version)))
        return error_at(&version->origin, "`openapi` takes either a path or the version %s",
                        builtin_schema_version);
    Node *document = nullptr;
    if (path) {
        TRY(read_schema(layer, path, &document));
        if (!node_is_map(document))
            return error_at(&path->origin, "%s holds no OpenAPI document", path->text);
        schemas_load(layer->arena, schemas, document);
    }
    return nullptr;
}

typedef Error *ConfigReader(Render *render, FieldConfig *config, Node *document, const Rank *rank);

/* Adds to `config` what the files under `key` say, and all of that to the harvest. */
static Error *configure(const Layer *layer, const char *key, ConfigReader *read,
                        FieldConfig config) {
    FieldConfig own = {};
    NODE_EACH (path, node_find(layer->kustomization, key)) {
        Node *document = nullptr;
        TRY(layer_read_settings(layer, path, &document));
        TRY(read(layer->render, &own, document, layer->rank));
    }
    TRY(field_config_merge(layer->render, &config, &own));
    return field_config_merge(layer->render, &layer->harvest->fields, &config);
}

static Error *bind_variables(const Layer *layer) {
    NODE_EACH (entry, node_find(layer->kustomization, "vars")) {
        Variable *variable = ARENA_NEW(layer->arena, Variable);
        TRY(variable_bind(&layer->harvest->set, entry, variable));
        vector_push(layer->arena, &layer->harvest->variables, variable);
    }
    return nullptr;
}

Error *layer_run(Layer *layer) {
    TRY(choose_schema(layer));
    NODE_EACH (entry, node_find(layer->kustomization, "resources"))
        TRY(layer_gather(layer, entry, layer->harvest));
    TRY(configure(layer, "configurations", field_config_add_document, layer->build->defaults));
    TRY(configure(layer, "crds", field_config_add_definitions, (FieldConfig){}));
    TRY(steps_generate(layer));
    NODE_EACH (entry, node_find(layer->kustomization, "components"))
        TRY(apply_component(layer, entry));
    TRY(steps_transform(layer));
    TRY(plugins_validate(layer));
    return bind_variables(layer);
}
