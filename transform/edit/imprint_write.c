/* imprint_write.c: an imprint as Go's JSON encoder prints the nodes of its YAML library. */
#include <string.h>

#include "transform/edit/imprint.h"
#include "transform/edit/imprint_follow.h"
#include "transform/tree/json.h"
#include "transform/tree/scalar.h"

enum {
    GO_LIST = 2,
    GO_MAP = 4,
    GO_SCALAR = 8,
};

enum {
    GO_DOUBLE_QUOTED = 2,
    GO_SINGLE_QUOTED = 4,
    GO_LITERAL = 8,
    GO_FOLDED = 16,
    GO_FLOW = 32,
};

static int go_style(uint8_t style) {
    if (style & STYLE_BLOCK)
        return style & STYLE_SOFT ? GO_FOLDED : GO_LITERAL;
    if (style & STYLE_QUOTED)
        return style & STYLE_SOFT ? GO_SINGLE_QUOTED : GO_DOUBLE_QUOTED;
    return style & STYLE_FLOW ? GO_FLOW : 0;
}

static const char *go_tag(const Node *node, const Marks *marks) {
    static const char *const tags[] = {
        [NODE_NULL] = "!!null",   [NODE_BOOL] = "!!bool",  [NODE_INT] = "!!int",
        [NODE_FLOAT] = "!!float", [NODE_STRING] = "!!str", [NODE_MAP] = "!!map",
        [NODE_LIST] = "!!seq",
    };
    if (node_is_scalar(node) ? node->style & STYLE_UNTYPED : marks->line == 0)
        return "";
    if (node_is_list(node) && marks->null_text)
        return "";
    return node->style & STYLE_TIMESTAMP ? "!!timestamp" : tags[node->kind];
}

static void write_text(Buffer *out, const char *text) {
    json_write_string(out, text ? text : "", text ? strlen(text) : 0, JSON_ESCAPE_HTML);
}

static void write_opening(Buffer *out, const Node *node, const Marks *marks) {
    int kind = node_is_scalar(node) ? GO_SCALAR : node_is_map(node) ? GO_MAP : GO_LIST;
    buffer_format(out, "{\"Kind\":%d,\"Style\":%d,\"Tag\":\"%s\",\"Value\":", kind,
                  go_style(node->style), go_tag(node, marks));
    if (kind == GO_SCALAR)
        json_write_string(out, node->text, node->length, JSON_ESCAPE_HTML);
    else
        write_text(out, marks->null_text);
    buffer_append_text(out, ",\"Anchor\":\"\",\"Alias\":null,\"Content\":");
}

static void write_comment(Buffer *out, const char *place, const char *text) {
    buffer_format(out, ",\"%sComment\":", place);
    write_text(out, text);
}

static void write_closing(Buffer *out, const Marks *marks) {
    write_comment(out, "Head", marks->comments.above);
    write_comment(out, "Line", marks->comments.beside);
    write_comment(out, "Foot", marks->comments.below);
    buffer_format(out, ",\"Line\":%u,\"Column\":%u}", marks->line, marks->column);
}

static void write_key(Buffer *out, const Imprint *field) {
    const char *text = field->node->key;
    Node key = {.kind = NODE_STRING,
                .style = field->key.style | (field->key.line == 0 ? STYLE_UNTYPED : 0),
                .length = (uint32_t)strlen(text),
                .text = text};
    write_opening(out, &key, &field->key);
    buffer_append_text(out, "null");
    write_closing(out, &field->key);
    buffer_append_char(out, ',');
}

static void write_node(Buffer *out, const Imprint *imprint) {
    bool has_content = imprint->had_children || imprint->children.count > 0;
    write_opening(out, imprint->node, &imprint->value);
    buffer_append_text(out, has_content ? "[" : "null");
    const char *separator = "";
    VECTOR_EACH (Imprint, child, &imprint->children) {
        buffer_append_text(out, separator);
        separator = ",";
        if (node_is_map(imprint->node))
            write_key(out, child);
        write_node(out, child);
    }
    buffer_append_text(out, has_content ? "]" : "");
    write_closing(out, &imprint->value);
}

Error *imprint_write(Buffer *out, const Resource *resource) {
    const ObjectImprint *imprint = resource->imprint;
    const char *obstacle = imprint ? imprint->obstacle : "a later step that asks for the hash";
    if (obstacle)
        return error_new(ERROR_INVALID, "it has met %s", obstacle);
    write_node(out, &imprint->root);
    return nullptr;
}
