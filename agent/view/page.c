#include "agent/view/page.h"

#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include "transform/base/text.h"

enum {
    DEFAULT_WIDTH = 80,
    NARROWEST_TEXT = 20,
};

static const char *const style_codes[] = {
    [STYLE_BOLD] = "1",     [STYLE_DIM] = "2",  [STYLE_GOOD] = "32",
    [STYLE_WARNING] = "33", [STYLE_BAD] = "31",
};

Page page_for(FILE *stream) {
    Page page = {.now = time(nullptr)};
    if (!isatty(fileno(stream)))
        return page;
    struct winsize size = {};
    bool knows_size = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    page.width = knows_size ? size.ws_col : DEFAULT_WIDTH;
    page.colour = text_is_empty(getenv("NO_COLOR")) && !text_equal(getenv("TERM"), "dumb");
    return page;
}

void page_clear(Page *page) {
    buffer_clear(&page->text);
    arena_free(&page->arena);
}

static void append_styled(Page *page, Style style, const char *text, size_t length) {
    bool styled = page->colour && style != STYLE_PLAIN && length > 0;
    if (styled)
        buffer_format(&page->text, "\033[%sm", style_codes[style]);
    text_append_printable(&page->text, text, length);
    if (styled)
        buffer_append_text(&page->text, "\033[0m");
}

void page_write(Page *page, Style style, const char *format, ...) {
    AUTO_BUFFER Buffer text = {};
    BUFFER_FORMAT_ARGUMENTS(&text, format);
    append_styled(page, style, buffer_text(&text), text.length);
}

/* The process stays in the C locale, which the parsers rely on; only this lookup leaves it. */
static size_t character_columns(uint32_t character) {
    static locale_t unicode;
    if (isascii((int)character))
        return 1;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    locale_t before = uselocale(unicode);
    int columns = wcwidth((wchar_t)character);
    uselocale(before);
    return columns < 0 ? 1 : (size_t)columns;
}

/* Walks text until it ends or `limit` columns are full. Returns the bytes passed. */
static size_t measure(const char *text, size_t limit, size_t *out_columns) {
    size_t at = 0;
    size_t columns = 0;
    while (text[at]) {
        uint32_t character = (uint8_t)text[at];
        size_t size =
            isascii(text[at]) ? 1 : utf8_decode(text + at, strnlen(text + at, 4), &character);
        size_t next = columns + character_columns(character);
        if (next > limit)
            break;
        columns = next;
        at += MAX(size, 1);
    }
    *out_columns = columns;
    return at;
}

size_t text_columns(const char *text) {
    size_t columns = 0;
    measure(text, SIZE_MAX, &columns);
    return columns;
}

size_t text_fit(const char *text, size_t columns) {
    size_t used = 0;
    return measure(text, columns, &used);
}

/* Where to end a line of at most `room` columns. So that they can be copied, a longer word stays
 * whole, and a `quoted command` moves to the next line. */
static size_t line_break(const char *text, size_t room) {
    size_t fitting = text_fit(text, room);
    if (!text[fitting])
        return fitting;
    size_t last_space = 0;
    size_t last_unquoted_space = 0;
    bool is_quoted = false;
    for (size_t at = 0; at <= fitting; at++) {
        is_quoted ^= text[at] == '`';
        if (text[at] != ' ')
            continue;
        last_space = at;
        if (!is_quoted)
            last_unquoted_space = at;
    }
    return last_unquoted_space ?: last_space ?: strcspn(text, " ");
}

static void append_wrapped(Page *page, size_t indent, Style style, const char *line) {
    indent += strspn(line, " ");
    size_t room = page->width ? MAX(page->width, indent + NARROWEST_TEXT) - indent : SIZE_MAX;
    while (*(line += strspn(line, " "))) {
        size_t length = line_break(line, room);
        buffer_format(&page->text, "%*s", (int)indent, "");
        append_styled(page, style, line, length);
        buffer_append_char(&page->text, '\n');
        line += length;
    }
}

void page_paragraph(Page *page, size_t indent, Style style, const char *format, ...) {
    AUTO_BUFFER Buffer text = {};
    BUFFER_FORMAT_ARGUMENTS(&text, format);
    AUTO_BUFFER Buffer safe = {};
    text_append_printable(&safe, text.data, text.length);
    for (char *rest = safe.data; rest;)
        append_wrapped(page, indent, style, strsep(&rest, "\n"));
}

const char *page_one_line(Page *page, const char *text) {
    AUTO_BUFFER Buffer safe = {};
    text_append_printable(&safe, text, strlen(text));
    char *line = arena_strdup(&page->arena, buffer_text(&safe));
    for (char *gap = line; (gap = strpbrk(gap, "\n\t"));)
        *gap = ' ';
    return line;
}

void view_print(View *view, const Node *document, FILE *stream) {
    AUTO_PAGE Page page = page_for(stream);
    view(&page, document);
    fputs(buffer_text(&page.text), stream);
    fflush(stream);
}
