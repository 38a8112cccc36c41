#include "store/blame.h"
#include "agent/view/table.h"
#include "agent/view/views.h"
#include "agent/view/words.h"
#include "transform/base/text.h"

enum {
    VALUE_COLUMNS = 60, /* A certificate or a script would bury the other leaves. */
    LEAF_INDENT = 7,
};

static const char *short_value(Page *page, const Node *holder) {
    const char *value = page_one_line(page, NODE_TEXT(holder, "value"));
    size_t kept = text_fit(value, VALUE_COLUMNS);
    return value[kept] ? arena_format(&page->arena, "%.*s...", (int)kept, value) : value;
}

/* The other managers, and whether the leaf is left at its live value. */
static const char *remarks(Page *page, const Node *leaf) {
    const char *own = arena_format(&page->arena, MANAGER_PREFIX "%s", NODE_TEXT(leaf, "app"));
    AUTO_BUFFER Buffer text = {};
    NODE_EACH (manager, node_find(leaf, "managers"))
        if (!text_equal(node_text(manager), own))
            buffer_format(&text, "%s%s", text.length ? ", " : "also managed by ",
                          node_text_or_empty(manager));
    if (node_bool(node_find(leaf, "withheld"), false))
        buffer_format(&text, "%skeeps its live value", text.length ? "; " : "");
    return arena_strdup(&page->arena, buffer_text(&text));
}

static void write_event(Page *page, const Node *event) {
    const char *type = NODE_TEXT(event, "event");
    if (text_equal(type, "render")) {
        page_paragraph(page, LEAF_INDENT, STYLE_PLAIN, "earlier in the render: %s (%s)",
                       place_of(page, event), NODE_TEXT(event, "step"));
        return;
    }
    const char *when = relative_time(page, node_find(event, "at"));
    const char *value = short_value(page, event);
    bool is_commit = text_equal(type, "commit");
    const char *who = is_commit ? short_revision(page, NODE_TEXT(event, "revision"))
                                : NODE_TEXT(event, "manager");
    page_paragraph(page, LEAF_INDENT, is_commit ? STYLE_PLAIN : STYLE_WARNING, "%s%s%s %s%s%s",
                   when, *when ? ": " : "", is_commit ? "set by commit" : "overwritten by", who,
                   *value ? " to " : "", value);
}

static void write_history(Page *page, const Node *leaf) {
    NODE_EACH (event, node_find(leaf, "history"))
        write_event(page, event);
}

/* For a pipe: everything about a leaf on one line. */
static void write_as_table(Page *page, const Node *leaves) {
    Table table = TABLE(page, "PATH", "VALUE", "APP", "REVISION", "ORIGIN", "STEP", "REMARKS");
    NODE_EACH (leaf, leaves) {
        table_cell(&table, STYLE_PLAIN, "%s", NODE_TEXT(leaf, "path"));
        table_cell(&table, STYLE_PLAIN, "%s", short_value(page, leaf));
        table_cell(&table, STYLE_PLAIN, "%s", NODE_TEXT(leaf, "app"));
        table_cell(&table, STYLE_PLAIN, "%s", short_revision(page, NODE_TEXT(leaf, "revision")));
        table_cell(&table, STYLE_PLAIN, "%s", place_of(page, leaf));
        table_cell(&table, STYLE_PLAIN, "%s", NODE_TEXT(leaf, "step"));
        table_cell(&table, STYLE_PLAIN, "%s", remarks(page, leaf));
    }
    table_write(&table);
    NODE_EACH (leaf, leaves) {
        if (node_count(node_find(leaf, "history")) > 0)
            page_write(page, STYLE_BOLD, "\nHistory of %s:\n", NODE_TEXT(leaf, "path"));
        write_history(page, leaf);
    }
}

static void write_leaf(Page *page, const Node *leaf) {
    const char *path = page_one_line(page, NODE_TEXT(leaf, "path"));
    const char *value = short_value(page, leaf);
    bool fits = LEAF_INDENT + text_columns(path) + 2 + text_columns(value) <= page->width;
    page_write(page, STYLE_DIM, "%*s  ", LEAF_INDENT - 2, NODE_TEXT(leaf, "line"));
    page_write(page, STYLE_PLAIN, "%s:%s%*s", path, fits ? "" : "\n", fits ? 1 : LEAF_INDENT + 2,
               "");
    page_write(page, STYLE_GOOD, "%s", value);
    page_write(page, STYLE_PLAIN, "\n");
    page_paragraph(page, LEAF_INDENT, STYLE_WARNING, "%s", remarks(page, leaf));
    write_history(page, leaf);
}

static int compare_lines(const void *left, const void *right) {
    return (int)(node_int(node_find(left, "line"), 0) - node_int(node_find(right, "line"), 0));
}

/* For a terminal: leaves that share an origin stand under one heading, by line number. */
static void write_grouped(Page *page, const Node *leaves) {
    Vector headings = {};
    Map groups = {};
    NODE_EACH (leaf, leaves) {
        const char *heading =
            arena_format(&page->arena, "%s (%s), app %s, commit %s", NODE_TEXT(leaf, "file"),
                         NODE_TEXT(leaf, "step"), NODE_TEXT(leaf, "app"),
                         short_revision(page, NODE_TEXT(leaf, "revision")));
        if (!map_get(&groups, heading)) {
            map_put(&page->arena, &groups, heading, ARENA_NEW(&page->arena, Vector));
            vector_push(&page->arena, &headings, heading);
        }
        vector_push(&page->arena, map_get(&groups, heading), leaf);
    }
    VECTOR_EACH (const char, heading, &headings) {
        page_write(page, STYLE_PLAIN, "\n");
        page_paragraph(page, 0, STYLE_BOLD, "%s", heading);
        Vector *group = map_get(&groups, heading);
        vector_sort(group, compare_lines);
        VECTOR_EACH (const Node, leaf, group)
            write_leaf(page, leaf);
    }
}

void view_blame(Page *page, const Node *document) {
    page_paragraph(page, 0, STYLE_BOLD, "%s", NODE_TEXT(document, "object"));
    if (page->width)
        write_grouped(page, node_find(document, "leaves"));
    else
        write_as_table(page, node_find(document, "leaves"));
}
