#include "transform/edit/schema.h"

#include <string.h>

#include "transform/base/text.h"

enum {
    REFERENCE_LIMIT = 32
};

static const char gvk_extension[] = "x-kubernetes-group-version-kind";
static const char namespaced[] = "namespaced";
static const char cluster_wide[] = "cluster";

static const char *key_of(Arena *arena, const Node *gvk_node) {
    Gvk gvk = gvk_of_pattern(gvk_node);
    return gvk_sort_text(arena, &gvk);
}

static void *find_by_kind(const Map *map, const Gvk *gvk) {
    if (map->count == 0)
        return nullptr;
    AUTO_ARENA Arena arena = {};
    return map_get(map, gvk_sort_text(&arena, gvk));
}

void schemas_load(Arena *arena, Schemas *schemas, const Node *document) {
    schemas->definitions = node_find(document, "definitions");
    if (!schemas->definitions)
        schemas->definitions = document;
    NODE_EACH (definition, schemas->definitions)
        NODE_EACH (gvk, node_find(definition, gvk_extension))
            map_put(arena, &schemas->definitions_by_kind, key_of(arena, gvk), definition);
    NODE_EACH (path, node_find(document, "paths")) {
        const Node *gvk = NODE_GET(path, "get", gvk_extension);
        if (!gvk)
            continue;
        const char *key = key_of(arena, gvk);
        if (text_contains(path->key, "namespaces/{namespace}"))
            map_put(arena, &schemas->scopes_by_kind, key, namespaced);
        else if (!map_get(&schemas->scopes_by_kind, key))
            map_put(arena, &schemas->scopes_by_kind, key, cluster_wide);
    }
}

static char *line_key(const Origin *origin) {
    return must_format("%s:%u", origin->file ? origin->file : "", origin->line);
}

void schemas_add_comment(Arena *arena, Schemas *schemas, const Origin *line,
                         const Node *definition) {
    AUTO_FREE char *key = line_key(line);
    map_put(arena, &schemas->comments, arena_strdup(arena, key), definition);
}

bool schema_is_cluster_scoped(Schemas *schemas, const Gvk *gvk) {
    const SchemaKind *builtin = schema_builtin_kind(gvk);
    if (builtin)
        return builtin->cluster_scoped;
    schemas->builtin_used |= !schemas->definitions;
    return find_by_kind(&schemas->scopes_by_kind, gvk) == cluster_wide;
}

bool schema_is_known(Schema schema) {
    return schema.type || schema.field || schema.definition;
}

static bool has_builtin_types(const Schemas *schemas) {
    return schemas->builtin_used || !schemas->definitions;
}

Schema schema_of_kind(Schemas *schemas, const Gvk *gvk) {
    const Node *definition = find_by_kind(&schemas->definitions_by_kind, gvk);
    if (definition || !has_builtin_types(schemas))
        return (Schema){.definition = definition};
    schemas->builtin_used = true;
    const SchemaKind *builtin = schema_builtin_kind(gvk);
    return (Schema){.type = builtin ? builtin->type : nullptr};
}

Schema schema_of_object(Arena *arena, Schemas *schemas, const Node *object) {
    if (!node_text(node_find(object, "apiVersion")))
        return (Schema){};
    Gvk gvk = gvk_of_object(arena, object);
    return schema_of_kind(schemas, &gvk);
}

static Schema follow_references(const Schemas *schemas, const Node *definition) {
    static const char prefix[] = "#/definitions/";
    for (int i = 0; i < REFERENCE_LIMIT && node_is_map(definition); i++) {
        const char *reference = NODE_TEXT(definition, "$ref");
        if (!text_starts_with(reference, prefix))
            return (Schema){.definition = definition};
        const char *name = reference + strlen(prefix);
        definition = node_find(schemas->definitions, name);
        if (!definition && has_builtin_types(schemas))
            return (Schema){.type = schema_builtin_type(name)};
    }
    return (Schema){};
}

Schema schema_of_comment(const Schemas *schemas, const Node *field) {
    if (schemas->comments.count == 0 || node_is_scalar(field))
        return (Schema){};
    AUTO_FREE char *key = line_key(&field->origin);
    return follow_references(schemas, map_get(&schemas->comments, key));
}

Schema schema_of_field(const Schemas *schemas, Schema map, const char *key) {
    if (map.definition) {
        const Node *property = NODE_GET(map.definition, "properties", key);
        return follow_references(
            schemas, property ? property : node_find(map.definition, "additionalProperties"));
    }
    for (const SchemaField *field = map.type; field && field->name; field++)
        if (*field->name == *key && strcmp(field->name, key) == 0)
            return (Schema){.type = field->type, .field = field};
    return (Schema){};
}

Schema schema_of_items(const Schemas *schemas, Schema list) {
    if (list.definition)
        return follow_references(schemas, node_find(list.definition, "items"));
    return (Schema){.type = list.type};
}

MergeKeys schema_merge_keys(Schema list) {
    MergeKeys keys = {};
    for (size_t i = 0; list.field && i < ARRAY_LENGTH(list.field->keys); i++)
        if (list.field->keys[i])
            keys.names[keys.count++] = list.field->keys[i];
    if (!text_contains(NODE_TEXT(list.definition, "x-kubernetes-patch-strategy"), "merge"))
        return keys;
    NODE_EACH (key, node_find(list.definition, "x-kubernetes-list-map-keys"))
        if (keys.count < MERGE_KEY_LIMIT)
            keys.names[keys.count++] = node_text_or_empty(key);
    if (keys.count == 0)
        keys.names[keys.count++] = NODE_TEXT(list.definition, "x-kubernetes-patch-merge-key");
    return keys;
}
