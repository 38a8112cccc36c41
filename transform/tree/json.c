#include "transform/tree/json.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <string.h>

#include "transform/base/text.h"
#include "transform/base/vector.h"

/* cJSON cuts a string at \u0000, so that escape passes through it as this invalid UTF-8. */
static const char nul_stand_in[] = "\xC0\x80";
static const char nul_escape[] = "\\u0000";

typedef struct {
    Arena *arena;
    const char *next; /* Where the search for the next number's text resumes. */
    const char *end;
    bool has_nul;
} Reader;

static void hide_nul_escapes(Buffer *out, const char *text, size_t length) {
    size_t escape_length = strlen(nul_escape);
    for (size_t at = 0; at < length;) {
        if (length - at >= escape_length && memcmp(text + at, nul_escape, escape_length) == 0) {
            buffer_append_text(out, nul_stand_in);
            at += escape_length;
            continue;
        }
        size_t size = text[at] == '\\' && at + 1 < length ? 2 : 1;
        buffer_append(out, text + at, size);
        at += size;
    }
}

static Node *read_string(const Reader *reader, const char *text) {
    if (!reader->has_nul)
        return node_new_string(reader->arena, text, nullptr);
    AUTO_BUFFER Buffer restored = {};
    while (*text) {
        bool hidden = text_starts_with(text, nul_stand_in);
        buffer_append(&restored, hidden ? "" : text, 1);
        text += hidden ? strlen(nul_stand_in) : 1;
    }
    return node_new_scalar(reader->arena, NODE_STRING, restored.data, restored.length, nullptr);
}

static const char *skip_string(const char *quote) {
    const char *at = quote + 1;
    while (*at != '"')
        at += *at == '\\' ? 2 : 1;
    return at + 1;
}

/* cJSON holds numbers as doubles. They occur in the text in the order of the tree. */
static Node *read_number(Reader *reader) {
    const char *start = reader->next;
    while (*start != '-' && !isdigit((uint8_t)*start))
        start = *start == '"' ? skip_string(start) : start + 1;
    NodeKind kind = NODE_INT;
    const char *end = start + 1;
    for (; end < reader->end && *end && strchr("0123456789+-.eE", *end); end++)
        if (!isdigit((uint8_t)*end))
            kind = NODE_FLOAT;
    reader->next = end;
    return node_new_scalar(reader->arena, kind, start, (size_t)(end - start), nullptr);
}

static Node *read_value(Reader *reader, const cJSON *value) {
    Arena *arena = reader->arena;
    if (cJSON_IsString(value))
        return read_string(reader, value->valuestring);
    if (cJSON_IsObject(value) || cJSON_IsArray(value)) {
        Node *node = node_new(arena, cJSON_IsObject(value) ? NODE_MAP : NODE_LIST, nullptr);
        for (const cJSON *child = value->child; child; child = child->next) {
            if (node->kind == NODE_MAP)
                node_put(arena, node, child->string, read_value(reader, child));
            else
                node_append(arena, node, read_value(reader, child));
        }
        return node;
    }
    if (cJSON_IsNumber(value))
        return read_number(reader);
    if (cJSON_IsNull(value))
        return node_new(arena, NODE_NULL, nullptr);
    const char *word = cJSON_IsTrue(value) ? "true" : "false";
    return node_new_scalar(arena, NODE_BOOL, word, strlen(word), nullptr);
}

static bool only_blanks(const char *at, const char *end) {
    while (at < end && isspace((uint8_t)*at))
        at++;
    return at == end;
}

Error *json_parse(Arena *arena, const char *text, size_t length, Node **out_root) {
    if (length == 0)
        return error_new(ERROR_INVALID, "invalid JSON: the text is empty");
    AUTO_BUFFER Buffer hidden = {};
    bool has_nul = memmem(text, length, nul_escape, strlen(nul_escape)) != nullptr;
    if (has_nul) {
        hide_nul_escapes(&hidden, text, length);
        text = hidden.data;
        length = hidden.length;
    }
    const char *stop = text;
    cJSON *document = cJSON_ParseWithLengthOpts(text, length, &stop, false);
    bool valid = document && only_blanks(stop, text + length);
    if (valid) {
        Reader reader = {.arena = arena, .next = text, .end = text + length, .has_nul = has_nul};
        *out_root = read_value(&reader, document);
    }
    cJSON_Delete(document);
    return valid ? nullptr : error_new(ERROR_INVALID, "invalid JSON at byte %td", stop - text);
}

