/* yaml_write.c: prints trees as kustomize does. libyaml lays the text out; the order of keys
 * and the need for quotes are decided here. */
#include <ctype.h>
#include <string.h>
#include <yaml.h>

#include "transform/base/regex.h"
#include "transform/base/text.h"
#include "transform/tree/scalar.h"
#include "transform/tree/yaml.h"

enum {
    LINE_WIDTH = 80,
};

typedef struct {
    yaml_emitter_t emitter;
    unsigned flags;
    bool has_shields;
} Writer;

/* Before a quote this is not UTF-8, but libyaml takes the two for a letter. */
#define SHIELD "\xC3"

static bool starts_with_letter(const char *text) {
    if ((uint8_t)*text < 0x80)
        return isalpha(*text);
    AUTO_ARENA Arena arena = {};
    Regex *letter = nullptr;
    AUTO_ERROR Error *error = regex_compile(&arena, "^\\p{L}", 0, &letter);
    return !error && regex_matches(letter, text);
}

/* Compares the runs of digits at the first difference. They wrap around as Go's do. */
static int compare_digits(const char *left, const char *right, size_t at) {
    uint64_t lead = 0;
    if (left[at] == '0' || right[at] == '0')
        for (size_t before = at; before > 0 && isdigit((uint8_t)left[before - 1]); before--)
            lead |= left[before - 1] != '0';
    uint64_t numbers[] = {lead, lead};
    size_t ends[] = {at, at};
    const char *texts[] = {left, right};
    for (int side = 0; side < 2; side++)
        for (; isdigit((uint8_t)texts[side][ends[side]]); ends[side]++)
            numbers[side] = numbers[side] * 10 + (uint64_t)(texts[side][ends[side]] - '0');
    if (numbers[0] != numbers[1])
        return (int64_t)numbers[0] < (int64_t)numbers[1] ? -1 : 1;
    return ends[0] != ends[1] ? (ends[0] < ends[1] ? -1 : 1) : strcmp(left + at, right + at);
}

/* Natural order: other characters, then numbers by value, then letters. */
static int compare_keys(const void *left_node, const void *right_node) {
    const char *left = ((const Node *)left_node)->key;
    const char *right = ((const Node *)right_node)->key;
    size_t at = 0;
    while (left[at] && left[at] == right[at])
        at++;
    if (!left[at] || !right[at])
        return (uint8_t)left[at] - (uint8_t)right[at];
    while (at > 0 && ((uint8_t)left[at] & 0xC0) == 0x80)
        at--;
    bool left_is_letter = starts_with_letter(left + at);
    if (left_is_letter != starts_with_letter(right + at))
        return left_is_letter ? 1 : -1;
    return left_is_letter ? strcmp(left + at, right + at) : compare_digits(left, right, at);
}

static void emit(Writer *writer, yaml_event_t *event) {
    if (!yaml_emitter_emit(&writer->emitter, event))
        out_of_memory();
}

static void replace_invalid_bytes(Buffer *out, const char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        size_t size = utf8_decode(text + at, length - at, &character);
        if (size > 0)
            buffer_append(out, text + at, size);
        else
            buffer_append_text(out, "\uFFFD");
        at += size > 0 ? size : 1;
    }
}

static void append_escape(Buffer *out, uint32_t character) {
    static const uint32_t named[] = {0,  7,   8,    9,    10,   11,     12,    13,
                                     27, '"', '\\', 0x85, 0xA0, 0x2028, 0x2029};
    static const char names[] = "0abtnvfre\"\\N_LP";
    for (size_t i = 0; i < ARRAY_LENGTH(named); i++) {
        if (named[i] == character) {
            buffer_format(out, "\\%c", names[i]);
            return;
        }
    }
    if (character <= 0xFF)
        buffer_format(out, "\\x%02X", character);
    else
        buffer_format(out, character <= 0xFFFF ? "\\u%04X" : "\\U%08X", character);
}

/* Go escapes every character of a text that starts with a byte-order mark. libyaml has no such
 * style, so it gets the quoted text as a plain word, with a shield that is removed afterwards. */
static void write_all_escaped(Writer *writer, const char *text, size_t length) {
    AUTO_BUFFER Buffer word = {};
    buffer_append_text(&word, SHIELD "\"");
    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        size_t size = utf8_decode(text + at, length - at, &character);
        append_escape(&word, size > 0 ? character : 0xFFFD);
        at += size > 0 ? size : 1;
    }
    buffer_append_char(&word, '"');
    yaml_event_t event = {.type = YAML_SCALAR_EVENT,
                          .data.scalar = {.length = word.length, .plain_implicit = true}};
    event.data.scalar.value = (yaml_char_t *)buffer_take(&word);
    emit(writer, &event);
    writer->has_shields = true;
}

static void remove_shields(Buffer *out, size_t start) {
    size_t kept = start;
    for (size_t at = start; at < out->length; at++)
        if (!text_starts_with(out->data + at, SHIELD "\""))
            out->data[kept++] = out->data[at];
    buffer_set_length(out, kept);
}

static void write_text(Writer *writer, const char *text, size_t length, yaml_scalar_style_t style) {
    if (*text == *BYTE_ORDER_MARK && text_starts_with(text, BYTE_ORDER_MARK)) {
        write_all_escaped(writer, text, length);
        return;
    }
    yaml_event_t event;
    if (!yaml_scalar_event_initialize(&event, nullptr, nullptr, (const yaml_char_t *)text,
                                      (int)length, true, true, style)) {
        AUTO_BUFFER Buffer valid = {};
        replace_invalid_bytes(&valid, text, length);
        if (!yaml_scalar_event_initialize(&event, nullptr, nullptr, (const yaml_char_t *)valid.data,
                                          (int)valid.length, true, true, style))
            out_of_memory();
    }
    emit(writer, &event);
}

