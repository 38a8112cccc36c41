#include "agent/view/table.h"
#include "agent/view/views.h"
#include "agent/view/words.h"
#include "transform/base/text.h"

static void add_site(Table *table, const Node *site) {
    Page *page = table->page;
    const char *state = NODE_TEXT(site, "state");
    table_cell(table, STYLE_PLAIN, "%s", NODE_TEXT(site, "site"));
    table_cell(table, state_style(state), "%s", state);
    table_cell(table, STYLE_PLAIN, "%s", short_revision(page, NODE_TEXT(site, "revision")));
    table_cell(table, STYLE_PLAIN, "%s", NODE_TEXT(site, "findings"));
    table_cell(table, STYLE_PLAIN, "%s", relative_time(page, node_find(site, "generatedAt")));
    table_cell(table, STYLE_PLAIN, "%s", NODE_TEXT(site, "message"));
}

/* The sites are in order of state, so equal states stand together. */
static void write_totals(Page *page, const Node *sites) {
    AUTO_BUFFER Buffer totals = {};
    size_t count = 0;
    for (size_t at = 0; at < node_count(sites); at++) {
        const char *state = NODE_TEXT(node_at(sites, at), "state");
        count++;
        if (text_equal(state, NODE_TEXT(node_at(sites, at + 1), "state")))
            continue;
        buffer_format(&totals, "%s %zu %s", totals.length ? "," : ":", count, state);
        count = 0;
    }
    page_paragraph(page, 0, STYLE_BOLD, "%s%s", counted(page, node_count(sites), "site"),
                   buffer_text(&totals));
}

void view_fleet(Page *page, const Node *document) {
    const Node *sites = node_find(document, "sites");
    if (node_count(sites) == 0) {
        page_write(page, STYLE_PLAIN, "No reports were found.\n");
        return;
    }
    Table table = TABLE(page, "SITE", "STATE", "REVISION", "FINDINGS", "AGE", "DETAIL");
    NODE_EACH (site, sites)
        add_site(&table, site);
    table_write(&table);
    page_write(page, STYLE_PLAIN, "\n");
    write_totals(page, sites);
}
