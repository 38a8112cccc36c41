#include "transform/tree/block_scalar.h"

#include <ctype.h>
#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/scalar.h"

/* The size of the line break at `text`, or 0. */
static size_t break_size(const char *text) {
    if (*text == '\n')
        return 1;
    if (text_starts_with(text, NEXT_LINE))
        return strlen(NEXT_LINE);
    return text_starts_with(text, "\u2028") || text_starts_with(text, "\u2029") ? 3 : 0;
}

static bool is_printable(uint32_t character) {
    if (character < 0xA0)
        return character == '\t' || character == '\n' || character == 0x85 ||
               (character >= ' ' && character <= '~');
    return character <= 0xFFFD && character != 0xFEFF;
}

bool block_scalar_applies(const Node *scalar) {
    const char *text = scalar->text;
    bool asks = scalar->style & STYLE_QUOTED ? scalar->style & STYLE_BLOCK
                                             : memchr(text, '\n', scalar->length) != nullptr;
    if (!asks || scalar->length == 0)
        return false;
    for (size_t at = 0, size; at < scalar->length; at += size) {
        uint32_t character = 0;
        size = utf8_decode(text + at, scalar->length - at, &character);
        bool ends_line = at + size == scalar->length || break_size(text + at + size) > 0;
        if (size == 0 || !is_printable(character) || (character == ' ' && ends_line))
            return false;
    }
    return true;
}

void block_scalar_write_header(Buffer *out, const Node *scalar) {
    const char *text = scalar->text;
    buffer_append_char(out, scalar->style & STYLE_SOFT ? '>' : '|');
    if (*text == ' ' || break_size(text) > 0)
        buffer_append_char(out, '2');
    size_t final_breaks = 0;
    for (const char *at = text; *at;) {
        size_t size = break_size(at);
        final_breaks = size > 0 ? final_breaks + 1 : 0;
        at += size > 0 ? size : 1;
    }
    if (final_breaks == 0)
        buffer_append_char(out, '-');
    else if (final_breaks > 1 || break_size(text) == scalar->length)
        buffer_append_char(out, '+');
}

/* A break between two folded lines must be doubled. kustomize doubles the one after each line that
 * is not indented, whatever follows it, or none at all if the first line is indented. */
static bool doubles_breaks(const Node *scalar) {
    const char *first = scalar->text;
    while (break_size(first) > 0)
        first += break_size(first);
    return (scalar->style & STYLE_SOFT) && !isblank((uint8_t)*first);
}

void block_scalar_write_lines(Buffer *out, const Node *scalar, int indent) {
    bool doubles = doubles_breaks(scalar);
    for (const char *line = scalar->text; *line;) {
        const char *end = line;
        while (*end && break_size(end) == 0)
            end++;
        if (end > line)
            buffer_format(out, "%*s%.*s", indent, "", (int)(end - line), line);
        if (doubles && end > line && *end == '\n' && !isblank((uint8_t)*line))
            buffer_append_char(out, '\n');
        buffer_append(out, end, break_size(end));
        line = end + break_size(end);
    }
}
