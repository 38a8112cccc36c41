#include <inttypes.h>

#include "agent/view/table.h"
#include "agent/view/views.h"
#include "agent/view/words.h"
#include "transform/base/text.h"

static void add_duration(Table *table, int64_t milliseconds) {
    if (milliseconds < 1000)
        table_cell(table, STYLE_PLAIN, "%" PRId64 "ms", milliseconds);
    else
        table_cell(table, STYLE_PLAIN, "%s", short_span(table->page, milliseconds / 1000));
}

static void add_sync(Table *table, const Node *sync) {
    const char *outcome = NODE_TEXT(sync, "outcome");
    table_cell(table, STYLE_PLAIN, "%s", short_revision(table->page, NODE_TEXT(sync, "revision")));
    table_cell(table, state_style(outcome), "%s", outcome);
    table_cell(table, STYLE_PLAIN, "%s", relative_time(table->page, node_find(sync, "at")));
    add_duration(table, node_int(node_find(sync, "milliseconds"), 0));
    table_cell(table, STYLE_PLAIN, "+%s ~%s -%s", NODE_TEXT(sync, "created"),
               NODE_TEXT(sync, "changed"), NODE_TEXT(sync, "deleted"));
    table_cell(table, STYLE_PLAIN, "%s", NODE_TEXT(sync, "subject"));
}

static void explain_last_failure(Page *page, const Node *syncs) {
    NODE_EACH (sync, syncs) {
        if (!text_equal(NODE_TEXT(sync, "outcome"), "Failed"))
            continue;
        page_write(page, STYLE_BOLD, "\nThe last failure, at %s:\n",
                   short_revision(page, NODE_TEXT(sync, "revision")));
        page_paragraph(page, 2, STYLE_PLAIN, "%s", NODE_TEXT(sync, "message"));
        return;
    }
}

void view_history(Page *page, const Node *document) {
    const Node *syncs = node_find(document, "syncs");
    if (node_count(syncs) == 0) {
        page_write(page, STYLE_PLAIN, "%s has not been synced yet.\n", NODE_TEXT(document, "app"));
        return;
    }
    Table table = TABLE(page, "REVISION", "OUTCOME", "WHEN", "TOOK", "OBJECTS", "SUBJECT");
    NODE_EACH (sync, syncs)
        add_sync(&table, sync);
    table_write(&table);
    explain_last_failure(page, syncs);
}
