#include "store/apps.h"

#include <stdlib.h>

#include "store/sql.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"

enum {
    SYNCS_KEPT = 100
};

static const char *const state_names[APP_STATE_COUNT] = {
    [APP_PROGRESSING] = "Progressing", [APP_SYNCED] = "Synced",
    [APP_OUT_OF_SYNC] = "OutOfSync",   [APP_FAILED] = "Failed",
    [APP_SUSPENDED] = "Suspended",
};

const char *app_state_name(AppState state) {
    return state_names[state];
}

static AppState state_named(const char *name) {
    for (AppState state = 0; state < APP_STATE_COUNT; state++)
        if (text_equal(state_names[state], name))
            return state;
    return APP_PROGRESSING;
}

void app_record_clear(AppRecord *record) {
    char *strings[] = {
        record->name,
        record->parent,
        record->source,
        record->cluster,
        record->message,
        record->health,
        record->revision,
        record->attempted_revision,
        record->healthy_revision,
        record->pinned_revision,
        record->pinned_over,
        record->pin_reason,
    };
    for (size_t i = 0; i < ARRAY_LENGTH(strings); i++)
        free(strings[i]);
    *record = (AppRecord){};
}

static uint64_t digest_of_values(const SqlValue *values) {
    AUTO_BUFFER Buffer packed = {};
    for (; values->type; values++) {
        pack_number(&packed, (uint64_t)values->number);
        pack_bytes(&packed, values->bytes);
    }
    return digest_quick(packed.data, packed.length);
}

