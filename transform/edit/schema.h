/* schema.h: what kustomize knows of kinds: their scope, and how their lists merge.
 * That is Kubernetes 1.21's API, unless a kustomization names an OpenAPI document. */
#pragma once

#include "transform/edit/gvk.h"

enum {
    MERGE_KEY_LIMIT = 4
};

/* A field of a built-in type that is, or leads to, a merged list. A row of zeros ends a type. */
typedef struct SchemaField {
    const char *name;
    const struct SchemaField *type; /* Of the field, or of its items. */
    const char *keys[2];            /* Set if it is merged; "" for a list of scalars. */
} SchemaField;

typedef struct {
    Gvk gvk;
    const SchemaField *type;
    bool cluster_scoped;
} SchemaKind;

/* The built-in kind, or nullptr. */
const SchemaKind *schema_builtin_kind(const Gvk *gvk);

/* The built-in type with this OpenAPI name, if it is one that other types commonly use. */
const SchemaField *schema_builtin_type(const char *name);

/* {} knows the built-in kinds. */
typedef struct {
    bool chosen;       /* The first kustomization to say `openapi` decides. */
    bool builtin_used; /* Before a document came, which then adds to the built-in types. */
    const Node *definitions;
    Map definitions_by_kind;
    Map scopes_by_kind;
    Map comments; /* Definitions that were written beside a field, by "file:line". */
} Schemas;

/* The type of one node. {} is unknown. */
typedef struct {
    const SchemaField *type;
    const SchemaField *field;
    const Node *definition;
} Schema;

typedef struct {
    const char *names[MERGE_KEY_LIMIT];
    size_t count; /* 0 for a list that is replaced whole. */
} MergeKeys;

void schemas_load(Arena *arena, Schemas *schemas, const Node *document);
/* Notes a definition that a comment gives to the field on its line. */
void schemas_add_comment(Arena *arena, Schemas *schemas, const Origin *line,
                         const Node *definition);
bool schema_is_cluster_scoped(Schemas *schemas, const Gvk *gvk);
bool schema_is_known(Schema schema);
Schema schema_of_kind(Schemas *schemas, const Gvk *gvk);
Schema schema_of_comment(const Schemas *schemas, const Node *field);
/* Unknown, unless the map has an apiVersion and a kind that are known. */
Schema schema_of_object(Arena *arena, Schemas *schemas, const Node *object);
Schema schema_of_field(const Schemas *schemas, Schema map, const char *key);
Schema schema_of_items(const Schemas *schemas, Schema list);
MergeKeys schema_merge_keys(Schema list);