static void write_string(Writer *writer, const char *text, size_t length) {
    yaml_scalar_style_t style = YAML_PLAIN_SCALAR_STYLE;
    if (memchr(text, '\n', length))
        style = YAML_LITERAL_SCALAR_STYLE;
    else if (scalar_needs_quotes(text))
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    write_text(writer, text, length, style);
}

static bool reads_as_another_type(const char *text) {
    Node plain = {.text = text};
    scalar_type_as_written(&plain, false);
    return scalar_tag(&plain) != nullptr;
}

static void write_as_written(Writer *writer, const Node *node) {
    yaml_scalar_style_t style = YAML_PLAIN_SCALAR_STYLE;
    bool is_typed = node->kind == NODE_STRING && !(node->style & (STYLE_UNTYPED | STYLE_TIMESTAMP));
    if (node->style & STYLE_SOFT)
        style =
            node->style & STYLE_BLOCK ? YAML_FOLDED_SCALAR_STYLE : YAML_SINGLE_QUOTED_SCALAR_STYLE;
    else if ((node->style & STYLE_BLOCK) ||
             (!(node->style & STYLE_QUOTED) && strchr(node->text, '\n')))
        style = YAML_LITERAL_SCALAR_STYLE;
    else if ((node->style & STYLE_QUOTED) || (is_typed && reads_as_another_type(node->text)))
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    write_text(writer, node->text, node->length, style);
}

static bool is_flow(const Writer *writer, const Node *node) {
    return (writer->flags & YAML_KEEP_STYLE) && (node->style & STYLE_FLOW);
}

static void write_value(Writer *writer, const Node *node);

static void write_map(Writer *writer, const Node *map) {
    AUTO_VECTOR Vector children = {};
    NODE_EACH (child, map)
        vector_push(nullptr, &children, child);
    if (!(writer->flags & YAML_KEEP_ORDER))
        vector_sort(&children, compare_keys);
    emit(writer, &(yaml_event_t){.type = YAML_MAPPING_START_EVENT,
                                 .data.mapping_start.style = is_flow(writer, map)
                                                                 ? YAML_FLOW_MAPPING_STYLE
                                                                 : YAML_BLOCK_MAPPING_STYLE});
    VECTOR_EACH (Node, child, &children) {
        if (writer->flags & YAML_KEEP_STYLE)
            write_text(writer, child->key, strlen(child->key), YAML_PLAIN_SCALAR_STYLE);
        else
            write_string(writer, child->key, strlen(child->key));
        write_value(writer, child);
    }
    emit(writer, &(yaml_event_t){.type = YAML_MAPPING_END_EVENT});
}

static void write_value(Writer *writer, const Node *node) {
    if (node->kind < NODE_MAP && (writer->flags & YAML_KEEP_STYLE)) {
        write_as_written(writer, node);
    } else if (node->kind == NODE_STRING) {
        write_string(writer, node->text, node->length);
    } else if (node->kind == NODE_MAP) {
        write_map(writer, node);
    } else if (node->kind == NODE_LIST) {
        emit(writer, &(yaml_event_t){.type = YAML_SEQUENCE_START_EVENT,
                                     .data.sequence_start.style = is_flow(writer, node)
                                                                      ? YAML_FLOW_SEQUENCE_STYLE
                                                                      : YAML_BLOCK_SEQUENCE_STYLE});
        NODE_EACH (item, node)
            write_value(writer, item);
        emit(writer, &(yaml_event_t){.type = YAML_SEQUENCE_END_EVENT});
    } else if (node->kind == NODE_FLOAT) {
        char number[SCALAR_TEXT_SIZE];
        scalar_float_to_yaml(node->text, number);
        write_text(writer, number, strlen(number), YAML_PLAIN_SCALAR_STYLE);
    } else {
        write_text(writer, node->text, node->length, YAML_PLAIN_SCALAR_STYLE);
    }
}

static int append_output(void *out, unsigned char *bytes, size_t length) {
    buffer_append(out, bytes, length);
    return 1;
}

void yaml_write(Buffer *out, const Node *node, unsigned flags) {
    Writer writer = {.flags = flags};
    size_t start = out->length;
    if (!yaml_emitter_initialize(&writer.emitter))
        out_of_memory();
    yaml_emitter_set_output(&writer.emitter, append_output, out);
    yaml_emitter_set_unicode(&writer.emitter, true);
    yaml_emitter_set_width(&writer.emitter, flags & YAML_NO_FOLDING ? -1 : LINE_WIDTH);
    emit(&writer, &(yaml_event_t){.type = YAML_STREAM_START_EVENT});
    emit(&writer,
         &(yaml_event_t){.type = YAML_DOCUMENT_START_EVENT, .data.document_start.implicit = true});
    write_value(&writer, node);
    /* The stream is never ended, since that would add "..." after a final "|+" block. */
    emit(&writer,
         &(yaml_event_t){.type = YAML_DOCUMENT_END_EVENT, .data.document_end.implicit = true});
    yaml_emitter_delete(&writer.emitter);
    if (writer.has_shields)
        remove_shields(out, start);
}