void store_save_app(Store *store, AppRecord *record) {
    const char *message = record->message ? record->message : "";
    const SqlValue values[] = {
        SQL(record->name),
        SQL(record->parent),
        SQL(record->source),
        SQL(record->cluster),
        SQL(record->is_mapping),
        SQL(record->keeps_target),
        SQL(record->forces_removal),
        SQL(state_names[record->state]),
        SQL(message),
        SQL(record->health),
        SQL(record->objects),
        SQL(record->revision),
        SQL(record->attempted_revision),
        SQL(record->healthy_revision),
        SQL(record->pinned_revision),
        SQL(record->pinned_over),
        SQL(record->pin_reason),
        SQL(record->suspended),
        SQL(record->surveyed),
        SQL(record->changed_at),
        SQL(record->synced_at),
        {},
    };
    uint64_t digest = digest_of_values(values);
    if (digest == record->saved_digest)
        return;
    record->saved_digest = digest;
    sql_write(store,
              "REPLACE INTO apps VALUES "
              "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              values);
}

void store_delete_app(Store *store, const char *name) {
    SQL_WRITE(store, "DELETE FROM apps WHERE name = ?", SQL(name));
    SQL_WRITE(store, "DELETE FROM findings WHERE app = ?", SQL(name));
    SQL_WRITE(store, "DELETE FROM history WHERE app = ?", SQL(name));
}

static AppRecord read_app(Rows *rows) {
    AppRecord record = {};
    record.name = must_strdup(row_text(rows));
    record.parent = must_strdup(row_text(rows));
    record.source = must_strdup(row_text(rows));
    record.cluster = must_strdup(row_text(rows));
    record.is_mapping = row_number(rows);
    record.keeps_target = row_number(rows);
    record.forces_removal = row_number(rows);
    record.state = state_named(row_text(rows));
    record.message = must_strdup(row_text(rows));
    record.health = must_strdup(row_text(rows));
    record.objects = row_number(rows);
    record.revision = must_strdup(row_text(rows));
    record.attempted_revision = must_strdup(row_text(rows));
    record.healthy_revision = must_strdup(row_text(rows));
    record.pinned_revision = must_strdup(row_text(rows));
    record.pinned_over = must_strdup(row_text(rows));
    record.pin_reason = must_strdup(row_text(rows));
    record.suspended = row_number(rows);
    record.surveyed = row_number(rows);
    record.changed_at = row_number(rows);
    record.synced_at = row_number(rows);
    return record;
}

void store_each_app(Store *store, void (*visit)(void *context, AppRecord *record), void *context) {
    AUTO_ROWS Rows rows = sql_select(store, "SELECT * FROM apps ORDER BY name", nullptr);
    while (rows_next(&rows)) {
        AppRecord record = read_app(&rows);
        visit(context, &record);
    }
}

static bool repeats_last_failure(Store *store, const char *app, const SyncRecord *sync) {
    AUTO_ROWS Rows rows = SQL_SELECT(
        store, "SELECT revision, outcome FROM history WHERE app = ? ORDER BY id DESC LIMIT 1",
        SQL(app));
    return text_equal(sync->outcome, "Failed") && rows_next(&rows) &&
           text_equal(row_text(&rows), sync->revision) && text_equal(row_text(&rows), "Failed");
}

void store_add_sync(Store *store, const char *app, const SyncRecord *sync) {
    if (repeats_last_failure(store, app, sync))
        return;
    SQL_WRITE(store, "INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", SQL(app),
              SQL(sync->revision), SQL(sync->subject), SQL(sync->outcome), SQL(sync->message),
              SQL(sync->created), SQL(sync->changed), SQL(sync->deleted), SQL(sync->milliseconds),
              SQL(sync->at));
    SQL_WRITE(store,
              "DELETE FROM history WHERE id IN"
              " (SELECT id FROM history WHERE app = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
              SQL(app), SQL(SYNCS_KEPT));
}

Vector store_syncs(Store *store, Arena *arena, const char *app) {
    AUTO_ROWS Rows rows =
        SQL_SELECT(store,
                   "SELECT revision, subject, outcome, message, created, changed, deleted,"
                   " milliseconds, at FROM history WHERE app = ? ORDER BY id DESC",
                   SQL(app));
    Vector syncs = {};
    while (rows_next(&rows)) {
        SyncRecord *sync = ARENA_NEW(arena, SyncRecord);
        sync->revision = arena_strdup(arena, row_text(&rows));
        sync->subject = arena_strdup(arena, row_text(&rows));
        sync->outcome = arena_strdup(arena, row_text(&rows));
        sync->message = arena_strdup(arena, row_text(&rows));
        sync->created = row_number(&rows);
        sync->changed = row_number(&rows);
        sync->deleted = row_number(&rows);
        sync->milliseconds = row_number(&rows);
        sync->at = row_number(&rows);
        vector_push(arena, &syncs, sync);
    }
    return syncs;
}

Vector store_revisions_in_use(Store *store, Arena *arena, const char *source) {
    AUTO_ROWS Rows rows =
        SQL_SELECT(store,
                   "SELECT history.revision FROM apps JOIN history ON app = name WHERE source = ?1"
                   " UNION SELECT revision FROM apps WHERE source = ?1"
                   " UNION SELECT healthy_revision FROM apps WHERE source = ?1"
                   " UNION SELECT pinned_revision FROM apps WHERE source = ?1",
                   SQL(source));
    Vector revisions = {};
    while (rows_next(&rows)) {
        const char *revision = row_text(&rows);
        if (revision)
            vector_push(arena, &revisions, arena_strdup(arena, revision));
    }
    return revisions;
}

char *store_source_revision(Store *store, const char *source, const char *identity) {
    AUTO_ROWS Rows rows = SQL_SELECT(
        store, "SELECT revision FROM sources WHERE name = ?1 AND identity = coalesce(?2, identity)",
        SQL(source), SQL(identity));
    return rows_next(&rows) ? must_strdup(row_text(&rows)) : nullptr;
}

void store_set_source_revision(Store *store, const char *source, const char *identity,
                               const char *revision) {
    SQL_WRITE(store, "REPLACE INTO sources VALUES (?, ?, ?)", SQL(source), SQL(identity),
              SQL(revision));
}
