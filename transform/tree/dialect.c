#include "transform/tree/dialect.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/scalar.h"

size_t dialect_rare_break(const char *at) {
    static const char *const breaks[] = {"\r", NEXT_LINE, "\u2028", "\u2029"};
    for (size_t i = 0; i < ARRAY_LENGTH(breaks); i++)
        if (*at == *breaks[i] && text_starts_with(at, breaks[i]))
            return text_starts_with(at, "\r\n") ? 0 : strlen(breaks[i]);
    return 0;
}

size_t dialect_offset(const char *text, size_t length, size_t line, size_t column) {
    size_t at = 0;
    for (const char *end; line > 0 && (end = memchr(text + at, '\n', length - at)); line--)
        at = (size_t)(end - text) + 1;
    for (; column > 0 && at < length; column--) {
        uint32_t character = 0;
        size_t size = utf8_decode(text + at, length - at, &character);
        at += size > 0 ? size : 1;
    }
    return at;
}

/* Whether the nearest text before `offset` ends with a comment. */
static bool follows_comment(const char *text, size_t offset) {
    while (offset > 0 && strchr(" \t\r\n", text[offset - 1]))
        offset--;
    const char *line = memrchr(text, '\n', offset);
    line = line ? line + 1 : text;
    return line[strspn(line, " \t")] == '#';
}

bool dialect_mend(Buffer *text, size_t offset) {
    char *at = text->data + offset;
    if (text_starts_with(at, "\\'")) {
        memmove(at, at + 1, text->length - offset - 1);
        buffer_set_length(text, text->length - 1);
        return true;
    }
    size_t blanks = strspn(at, " \t\r\n");
    if (*at != '\t' || at[blanks] != '#' || !follows_comment(text->data, offset))
        return false;
    for (size_t i = 0; i < blanks; i++)
        if (at[i] == '\t')
            at[i] = ' ';
    return true;
}

bool dialect_may_escape_slash(const char *text, size_t length) {
    const char *end = text + length;
    for (const char *at = text; (at = memchr(at, '\\', (size_t)(end - at))) && at + 1 < end; at++)
        if (at[1] == '/')
            return true;
    return false;
}

bool dialect_escapes_slash(const char *text, size_t length) {
    const char *quote = memchr(text, '"', length);
    for (const char *at = quote ? quote + 1 : text + length; at + 1 < text + length && *at != '"';
         at += *at == '\\' ? 2 : 1)
        if (*at == '\\' && at[1] == '/')
            return true;
    return false;
}
