/* definitions.c: field specs from the OpenAPI definitions that `crds` names. */
#include <string.h>

#include "transform/edit/value.h"
#include "transform/kustomize/field_config.h"

enum {
    PROPERTY_LIMIT = 100 * 1000, /* Types that use each other twice over double at each level. */
};

typedef struct {
    Arena *arena;
    const Node *definitions;
    const Rank *rank;
    const char *kind;
    Vector open_types;
    size_t visited;
    FieldConfig found;
} Reader;

static const struct {
    const char *extension;
    FieldUse use;
} markers[] = {
    {"x-kubernetes-annotation", FIELDS_ANNOTATIONS},
    {"x-kubernetes-label-selector", FIELDS_SELECTOR_LABELS},
    {"x-kubernetes-identity", FIELDS_PREFIX},
};

static FieldSpec *add_spec(Reader *reader, FieldUse use, const char *path, const Node *property) {
    FieldSpec *spec = ARENA_NEW(reader->arena, FieldSpec);
    *spec = (FieldSpec){
        .gvk.kind = reader->kind, .path = path, .rank = reader->rank, .origin = property->origin};
    vector_push(reader->arena, &reader->found.specs[use], spec);
    return spec;
}

static void read_extensions(Reader *reader, const Node *property, const char *path) {
    for (size_t i = 0; i < ARRAY_LENGTH(markers); i++)
        if (node_text(node_find(property, markers[i].extension)))
            add_spec(reader, markers[i].use, path, property);
    const char *version = node_text(node_find(property, "x-kubernetes-object-ref-api-version"));
    const char *kind = node_text(node_find(property, "x-kubernetes-object-ref-kind"));
    const char *name_key = node_text(node_find(property, "x-kubernetes-object-ref-name-key"));
    if (!version || !kind)
        return;
    const char *name_path = ARENA_JOIN(reader->arena, path, "/", name_key ? name_key : "name");
    add_spec(reader, FIELDS_REFERENCES, name_path, property)->referent =
        (Gvk){.version = version, .kind = kind};
}

/* The keys of a definition's outer layer may be spelt in either case. */
static const Node *properties_of(const Node *definition) {
    const Node *schema = node_find(definition, "Schema");
    return node_find(schema ? schema : node_find(definition, "schema"), "properties");
}

static Error *read_type(Reader *reader, const Node *definition, const char *prefix) {
    const Node *properties = properties_of(definition);
    if (!node_is_map(properties) || vector_contains(&reader->open_types, definition))
        return nullptr;
    reader->visited += properties->length + reader->open_types.count;
    if (reader->visited > PROPERTY_LIMIT)
        return error_at(&definition->origin, "the definitions expand to over %d fields",
                        PROPERTY_LIMIT);
    vector_push(reader->arena, &reader->open_types, definition);
    NODE_EACH (property, properties) {
        const char *path = ARENA_JOIN(reader->arena, prefix, property->key);
        read_extensions(reader, property, path);
        TRY(read_type(reader, node_find(reader->definitions, NODE_TEXT(property, "$ref")),
                      ARENA_JOIN(reader->arena, path, "/")));
    }
    reader->open_types.count--;
    return nullptr;
}

Error *field_config_add_definitions(Render *render, FieldConfig *config, Node *definitions,
                                    const Rank *rank) {
    if (!node_is_map(definitions) && !node_is_nothing(definitions))
        return value_expected(definitions, "a map of OpenAPI definitions");
    Reader reader = {.arena = render->arena, .definitions = definitions, .rank = rank};
    NODE_EACH (definition, definitions) {
        if (!node_is_map(definition) && !node_is_nothing(definition))
            return error_hint(value_expected(definition, "an OpenAPI definition"),
                              "A CustomResourceDefinition belongs under `resources`, not `crds`.");
        const Node *properties = properties_of(definition);
        if (!node_find(properties, "apiVersion") || !node_find(properties, "kind") ||
            !node_find(properties, "metadata"))
            continue;
        const char *dot = strrchr(definition->key, '.');
        reader.kind = dot ? dot + 1 : definition->key;
        TRY(read_type(&reader, definition, ""));
    }
    return field_config_merge(render, config, &reader.found);
}
