#include <string.h>

#include "agent/view/views.h"
#include "agent/view/words.h"
#include "transform/base/text.h"
#include "transform/base/vector.h"

typedef struct {
    const char *name;
    const char *total; /* Follows its count in the summary. */
    Style style;
    char sign;
} ActionLook;

static const ActionLook actions[] = {
    {"create", "to create", STYLE_GOOD, '+'}, {"update", "to update", STYLE_WARNING, '~'},
    {"delete", "to delete", STYLE_BAD, '-'},  {"release", "to release", STYLE_WARNING, '<'},
    {"hold", "held", STYLE_WARNING, '!'},
};

static bool app_differs(const Node *app) {
    return node_count(node_find(app, "objects")) > 0 || *NODE_TEXT(app, "error");
}

bool diff_has_differences(const Node *diff) {
    NODE_EACH (app, node_find(diff, "apps"))
        if (app_differs(app))
            return true;
    return false;
}

static Vector lines_of(Page *page, const Node *value) {
    Vector lines = {};
    for (char *rest = arena_strdup(&page->arena, node_text(value)); rest;) {
        vector_push(&page->arena, &lines, strsep(&rest, "\n"));
    }
    return lines;
}

static void write_lines(Page *page, Style style, char sign, const Vector *lines, size_t skip_first,
                        size_t skip_last) {
    for (size_t at = skip_first; at + skip_last < lines->count; at++) {
        page_write(page, style, "      %c %s", sign, (const char *)lines->items[at]);
        page_write(page, STYLE_PLAIN, "\n");
    }
}

static void write_unchanged(Page *page, size_t count) {
    if (count > 0)
        page_paragraph(page, 8, STYLE_DIM, "(%s unchanged)", counted(page, count, "line"));
}

/* A value may be a whole file, so the lines that both ends share are left out. */
static void write_values(Page *page, const Node *leaf) {
    Vector live = lines_of(page, node_find(leaf, "live"));
    Vector wanted = lines_of(page, node_find(leaf, "wanted"));
    size_t shortest = live.count < wanted.count ? live.count : wanted.count;
    size_t head = 0;
    size_t tail = 0;
    while (head + 1 < shortest && text_equal(live.items[head], wanted.items[head]))
        head++;
    while (head + tail + 1 < shortest &&
           text_equal(live.items[live.count - 1 - tail], wanted.items[wanted.count - 1 - tail]))
        tail++;
    write_unchanged(page, head);
    write_lines(page, STYLE_BAD, '-', &live, head, tail);
    write_lines(page, STYLE_GOOD, '+', &wanted, head, tail);
    bool ends_with_newline = tail > 0 && text_is_empty(live.items[live.count - 1]);
    write_unchanged(page, ends_with_newline ? tail - 1 : tail);
}

/* Writes a line and, after it if there is room and else below it, where the thing comes from. */
static void write_with_origin(Page *page, Style style, const char *line, const Node *thing) {
    const char *step = NODE_TEXT(thing, "step");
    const char *origin = place_of(page, thing);
    if (*origin && *step)
        origin = arena_format(&page->arena, "%s (%s)", origin, step);
    origin = page_one_line(page, origin);
    line = page_one_line(page, line);
    page_write(page, style, "%s", line);
    bool fits = !page->width || text_columns(line) + 2 + text_columns(origin) <= page->width;
    if (*origin) {
        page_write(page, STYLE_PLAIN, "%s", fits ? "  " : "\n      ");
        page_write(page, STYLE_DIM, "%s", origin);
    }
    page_write(page, STYLE_PLAIN, "\n");
}

/* Every leaf of a new object is new, so one line each is enough. */
static bool write_new_leaf(Page *page, const Node *leaf) {
    const char *value = NODE_TEXT(leaf, "wanted");
    if (strchr(value, '\n'))
        return false;
    write_with_origin(page, STYLE_GOOD,
                      arena_format(&page->arena, "    %s: %s", NODE_TEXT(leaf, "path"), value),
                      leaf);
    return true;
}

static void write_object(Page *page, const Node *object, const ActionLook *look) {
    const char *title = arena_format(&page->arena, "  %c %s %s", look->sign, look->name,
                                     NODE_TEXT(object, "object"));
    write_with_origin(page, look->style, title, object);
    page_paragraph(page, 4, STYLE_PLAIN, "%s", NODE_TEXT(object, "reason"));
    NODE_EACH (leaf, node_find(object, "leaves")) {
        if (text_equal(look->name, "create") && write_new_leaf(page, leaf))
            continue;
        bool is_bare_removal =
            text_equal(NODE_TEXT(leaf, "change"), "remove") && !node_find(leaf, "live");
        const char *path = arena_format(&page->arena, "    %s%s", NODE_TEXT(leaf, "path"),
                                        is_bare_removal ? " is removed" : "");
        write_with_origin(page, STYLE_PLAIN, path, leaf);
        write_values(page, leaf);
    }
}

static void write_objects(Page *page, const Node *objects) {
    AUTO_BUFFER Buffer summary = {};
    for (const ActionLook *look = actions; look < actions + ARRAY_LENGTH(actions); look++) {
        size_t count = 0;
        NODE_EACH (object, objects) {
            if (!text_equal(NODE_TEXT(object, "action"), look->name))
                continue;
            write_object(page, object, look);
            count++;
        }
        if (count > 0)
            buffer_format(&summary, "%s%zu %s", summary.length ? ", " : "", count, look->total);
    }
    page_paragraph(page, 2, STYLE_BOLD, "%s", buffer_text(&summary));
}

static void write_app(Page *page, const Node *app) {
    const char *revision = short_revision(page, NODE_TEXT(app, "revision"));
    page_paragraph(page, 0, STYLE_BOLD, "%s%s%s:%s", NODE_TEXT(app, "name"),
                   *revision ? " at " : "", revision, app_differs(app) ? "" : " no changes");
    page_paragraph(page, 2, STYLE_BAD, "%s", NODE_TEXT(app, "error"));
    write_objects(page, node_find(app, "objects"));
    NODE_EACH (finding, node_find(app, "findings"))
        write_finding(page, 2, finding);
}

void view_diff(Page *page, const Node *document) {
    bool needs_gap = false;
    NODE_EACH (app, node_find(document, "apps")) {
        if (needs_gap)
            page_write(page, STYLE_PLAIN, "\n");
        write_app(page, app);
        needs_gap = app_differs(app);
    }
}
