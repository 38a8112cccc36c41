/* table.h: aligned columns. On a terminal, the widest columns are cut until the table fits.
 * The page owns the table's memory. */
#pragma once

#include "agent/view/page.h"
#include "transform/base/vector.h"

typedef struct {
    Page *page;
    size_t column_count;
    Vector cells; /* Row by row, the headings first. */
} Table;

/* `headings` ends with nullptr. */
Table table_new(Page *page, const char *const *headings);
#define TABLE(page, ...) table_new(page, (const char *const[]){__VA_ARGS__, nullptr})
/* Fills the next cell; a full row starts the next one. Empty text shows as "-". */
void table_cell(Table *table, Style style, const char *format, ...) PRINTF_LIKE(3);
/* Writes it to the page. */
void table_write(const Table *table);
