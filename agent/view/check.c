#include "agent/view/views.h"
#include "transform/base/text.h"

enum {
    MESSAGE_INDENT = 9
};

static Style result_style(const char *result) {
    if (text_equal(result, "ok"))
        return STYLE_GOOD;
    return text_equal(result, "warning") ? STYLE_WARNING : STYLE_BAD;
}

void view_check(Page *page, const Node *document) {
    const char *result = NODE_TEXT(document, "result");
    page_write(page, result_style(result), "%-*s", MESSAGE_INDENT, result);
    const char *name = page_one_line(page, NODE_TEXT(document, "name"));
    const char *message = NODE_TEXT(document, "message");
    page_write(page, STYLE_BOLD, "%s", name);
    size_t columns = MESSAGE_INDENT + text_columns(name) + 2 + text_columns(message);
    if (!text_contains(message, "\n") && (!page->width || columns <= page->width)) {
        page_write(page, STYLE_PLAIN, ": %s\n", message);
        return;
    }
    page_write(page, STYLE_PLAIN, ":\n");
    page_paragraph(page, MESSAGE_INDENT, STYLE_PLAIN, "%s", message);
}
