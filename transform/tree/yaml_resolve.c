/* yaml_resolve.c: from scalars as they were written to JSON's form. */
#include <string.h>

#include "transform/tree/reprint.h"
#include "transform/tree/scalar.h"
#include "transform/tree/yaml.h"

static void respell(Arena *arena, Node *node, NodeKind kind, const char *text) {
    if (node->kind != kind || strcmp(node->text, text) != 0)
        node_set_scalar(arena, node, kind, text, strlen(text), nullptr);
}

static const char *name_of(const Node *node) {
    return node->key ? node->key : "the item";
}

/* An edit may have put any text into a typed field. */
static Error *check_fits(const Node *node, NodeKind actual) {
    NodeKind declared = node->kind;
    if (declared == actual || (declared == NODE_FLOAT && actual == NODE_INT))
        return nullptr;
    const char *wanted = declared == NODE_NULL   ? "null"
                         : declared == NODE_BOOL ? "a boolean"
                         : declared == NODE_INT  ? "an integer"
                                                 : "a number";
    return error_at(&node->origin, "%s must be %s, and its value is not", name_of(node), wanted);
}

static Error *resolve_number(Arena *arena, Node *node) {
    const char *text = node->text;
    if (node->kind == NODE_INT && text[0] > '0' && !text[strspn(text, "0123456789")])
        return nullptr;
    char number[SCALAR_TEXT_SIZE];
    NodeKind kind = scalar_number_to_json(text, number);
    if (kind == NODE_NULL)
        return error_at(&node->origin, "%s is infinite or not a number, which JSON cannot hold",
                        name_of(node));
    respell(arena, node, kind, number);
    return nullptr;
}

static Error *resolve_scalar(Arena *arena, Node *node, bool in_flow) {
    /* kustomize prints the tree and reads it again, which in brackets quotes a blank or a time. */
    bool quoted =
        (node->style & STYLE_QUOTED) || (in_flow && (node->length == 0 || strchr(node->text, ':')));
    bool untyped = node->style & (STYLE_UNTYPED | STYLE_TIMESTAMP);
    char timestamp[SCALAR_TEXT_SIZE];
    if ((node->style & STYLE_TIMESTAMP) && !scalar_timestamp(node->text, timestamp))
        return error_hint(
            error_at(&node->origin, "%s must be a date, and its value is not", name_of(node)),
            "Put the date that it replaces in quotes.");
    if (node->kind == NODE_STRING && (quoted || !untyped))
        return nullptr;
    NodeKind kind = scalar_kind(node->text, false);
    if (!untyped)
        TRY(check_fits(node, kind));
    node->kind = quoted && kind == node->kind ? NODE_STRING : kind;
    if (node->kind == NODE_NULL)
        respell(arena, node, NODE_NULL, "null");
    else if (node->kind == NODE_BOOL)
        respell(arena, node, NODE_BOOL, scalar_is_true(node->text) ? "true" : "false");
    else if (node->kind != NODE_STRING)
        return resolve_number(arena, node);
    else if (untyped && scalar_timestamp(node->text, timestamp))
        respell(arena, node, NODE_STRING, timestamp);
    return nullptr;
}

static Error *check_key(const Node *node) {
    if (node->style & STYLE_REPEATED_KEY)
        return error_at(&node->origin, "the key \"%s\" is repeated", node->key);
    if (!(node->style & STYLE_ODD_KEY) || !node->parent->parent)
        return nullptr;
    return error_hint(error_at(&node->origin, "the key %s is not a string", node->key), "%s",
                      *node->key == '<' ? "YAML keeps it for merges. Choose another."
                                        : "Put it in quotes.");
}

static Error *resolve(Arena *arena, Node *node, ResolveWay way, bool in_flow) {
    if ((node->style & STYLE_OF_KEY) && node_is_map(node->parent))
        TRY(check_key(node));
    if (node->kind < NODE_MAP)
        TRY(resolve_scalar(arena, node, in_flow));
    if (node->kind == NODE_STRING && way >= RESOLVE_AS_JSON && !in_flow)
        TRY(reprint_as_yaml(arena, node));
    if (way == RESOLVE_AS_OUTPUT)
        TRY(reprint_as_json(arena, node));
    NODE_EACH (child, node)
        TRY(resolve(arena, child, way, in_flow || (node->style & STYLE_FLOW)));
    node->style = 0;
    return nullptr;
}

Error *yaml_resolve(Arena *arena, Node *node, ResolveWay way) {
    return resolve(arena, node, way, false);
}
