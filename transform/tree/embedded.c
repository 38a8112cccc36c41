#include "transform/tree/embedded.h"

#include <ctype.h>
#include <string.h>

#include "transform/tree/json.h"
#include "transform/tree/yaml.h"

/* Marks the origins that count lines within the string. */
static const char embedded_file[] = "the text in the string";

Error *embedded_read(Arena *arena, const Node *scalar, MarkupDocument *out_document) {
    TRY(markup_read(arena, embedded_file, scalar->text, scalar->length, out_document));
    if (!out_document->root)
        return error_new(ERROR_INVALID, "%s is blank, so it is neither a map nor a list",
                         scalar->key ? scalar->key : "the item");
    return nullptr;
}

/* Turns the edited text into JSON, in place. */
static Error *convert_to_json(Arena *arena, const Node *original, Buffer *text) {
    Node *root = nullptr;
    TRY(yaml_parse_one(arena, embedded_file, text->data, text->length, 0, &root));
    bool was_indented = strchr(original->text, '\n') && strstr(original->text, "  ");
    buffer_set_length(text, 0);
    json_write(text, root, JSON_SORTED | JSON_ESCAPE_HTML | (was_indented ? JSON_PRETTY : 0));
    return nullptr;
}

Error *embedded_write(Arena *arena, Node *string, const MarkupDocument *document,
                      const Origin *writer) {
    AUTO_BUFFER Buffer text = {};
    TRY(markup_write(&text, document));
    if (strchr("{[", string->text[strspn(string->text, " \t\r\n")]))
        TRY(convert_to_json(arena, string, &text));
    size_t length = text.length;
    while (length > 0 && isspace((uint8_t)text.data[length - 1]))
        length--;
    node_set_scalar(arena, string, string->kind, text.data, length, writer);
    return nullptr;
}
