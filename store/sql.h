/* sql.h: statements with bound values, for the files of this folder only. */
#pragma once

#include <sqlite3.h>

#include "store/store.h"
#include "transform/base/arena.h"
#include "transform/base/map.h"
#include "transform/base/pack.h"

struct Store {
    sqlite3 *database;
    Map statements; /* By their text, which is always a literal. */
    Error *failure;
    void (*on_dirty)(void *context);
    void *context;
};

typedef struct {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_BLOB; 0 ends a list. */
    int64_t number;
    Bytes bytes;
} SqlValue;

SqlValue sql_number_value(int64_t number);
/* nullptr binds as SQL's NULL. */
SqlValue sql_text_value(const char *text);
SqlValue sql_blob_value(Bytes bytes);

/* Wraps a string, Bytes or any integer for binding. */
#define SQL(value)                                                                                 \
    _Generic((value),                                                                              \
        char *: sql_text_value,                                                                    \
        const char *: sql_text_value,                                                              \
        Bytes: sql_blob_value,                                                                     \
        default: sql_number_value)(value)

typedef struct {
    Store *store;
    sqlite3_stmt *statement;
    int next_column;
} Rows;

Rows sql_select(Store *store, const char *sql, const SqlValue *values);
void sql_write(Store *store, const char *sql, const SqlValue *values);
/* SQL_WRITE(store, "DELETE FROM apps WHERE name = ?", SQL(name)) */
#define SQL_WRITE(store, sql, ...) sql_write(store, sql, (const SqlValue[]){__VA_ARGS__, {}})
#define SQL_SELECT(store, sql, ...) sql_select(store, sql, (const SqlValue[]){__VA_ARGS__, {}})

bool rows_next(Rows *rows);
void rows_close(Rows *rows);
#define AUTO_ROWS CLEANUP(rows_close)

/* Each reads the row's next column. Text may be nullptr, and lasts until the next row. */
int64_t row_number(Rows *rows);
const char *row_text(Rows *rows);
Bytes row_bytes(Rows *rows, Arena *arena);

/* Runs statements that take no values, outside any transaction handling. */
void sql_script(Store *store, const char *sql);
/* Keeps the database's last error as the store's failure. */
void sql_note_failure(Store *store);

[[nodiscard]] Error *migrations_check(Store *store, bool *out_current);
[[nodiscard]] Error *migrations_run(Store *store);
