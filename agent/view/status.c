#include <string.h>

#include "agent/view/table.h"
#include "agent/view/views.h"
#include "agent/view/words.h"
#include "transform/base/text.h"

enum {
    FINDINGS_IN_OVERVIEW = 5, /* For each app, on a terminal that shows several. */
};

bool status_is_synced(const Node *status) {
    NODE_EACH (app, node_find(status, "apps"))
        if (!text_equal(NODE_TEXT(app, "state"), "Synced"))
            return false;
    return true;
}

typedef struct {
    const Node *app;
    const char *sort_key; /* Its ancestors' names and its own, so that it follows its parent. */
    int depth;
} Row;

static Row *make_row(Arena *arena, const Map *by_name, const Node *app) {
    Row *row = ARENA_NEW(arena, Row);
    *row = (Row){.app = app, .sort_key = NODE_TEXT(app, "name")};
    const Node *ancestor = app;
    while ((size_t)row->depth < by_name->count &&
           (ancestor = map_get(by_name, NODE_TEXT(ancestor, "parent")))) {
        row->sort_key = arena_format(arena, "%s\t%s", NODE_TEXT(ancestor, "name"), row->sort_key);
        row->depth++;
    }
    return row;
}

static int compare_rows(const void *left, const void *right) {
    return strcmp(((const Row *)left)->sort_key, ((const Row *)right)->sort_key);
}

static Vector rows_as_tree(Arena *arena, const Node *apps) {
    Map by_name = {};
    NODE_EACH (app, apps)
        map_put(arena, &by_name, NODE_TEXT(app, "name"), app);
    Vector rows = {};
    NODE_EACH (app, apps)
        vector_push(arena, &rows, make_row(arena, &by_name, app));
    vector_sort(&rows, compare_rows);
    return rows;
}

static void add_row(Table *table, const Row *row) {
    Page *page = table->page;
    const Node *app = row->app;
    const char *name = NODE_TEXT(app, "name");
    /* Where room is short, the indent says whose child it is. */
    if (page->width && row->depth > 0 && strchr(name, '/'))
        name = strchr(name, '/') + 1;
    const char *state = NODE_TEXT(app, "state");
    const char *health = NODE_TEXT(app, "health");
    table_cell(table, STYLE_PLAIN, "%*s%s", 2 * row->depth, "", name);
    table_cell(table, state_style(state), "%s", state);
    table_cell(table, STYLE_PLAIN, "%s", short_revision(page, NODE_TEXT(app, "revision")));
    table_cell(table, STYLE_PLAIN, "%s", NODE_TEXT(app, "objects"));
    table_cell(table, state_style(health), "%s", health);
    table_cell(table, STYLE_PLAIN, "%s", relative_time(page, node_find(app, "syncedAt")));
}

static void write_findings(Page *page, const Node *app, size_t limit) {
    const Node *findings = node_find(app, "findings");
    size_t count = node_count(findings);
    for (size_t at = 0; at < count && at < limit; at++)
        write_finding(page, 2, node_at(findings, at));
    if (count > limit)
        page_paragraph(page, 2, STYLE_DIM, "and %zu more: syncctl status %s", count - limit,
                       NODE_TEXT(app, "name"));
}

static void write_details(Page *page, const Node *app, size_t finding_limit) {
    const char *message = NODE_TEXT(app, "message");
    const Node *holds = node_find(app, "holds");
    if (!*message && node_count(holds) + node_count(node_find(app, "findings")) == 0)
        return;
    page_write(page, STYLE_PLAIN, "\n");
    page_paragraph(page, 0, STYLE_BOLD, "%s:", NODE_TEXT(app, "name"));
    page_paragraph(page, 2, STYLE_PLAIN, "%s", message);
    write_findings(page, app, finding_limit);
    NODE_EACH (hold, holds)
        page_paragraph(page, 2, STYLE_DIM, "Held %s %s, ends %s", NODE_TEXT(hold, "object"),
                       NODE_TEXT(hold, "path"), relative_time(page, node_find(hold, "until")));
}

void view_apps(Page *page, const Node *document) {
    Vector rows = rows_as_tree(&page->arena, node_find(document, "apps"));
    if (rows.count == 0) {
        page_write(page, STYLE_PLAIN, "No apps.\n");
        return;
    }
    Table table = TABLE(page, "APP", "STATE", "REVISION", "OBJECTS", "HEALTH", "LAST SYNC");
    VECTOR_EACH (const Row, row, &rows)
        add_row(&table, row);
    table_write(&table);
    size_t finding_limit = page->width && rows.count > 1 ? FINDINGS_IN_OVERVIEW : SIZE_MAX;
    VECTOR_EACH (const Row, row, &rows)
        write_details(page, row->app, finding_limit);
}

static void write_daemon_state(Page *page, const Node *status) {
    const char *last_run = NODE_TEXT(status, "lastRun");
    const char *fault = NODE_TEXT(status, "fault");
    const char *standby = NODE_TEXT(status, "standby");
    bool running = node_bool(node_find(status, "running"), false);
    if (*fault)
        page_paragraph(page, 0, STYLE_BAD, "syncd is running, but cannot keep its ledger: %s",
                       fault);
    else if (*standby)
        page_paragraph(page, 0, STYLE_WARNING, "syncd is running as a standby: %s", standby);
    else if (running)
        page_paragraph(page, 0, STYLE_DIM, "syncd is running.");
    else if (text_equal(last_run, "once"))
        page_paragraph(page, 0, STYLE_DIM, "syncd is not running; its last run was with --once.");
    else if (*last_run)
        page_paragraph(page, 0, STYLE_BAD,
                       "syncd is not running, so this may be out of date.\n"
                       "Start it with `systemctl start syncd`.");
    else
        page_paragraph(page, 0, STYLE_BAD, "syncd is not running, and has not run here yet.");
}

void view_status(Page *page, const Node *document) {
    view_apps(page, document);
    page_write(page, STYLE_PLAIN, "\n");
    write_daemon_state(page, document);
    if (node_find(document, "reloadError"))
        page_paragraph(page, 0, STYLE_WARNING,
                       "It refused its last reload, and runs on the old configuration:\n  %s",
                       NODE_TEXT(document, "reloadError"));
}
