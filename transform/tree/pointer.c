#include "transform/tree/pointer.h"

#include <stdlib.h>
#include <string.h>

char *pointer_unescape(Arena *arena, const char *text, size_t length) {
    char *key = arena_alloc(arena, length + 1);
    char *end = key;
    for (size_t at = 0; at < length; at++) {
        bool escaped =
            text[at] == '~' && at + 1 < length && (text[at + 1] == '0' || text[at + 1] == '1');
        *end++ = escaped && text[at + 1] == '1' ? '/' : text[at];
        at += escaped;
    }
    return key;
}

Path pointer_as_path(Arena *arena, const char *pointer) {
    Path path = {.text = pointer, .steps = ARENA_ARRAY(arena, PathStep, strlen(pointer))};
    while (*pointer == '/') {
        size_t length = strcspn(++pointer, "/");
        const char *key = pointer_unescape(arena, pointer, length);
        bool is_number = length > 0 && strspn(key, "0123456789") == length;
        path.steps[path.count++] = (PathStep){
            .kind = is_number ? PATH_INDEX : PATH_KEY,
            .key = key,
            .index = strtoul(key, nullptr, 10),
            .spelling = key,
            .spelling_steps = 1,
        };
        pointer += length;
    }
    return path;
}

void pointer_append_key(Buffer *out, const char *key) {
    buffer_append_char(out, '/');
    for (; *key; key++) {
        if (*key == '~' || *key == '/')
            buffer_append_text(out, *key == '~' ? "~0" : "~1");
        else
            buffer_append_char(out, *key);
    }
}

void pointer_append(Buffer *out, const Node *node) {
    if (!node->parent)
        return;
    pointer_append(out, node->parent);
    if (node->key)
        pointer_append_key(out, node->key);
    else
        buffer_format(out, "/%zu", node_position(node));
}
