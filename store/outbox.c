#include "store/outbox.h"

#include "store/sql.h"

static int64_t count_for(Store *store, const char *receiver) {
    AUTO_ROWS Rows rows =
        SQL_SELECT(store, "SELECT count(*) FROM outbox WHERE receiver = ?", SQL(receiver));
    return rows_next(&rows) ? row_number(&rows) : 0;
}

bool store_outbox_add(Store *store, const char *receiver, const char *body) {
    bool is_full = count_for(store, receiver) >= OUTBOX_LIMIT;
    if (is_full)
        SQL_WRITE(store,
                  "DELETE FROM outbox WHERE id = (SELECT min(id) FROM outbox WHERE receiver = ?)",
                  SQL(receiver));
    SQL_WRITE(store, "INSERT INTO outbox VALUES (NULL, ?, ?)", SQL(receiver), SQL(body));
    return is_full;
}

bool store_outbox_first(Store *store, Arena *arena, const char *receiver, OutboxEntry *out_entry) {
    AUTO_ROWS Rows rows = SQL_SELECT(
        store, "SELECT id, body FROM outbox WHERE receiver = ? ORDER BY id LIMIT 1", SQL(receiver));
    if (!rows_next(&rows))
        return false;
    out_entry->id = row_number(&rows);
    out_entry->body = arena_strdup(arena, row_text(&rows));
    return true;
}

void store_outbox_remove(Store *store, int64_t id) {
    SQL_WRITE(store, "DELETE FROM outbox WHERE id = ?", SQL(id));
}

int64_t store_outbox_count(Store *store) {
    AUTO_ROWS Rows rows = sql_select(store, "SELECT count(*) FROM outbox", nullptr);
    return rows_next(&rows) ? row_number(&rows) : 0;
}

static Vector receivers_with_entries(Store *store, Arena *arena) {
    Vector receivers = {};
    AUTO_ROWS Rows rows = sql_select(store, "SELECT DISTINCT receiver FROM outbox", nullptr);
    while (rows_next(&rows))
        vector_push(arena, &receivers, arena_strdup(arena, row_text(&rows)));
    return receivers;
}

void store_outbox_keep_only(Store *store, const Vector *receivers) {
    AUTO_ARENA Arena arena = {};
    Vector present = receivers_with_entries(store, &arena);
    VECTOR_EACH (const char, receiver, &present)
        if (!vector_contains_text(receivers, receiver))
            SQL_WRITE(store, "DELETE FROM outbox WHERE receiver = ?", SQL(receiver));
}
