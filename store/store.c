#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/sql.h"
#include "transform/base/text.h"

enum {
    BUSY_MILLISECONDS = 2000,
    LEDGER_MODE = 0640, /* The group reads status; SQLite gives its other files the same mode. */
};

static char *ledger_path(const char *state_dir, const char *suffix) {
    return must_format("%s/state.db%s", state_dir, suffix);
}

static Error *connect_to(Store *store, const char *path, int flags) {
    if (sqlite3_open_v2(path, &store->database, flags | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK)
        sql_note_failure(store);
    else
        sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
    return store_failure(store);
}

static Error *open_to_read(Store *store, const char *path, bool *out_current) {
    if (access(path, R_OK) < 0)
        return error_from_errno("cannot read it");
    TRY(connect_to(store, path, SQLITE_OPEN_READONLY));
    return migrations_check(store, out_current);
}

static void disconnect(Store *store) {
    MAP_EACH (slot, &store->statements)
        sqlite3_finalize(slot->value);
    map_clear(&store->statements);
    sqlite3_close(TAKE(store->database));
}

/* Replaces the connection, if there is one, with a migrated copy in memory. */
static Error *move_to_memory(Store *store) {
    Store copy = {};
    Error *error = connect_to(&copy, ":memory:", SQLITE_OPEN_READWRITE);
    if (!error && store->database) {
        sqlite3_backup *backup =
            sqlite3_backup_init(copy.database, "main", store->database, "main");
        if (backup)
            sqlite3_backup_step(backup, -1);
        if (!backup || sqlite3_backup_finish(backup) != SQLITE_OK)
            sql_note_failure(&copy);
    }
    disconnect(store);
    *store = copy;
    sql_script(store, "PRAGMA foreign_keys = ON");
    return error ? error : migrations_run(store);
}

static Error *open_reader(Store *store, const char *path) {
    bool current = false;
    TRY(open_to_read(store, path, &current));
    if (!current)
        return move_to_memory(store);
    /* One snapshot for everything that this reader asks. */
    sql_script(store, "BEGIN");
    return store_failure(store);
}

static Error *open_scratch(Store *store, const char *path) {
    bool current = false;
    if (access(path, F_OK) == 0)
        TRY(open_to_read(store, path, &current));
    return move_to_memory(store);
}

static Error *check_pages(Store *store) {
    AUTO_ROWS Rows rows = sql_select(store, "PRAGMA quick_check(1)", nullptr);
    if (rows_next(&rows) && !text_equal(row_text(&rows), "ok"))
        return error_new(ERROR_CORRUPT, "it fails its integrity check");
    return store_failure(store);
}

static Error *open_writer(Store *store, const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, LEDGER_MODE);
    if (file < 0)
        return error_from_errno("cannot open it");
    close(file);
    TRY(connect_to(store, path, SQLITE_OPEN_READWRITE));
    /* Without these, closing would touch a newer release's ledger, and would remove the files
     * that a reader without write access needs. */
    int enabled = 1;
    sqlite3_file_control(store->database, "main", SQLITE_FCNTL_PERSIST_WAL, &enabled);
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    bool current = false;
    TRY(migrations_check(store, &current));
    sql_script(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                      "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;"
                      "PRAGMA wal_autocheckpoint = 250; PRAGMA journal_size_limit = 1048576");
    TRY(check_pages(store));
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    return migrations_run(store);
}

Error *store_open(const char *state_dir, StoreMode mode, Store **out_store) {
    static Error *(*const openers[])(Store *, const char *) = {
        [STORE_READ] = open_reader,
        [STORE_WRITE] = open_writer,
        [STORE_SCRATCH] = open_scratch,
    };
    AUTO_FREE char *path = ledger_path(state_dir, "");
    AUTO_STORE Store *store = NEW(Store);
    TRY(error_wrap(openers[mode](store, path), "the ledger %s", path));
    *out_store = TAKE(store);
    return nullptr;
}

void store_close(Store *store) {
    if (!store)
        return;
    disconnect(store);
    error_free(store->failure);
    free(store);
}

void store_close_pointer(Store **store) {
    store_close(TAKE(*store));
}

void store_on_dirty(Store *store, void (*callback)(void *context), void *context) {
    store->on_dirty = callback;
    store->context = context;
}

Error *store_commit(Store *store) {
    if (!sqlite3_get_autocommit(store->database))
        sql_script(store, "COMMIT");
    return store_failure(store);
}

Error *store_failure(const Store *store) {
    return error_copy(store->failure);
}

void store_trim(Store *store) {
    sqlite3_db_release_memory(store->database);
}

Error *store_set_aside(const char *state_dir) {
    static const char *const suffixes[] = {"-wal", "-shm", ""};
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        AUTO_FREE char *path = ledger_path(state_dir, suffixes[i]);
        AUTO_FREE char *aside = must_format("%s.corrupt", path);
        if (rename(path, aside) < 0 && errno != ENOENT)
            return error_from_errno("cannot set %s aside", path);
    }
    return nullptr;
}

char *store_setting(Store *store, const char *name) {
    AUTO_ROWS Rows rows = SQL_SELECT(store, "SELECT value FROM settings WHERE name = ?", SQL(name));
    return rows_next(&rows) ? must_strdup(row_text(&rows)) : nullptr;
}

void store_set_setting(Store *store, const char *name, const char *value) {
    AUTO_FREE char *stored = store_setting(store, name);
    if (!text_equal(stored, value))
        SQL_WRITE(store, "REPLACE INTO settings VALUES (?, ?)", SQL(name), SQL(value));
}
