/* page.h: text for people, on its way to a terminal or a pipe.
 * All text that goes through these functions is made safe for terminals. Colour and wrapping
 * are used on a terminal only, so a pipe gets whole lines that grep can match. */
#pragma once

#include <stdio.h>

#include "transform/base/buffer.h"
#include "transform/tree/node.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
} Style;

typedef struct {
    Buffer text;
    Arena arena; /* For a view's scratch strings. */
    bool colour;
    size_t width; /* In columns; 0: no limit. */
    int64_t now;  /* Seconds since 1970, for relative times. */
} Page;

/* An empty page that suits the stream. NO_COLOR and TERM=dumb turn colour off. */
Page page_for(FILE *stream);
void page_clear(Page *page);
#define AUTO_PAGE CLEANUP(page_clear)

void page_write(Page *page, Style style, const char *format, ...) PRINTF_LIKE(3);
/* Writes whole lines, each indented, and wrapped at spaces to fit the page. */
void page_paragraph(Page *page, size_t indent, Style style, const char *format, ...) PRINTF_LIKE(4);

/* `text` made safe and kept to one line. The page owns it. */
const char *page_one_line(Page *page, const char *text);
/* The columns that safe text takes. */
size_t text_columns(const char *text);
/* How many bytes of safe text fit in so many columns. */
size_t text_fit(const char *text, size_t columns);

/* The human form of a document. */
typedef void View(Page *page, const Node *document);
void view_print(View *view, const Node *document, FILE *stream);
