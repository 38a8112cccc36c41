#include "transform/tree/reprint.h"

#include <string.h>

#include "transform/tree/block_scalar.h"
#include "transform/tree/json.h"
#include "transform/tree/scalar.h"
#include "transform/tree/yaml.h"

/* Gives `string` the only item of the list in `printed`. Returns false if that is not YAML. */
static bool read_back(Arena *arena, Node *string, const Buffer *printed) {
    AUTO_ARENA Arena scratch = {};
    Node *list = nullptr;
    AUTO_ERROR Error *error =
        yaml_parse_one(&scratch, nullptr, printed->data, printed->length, 0, &list);
    if (error)
        return false;
    const Node *read = node_at(list, 0);
    node_set_scalar(arena, string, NODE_STRING, read->text, read->length, nullptr);
    return true;
}

Error *reprint_as_yaml(Arena *arena, Node *string) {
    bool is_folded = (string->style & STYLE_BLOCK) && (string->style & STYLE_SOFT);
    bool may_change = is_folded || *string->text == '\t' ||
                      ((string->style & STYLE_BLOCK) && strstr(string->text, NEXT_LINE));
    if (!may_change || !block_scalar_applies(string))
        return nullptr;
    AUTO_BUFFER Buffer printed = {};
    buffer_append_text(&printed, "- ");
    block_scalar_write_header(&printed, string);
    buffer_append_char(&printed, '\n');
    block_scalar_write_lines(&printed, string, 2);
    if (read_back(arena, string, &printed))
        return nullptr;
    return error_hint(error_at(&string->origin, "a block of text cannot start with a tab"),
                      "kustomize refuses it too. Start it with an empty line, or with spaces.");
}

/* DEL, U+0080 to U+009F, U+FFFE and U+FFFF. */
static bool has_bare_control(const char *text, size_t length) {
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t at = 0; at < length; at++) {
        if (bytes[at] < 0x7F)
            continue;
        if (bytes[at] == 0x7F || (bytes[at] == 0xC2 && (bytes[at + 1] & 0xE0) == 0x80) ||
            (bytes[at] == 0xEF && bytes[at + 1] == 0xBF && (bytes[at + 2] & 0xFE) == 0xBE))
            return true;
    }
    return false;
}

static Error *has_control(const Node *node) {
    return error_hint(error_at(&node->origin, "the text has a control character"),
                      "kustomize refuses U+007F to U+009F, U+FFFE and U+FFFF. Remove it, or "
                      "encode the value as base64.");
}

Error *reprint_as_json(Arena *arena, Node *node) {
    if (node->key && has_bare_control(node->key, strlen(node->key)))
        return has_control(node);
    if (node->kind != NODE_STRING || !has_bare_control(node->text, node->length))
        return nullptr;
    AUTO_BUFFER Buffer printed = {};
    buffer_append_text(&printed, "- ");
    json_write(&printed, node, JSON_ESCAPE_HTML);
    return read_back(arena, node, &printed) ? nullptr : has_control(node);
}

Error *reprint_all_as_json(Arena *arena, Node *node) {
    NODE_EACH (child, node)
        TRY(reprint_all_as_json(arena, child));
    return reprint_as_json(arena, node);
}
