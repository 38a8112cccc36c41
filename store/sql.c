#include "store/sql.h"

#include <string.h>

SqlValue sql_number_value(int64_t number) {
    return (SqlValue){.type = SQLITE_INTEGER, .number = number};
}

SqlValue sql_text_value(const char *text) {
    return (SqlValue){.type = SQLITE_TEXT, .bytes = {text, text ? strlen(text) : 0}};
}

SqlValue sql_blob_value(Bytes bytes) {
    return (SqlValue){.type = SQLITE_BLOB, .bytes = {bytes.data ? bytes.data : "", bytes.length}};
}

static ErrorKind kind_of_failure(int code) {
    switch (code) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return ERROR_CORRUPT;
    case SQLITE_PERM:
    case SQLITE_READONLY:
        return ERROR_DENIED;
    default:
        return ERROR_SYSTEM;
    }
}

void sql_note_failure(Store *store) {
    if (store->failure)
        return;
    sqlite3 *database = store->database;
    int code = sqlite3_errcode(database);
    /* For these two, SQLite's own words do not tell a full disk from a read-only one. */
    int cause =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(database) : 0;
    store->failure = error_new(kind_of_failure(code), "%s%s%s", sqlite3_errmsg(database),
                               cause ? ": " : "", cause ? strerror(cause) : "");
}

void sql_script(Store *store, const char *sql) {
    if (!store->failure &&
        sqlite3_exec(store->database, sql, nullptr, nullptr, nullptr) != SQLITE_OK)
        sql_note_failure(store);
}

static sqlite3_stmt *prepare(Store *store, const char *sql) {
    sqlite3_stmt *statement = map_get(&store->statements, sql);
    if (statement)
        return statement;
    if (sqlite3_prepare_v2(store->database, sql, -1, &statement, nullptr) != SQLITE_OK) {
        sql_note_failure(store);
        return nullptr;
    }
    map_put(nullptr, &store->statements, sql, statement);
    return statement;
}

static int bind(sqlite3_stmt *statement, int position, const SqlValue *value) {
    Bytes bytes = value->bytes;
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, position, value->number);
    if (value->type == SQLITE_BLOB)
        return sqlite3_bind_blob64(statement, position, bytes.data, bytes.length, SQLITE_STATIC);
    return sqlite3_bind_text64(statement, position, bytes.data, bytes.length, SQLITE_STATIC,
                               SQLITE_UTF8);
}

Rows sql_select(Store *store, const char *sql, const SqlValue *values) {
    Rows rows = {.store = store, .statement = store->failure ? nullptr : prepare(store, sql)};
    for (int i = 0; rows.statement && values && values[i].type; i++)
        if (bind(rows.statement, i + 1, &values[i]) != SQLITE_OK)
            sql_note_failure(store);
    return rows;
}

void sql_write(Store *store, const char *sql, const SqlValue *values) {
    if (sqlite3_get_autocommit(store->database)) {
        sql_script(store, "BEGIN IMMEDIATE");
        if (store->on_dirty)
            store->on_dirty(store->context);
    }
    AUTO_ROWS Rows rows = sql_select(store, sql, values);
    rows_next(&rows);
}

bool rows_next(Rows *rows) {
    if (rows->store->failure)
        return false;
    int status = sqlite3_step(rows->statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        sql_note_failure(rows->store);
    rows->next_column = 0;
    return status == SQLITE_ROW;
}

void rows_close(Rows *rows) {
    if (!rows->statement)
        return;
    sqlite3_reset(rows->statement);
    sqlite3_clear_bindings(rows->statement);
}

int64_t row_number(Rows *rows) {
    return sqlite3_column_int64(rows->statement, rows->next_column++);
}

const char *row_text(Rows *rows) {
    return (const char *)sqlite3_column_text(rows->statement, rows->next_column++);
}

Bytes row_bytes(Rows *rows, Arena *arena) {
    int column = rows->next_column++;
    const void *data = sqlite3_column_blob(rows->statement, column);
    size_t length = (size_t)sqlite3_column_bytes(rows->statement, column);
    return (Bytes){arena_copy(arena, data, length), length};
}
