/* json.h: trees to and from JSON. Numbers stay exact both ways. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/tree/node.h"

/* For JSON that programs wrote, such as API answers; the nodes have no origins.
 * Files that people write go through yaml_parse(). */
[[nodiscard]] Error *json_parse(Arena *arena, const char *text, size_t length, Node **out_root);

enum {
    JSON_SORTED = 1 << 0,      /* Keys in byte order. */
    JSON_PRETTY = 1 << 1,      /* Indented by two spaces. */
    JSON_ESCAPE_HTML = 1 << 2, /* Escapes exactly what Go's encoding/json does. */
};

/* Numbers and booleans are written as their text, which must be in JSON's form. Without
 * JSON_ESCAPE_HTML the result is safe for terminals and for the API server's YAML parser. */
void json_write(Buffer *out, const Node *node, unsigned flags);
void json_write_string(Buffer *out, const char *text, size_t length, unsigned flags);
/* json_write() into a string of the arena. */
char *json_text(Arena *arena, const Node *node, unsigned flags);