static bool is_plain_ascii(char character, unsigned flags) {
    if (character == '<' || character == '>' || character == '&')
        return !(flags & JSON_ESCAPE_HTML);
    uint8_t byte = (uint8_t)character;
    return byte >= 0x20 && byte < 0x7F && byte != '"' && byte != '\\';
}

static bool needs_numeric_escape(uint32_t character, unsigned flags) {
    if (character < 0x7F || character == 0x2028 || character == 0x2029)
        return true;
    if (flags & JSON_ESCAPE_HTML)
        return false;
    /* The API server reads JSON with a YAML parser, which refuses or folds these. */
    return character <= 0x9F || character == 0xFEFF || character == 0xFFFE || character == 0xFFFF;
}

/* Writes the character that is not plain ASCII at `text`, and returns its size. */
static size_t write_special(Buffer *out, const char *text, size_t length, unsigned flags) {
    static const char escaped[] = "\"\\\n\r\t\b\f";
    static const char letters[] = "\"\\nrtbf";
    const char *known = *text ? strchr(escaped, *text) : nullptr;
    if (known) {
        buffer_append(out, (char[]){'\\', letters[known - escaped]}, 2);
        return 1;
    }
    uint32_t character = 0;
    size_t size = utf8_decode(text, length, &character);
    if (size == 0)
        buffer_append_text(out, "\\ufffd");
    else if (needs_numeric_escape(character, flags))
        buffer_format(out, "\\u%04x", character);
    else
        buffer_append(out, text, size);
    return size ? size : 1;
}

void json_write_string(Buffer *out, const char *text, size_t length, unsigned flags) {
    buffer_append_char(out, '"');
    for (size_t at = 0; at < length;) {
        size_t start = at;
        while (at < length && is_plain_ascii(text[at], flags))
            at++;
        buffer_append(out, text + start, at - start);
        if (at < length)
            at += write_special(out, text + at, length - at, flags);
    }
    buffer_append_char(out, '"');
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const Node *)left)->key, ((const Node *)right)->key);
}

static bool keys_are_sorted(const Node *map) {
    for (size_t i = 1; i < map->length; i++)
        if (compare_keys(map->children[i - 1], map->children[i]) > 0)
            return false;
    return true;
}

static void break_line(Buffer *out, unsigned flags, int depth) {
    if (flags & JSON_PRETTY)
        buffer_format(out, "\n%*s", depth * 2, "");
}

static void write_value(Buffer *out, const Node *node, unsigned flags, int depth);

static void write_collection(Buffer *out, const Node *node, unsigned flags, int depth) {
    bool is_map = node->kind == NODE_MAP;
    AUTO_VECTOR Vector sorted = {};
    if (is_map && (flags & JSON_SORTED) && !keys_are_sorted(node)) {
        NODE_EACH (child, node)
            vector_push(nullptr, &sorted, child);
        vector_sort(&sorted, compare_keys);
    }
    buffer_append_char(out, is_map ? '{' : '[');
    for (size_t i = 0; i < node->length; i++) {
        const Node *child = sorted.count > 0 ? sorted.items[i] : node->children[i];
        if (i > 0)
            buffer_append_char(out, ',');
        break_line(out, flags, depth + 1);
        if (is_map) {
            json_write_string(out, child->key, strlen(child->key), flags);
            buffer_append_text(out, flags & JSON_PRETTY ? ": " : ":");
        }
        write_value(out, child, flags, depth + 1);
    }
    if (node->length > 0)
        break_line(out, flags, depth);
    buffer_append_char(out, is_map ? '}' : ']');
}

static void write_value(Buffer *out, const Node *node, unsigned flags, int depth) {
    if (node_is_nothing(node))
        buffer_append_text(out, "null");
    else if (node->kind == NODE_STRING)
        json_write_string(out, node->text, node->length, flags);
    else if (node_is_scalar(node))
        buffer_append(out, node->text, node->length);
    else
        write_collection(out, node, flags, depth);
}

void json_write(Buffer *out, const Node *node, unsigned flags) {
    write_value(out, node, flags, 0);
}

char *json_text(Arena *arena, const Node *node, unsigned flags) {
    AUTO_BUFFER Buffer text = {};
    json_write(&text, node, flags);
    return arena_copy(arena, text.data, text.length);
}
