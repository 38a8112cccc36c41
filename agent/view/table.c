#include "agent/view/table.h"

#include <string.h>
#include <sys/param.h>

enum {
    GAP = 2,
    NARROWEST_COLUMN = 8,
};

static const char cut_mark[] = "...";

typedef struct {
    const char *text;
    size_t columns;
    Style style;
} Cell;

Table table_new(Page *page, const char *const *headings) {
    Table table = {.page = page};
    for (; *headings; headings++, table.column_count++)
        table_cell(&table, STYLE_BOLD, "%s", *headings);
    return table;
}

void table_cell(Table *table, Style style, const char *format, ...) {
    AUTO_BUFFER Buffer text = {};
    BUFFER_FORMAT_ARGUMENTS(&text, format);
    Cell *cell = ARENA_NEW(&table->page->arena, Cell);
    cell->text = text.length > 0 ? page_one_line(table->page, text.data) : "-";
    cell->columns = text_columns(cell->text);
    cell->style = style;
    vector_push(&table->page->arena, &table->cells, cell);
}

static void shrink_to_fit(size_t *widths, size_t count, size_t room) {
    size_t total = GAP * (count - 1);
    for (size_t column = 0; column < count; column++) {
        widths[column] = MIN(widths[column], room);
        total += widths[column];
    }
    for (; total > room; total--) {
        size_t widest = 0;
        for (size_t column = 1; column < count; column++)
            if (widths[column] >= widths[widest])
                widest = column;
        if (widths[widest] <= NARROWEST_COLUMN)
            return;
        widths[widest]--;
    }
}

/* Returns the columns that it took. */
static size_t write_cell(Page *page, const Cell *cell, size_t width) {
    const char *text = cell->text;
    if (cell->columns > width) {
        int kept = (int)text_fit(text, MAX(width, strlen(cut_mark)) - strlen(cut_mark));
        text = arena_format(&page->arena, "%.*s%s", kept, text, cut_mark);
    }
    page_write(page, cell->style, "%s", text);
    return text_columns(text);
}

void table_write(const Table *table) {
    Page *page = table->page;
    size_t count = table->column_count;
    size_t *widths = ARENA_ARRAY(&page->arena, size_t, count);
    for (size_t at = 0; at < table->cells.count; at++) {
        const Cell *cell = table->cells.items[at];
        widths[at % count] = MAX(widths[at % count], cell->columns);
    }
    if (page->width)
        shrink_to_fit(widths, count, page->width);
    for (size_t at = 0; at < table->cells.count; at++) {
        size_t column = at % count;
        size_t used = write_cell(page, table->cells.items[at], widths[column]);
        if (column == count - 1)
            page_write(page, STYLE_PLAIN, "\n");
        else
            page_write(page, STYLE_PLAIN, "%*s", (int)(widths[column] + GAP - used), "");
    }
}
