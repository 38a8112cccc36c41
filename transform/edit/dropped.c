#include "transform/edit/dropped.h"

#include "transform/base/text.h"
#include "transform/edit/gvk.h"
#include "transform/tree/path.h"

typedef struct {
    Arena *arena;
    Vector *leaves;
} Search;

static void add_leaves(const Search *search, const Node *node, const DroppedLeaf *cause) {
    NODE_EACH (child, node)
        add_leaves(search, child, cause);
    if (node_count(node) > 0 || node->kind == NODE_NULL)
        return;
    DroppedLeaf *dropped = ARENA_NEW(search->arena, DroppedLeaf);
    *dropped = *cause;
    dropped->leaf = node;
    vector_push(search->arena, search->leaves, dropped);
}

static void drop(const Search *search, const Node *field, const Node *schema) {
    AUTO_BUFFER Buffer path = {};
    path_append_location(&path, schema);
    DroppedLeaf cause = {.schema = schema,
                         .schema_path = arena_copy(search->arena, path.data, path.length),
                         .silent = node_count(node_find(schema, "properties")) == 0};
    add_leaves(search, field, &cause);
}

static bool has_switch(const Node *schema, const char *name) {
    return node_bool(node_find(schema, name), false);
}

/* The server knows these fields of every object, whatever its schema says. */
static bool is_exempt(const Node *field, const Node *schema) {
    bool is_root = !field->parent->parent;
    if (!is_root && !has_switch(schema, "x-kubernetes-embedded-resource"))
        return false;
    return TEXT_IS_ONE_OF(field->key, "apiVersion", "kind", "metadata") ||
           (is_root && text_equal(field->key, "status"));
}

static void check(const Search *search, const Node *node, const Node *schema, bool list_preserves) {
    bool preserves = list_preserves || has_switch(schema, "x-kubernetes-preserve-unknown-fields");
    if (node_is_list(node)) {
        const Node *items = node_find(schema, "items");
        NODE_EACH (item, items ? node : nullptr)
            check(search, item, items, preserves);
        return;
    }
    const Node *others = node_find(schema, "additionalProperties");
    NODE_EACH (field, node) {
        if (is_exempt(field, schema))
            continue;
        const Node *declared = NODE_GET(schema, "properties", field->key);
        if (declared || node_is_map(others))
            check(search, field, declared ? declared : others, false);
        else if (!preserves && !others && text_equal(NODE_TEXT(schema, "type"), "object"))
            drop(search, field, schema);
    }
}

void dropped_find(Arena *arena, const Node *crd, const Node *object, Vector *out_leaves) {
    const Node *spec = node_find(crd, "spec");
    Gvk gvk = gvk_of_object(arena, object);
    if (has_switch(spec, "preserveUnknownFields") ||
        !text_equal(NODE_TEXT(spec, "group"), gvk.group) ||
        !text_equal(NODE_TEXT(spec, "names", "kind"), gvk.kind))
        return;
    NODE_EACH (version, node_find(spec, "versions")) {
        const Node *schema = NODE_GET(version, "schema", "openAPIV3Schema");
        if (schema && text_equal(NODE_TEXT(version, "name"), gvk.version))
            check(&(Search){arena, out_leaves}, object, schema, false);
    }
}
