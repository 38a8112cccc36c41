#include "store/objects.h"

#include <string.h>
#include <strings.h>

#include "store/sql.h"
#include "transform/base/text.h"

#define OBJECT_COLUMNS                                                                             \
    "id, app, api_group, version, kind, namespace, objects.name, uid, standing, tenure, flags,"    \
    " revision, digest, origins_digest, fingerprint, schema_mark"

enum {
    CHANGES_KEPT = 10
};

char *object_label(Arena *arena, const ObjectId *id) {
    return arena_format(arena, "%s/%s%s%s", id->kind, id->namespace, *id->namespace ? "/" : "",
                        id->name);
}

void store_save_object(Store *store, const char *app, ObjectRecord *record) {
    const ObjectId *id = &record->id;
    SQL_WRITE(store,
              "INSERT INTO objects VALUES (NULLIF(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11,"
              " ?12, ?13, ?14, ?15, ?16) ON CONFLICT (id) DO UPDATE SET version = ?4, uid = ?8,"
              " standing = ?9, tenure = ?10, flags = ?11, revision = ?12, digest = ?13,"
              " origins_digest = ?14, fingerprint = ?15, schema_mark = ?16",
              SQL(record->row), SQL(app), SQL(id->group), SQL(record->version), SQL(id->kind),
              SQL(id->namespace), SQL(id->name), SQL(record->uid), SQL(record->standing),
              SQL(record->tenure), SQL(record->flags), SQL(record->revision), SQL(record->digest),
              SQL(record->origins_digest), SQL(record->fingerprint), SQL(record->schema_mark));
    if (record->row == 0)
        record->row = sqlite3_last_insert_rowid(store->database);
}

void store_delete_object(Store *store, const char *app, int64_t row) {
    SQL_WRITE(store, "DELETE FROM objects WHERE id = ?", SQL(row));
    SQL_WRITE(store, "DELETE FROM findings WHERE app = ? AND object = ?", SQL(app), SQL(row));
}

static void visit_objects(Rows *rows, ObjectVisitor *visit, void *context) {
    while (rows_next(rows)) {
        ObjectRecord record = {.row = row_number(rows)};
        const char *app = row_text(rows);
        record.id.group = row_text(rows);
        record.version = row_text(rows);
        record.id.kind = row_text(rows);
        record.id.namespace = row_text(rows);
        record.id.name = row_text(rows);
        record.uid = row_text(rows);
        record.standing = (Standing)row_number(rows);
        record.tenure = (Tenure)row_number(rows);
        record.flags = (unsigned)row_number(rows);
        record.revision = row_text(rows);
        record.digest = (uint64_t)row_number(rows);
        record.origins_digest = (uint64_t)row_number(rows);
        record.fingerprint = (uint64_t)row_number(rows);
        record.schema_mark = (uint64_t)row_number(rows);
        visit(context, app, &record);
    }
}

void store_each_object(Store *store, ObjectVisitor *visit, void *context) {
    AUTO_ROWS Rows rows = sql_select(store, "SELECT " OBJECT_COLUMNS " FROM objects", nullptr);
    visit_objects(&rows, visit, context);
}

/* ?1 is the kind as typed, and ?2 is the group typed after it, if any. */
#define OF_TYPED_KIND                                                                              \
    " (kind = ?1 COLLATE NOCASE OR (api_group, kind) IN"                                           \
    "  (SELECT api_group, kind FROM kind_names WHERE kind_names.name = lower(?1)))"                \
    " AND (?2 IS NULL OR lower(?2) IN (api_group, version || '.' || api_group)"                    \
    "  OR instr(api_group, lower(?2) || '.') = 1)"
#define OF_TYPED_OBJECT                                                                            \
    OF_TYPED_KIND " AND name = ?3 AND (?4 IS NULL OR namespace IN (?4, ''))"                       \
                  " AND (?5 IS NULL OR app = ?5) AND standing IN (1, 2)"

static Error *no_such_object(Store *store, const char *typed, const SqlValue *values) {
    Error *error = error_new(ERROR_NOT_FOUND, "no app has an object %s", typed);
    AUTO_ARENA Arena arena = {};
    NearMiss miss = {.wanted = values[2].bytes.data};
    AUTO_ROWS Rows rows =
        SQL_SELECT(store, "SELECT kind, namespace, name FROM objects WHERE" OF_TYPED_KIND,
                   values[0], values[1]);
    const char *label = nullptr;
    while (rows_next(&rows)) {
        ObjectId id = {.kind = row_text(&rows)};
        id.namespace = row_text(&rows);
        id.name = arena_strdup(&arena, row_text(&rows));
        near_miss_offer(&miss, id.name);
        if (miss.best == id.name)
            label = object_label(&arena, &id);
    }
    return label ? error_hint(error, "Did you mean %s?", label) : error;
}

static Error *check_one_namespace(Store *store, const char *typed, const SqlValue *values) {
    AUTO_ROWS Rows rows = sql_select(store,
                                     "SELECT count(DISTINCT namespace),"
                                     " group_concat(DISTINCT namespace) FROM objects"
                                     " WHERE" OF_TYPED_OBJECT,
                                     values);
    int64_t count = rows_next(&rows) ? row_number(&rows) : 0;
    TRY(store_failure(store));
    if (count == 0)
        return no_such_object(store, typed, values);
    if (count == 1)
        return nullptr;
    Error *error =
        error_new(ERROR_USAGE, "%s is in several namespaces: %s", typed, row_text(&rows));
    return error_hint(error, "Choose one with -n.");
}

Error *store_find_objects(Store *store, const char *typed, const char *namespace, const char *app,
                          ObjectVisitor *visit, void *context) {
    AUTO_FREE char *copy = must_strdup(typed);
    char *name = copy;
    char *group = strsep(&name, "/");
    const char *kind = strsep(&group, ".");
    const char *place = text_contains(name, "/") ? strsep(&name, "/") : namespace;
    if (text_is_empty(name))
        return error_new(ERROR_USAGE, "name an object as KIND/NAME, not as \"%s\"", typed);

    const SqlValue values[] = {SQL(kind), SQL(group), SQL(name), SQL(place), SQL(app), {}};
    TRY(check_one_namespace(store, typed, values));
    AUTO_ROWS Rows rows = sql_select(
        store, "SELECT " OBJECT_COLUMNS " FROM objects WHERE" OF_TYPED_OBJECT " ORDER BY app",
        values);
    visit_objects(&rows, visit, context);
    return store_failure(store);
}

static bool has_kind_name(Store *store, const SqlValue *values) {
    AUTO_ROWS Rows rows = sql_select(
        store, "SELECT 1 FROM kind_names WHERE name = ? AND api_group = ? AND kind = ?", values);
    return rows_next(&rows);
}

void store_add_kind_name(Store *store, const char *group, const char *kind, const char *name) {
    const SqlValue values[] = {SQL(name), SQL(group), SQL(kind), {}};
    if (!text_is_empty(name) && !has_kind_name(store, values))
        sql_write(store, "INSERT INTO kind_names VALUES (?, ?, ?)", values);
}

bool store_leaves(Store *store, Arena *arena, int64_t row, Leaves *out_leaves) {
    AUTO_ROWS Rows rows =
        SQL_SELECT(store, "SELECT body, origins, sheet FROM leaves WHERE object = ?", SQL(row));
    if (!rows_next(&rows))
        return false;
    out_leaves->body = row_bytes(&rows, arena);
    out_leaves->origins = row_bytes(&rows, arena);
    out_leaves->sheet = row_bytes(&rows, arena);
    return true;
}

void store_save_leaves(Store *store, int64_t row, const Leaves *leaves) {
    SQL_WRITE(store,
              "INSERT INTO leaves VALUES (?1, CAST(?2 AS TEXT), ?3, ?4) ON CONFLICT (object)"
              " DO UPDATE SET body = excluded.body, origins = ?3, sheet = ?4",
              SQL(row), SQL(leaves->body), SQL(leaves->origins), SQL(leaves->sheet));
}

void store_add_leaf_change(Store *store, int64_t row, const LeafChange *change) {
    SQL_WRITE(store, "INSERT INTO leaf_changes VALUES (NULL, ?, ?, ?, ?, substr(?, 1, 200), ?)",
              SQL(row), SQL(change->path), SQL(change->revision), SQL(change->manager),
              SQL(change->value), SQL(change->at));
    SQL_WRITE(store,
              "DELETE FROM leaf_changes WHERE id IN (SELECT id FROM leaf_changes WHERE object = ?"
              " AND path = ? AND (revision IS NULL) = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
              SQL(row), SQL(change->path), SQL(change->revision == nullptr), SQL(CHANGES_KEPT));
}

static bool has_commit(Store *store, int64_t row, const char *path) {
    AUTO_ROWS Rows rows = SQL_SELECT(
        store, "SELECT 1 FROM leaf_changes WHERE object = ? AND path = ? AND revision NOT NULL",
        SQL(row), SQL(path));
    return rows_next(&rows);
}

void store_add_first_value(Store *store, int64_t row, const LeafChange *change) {
    if (!has_commit(store, row, change->path))
        store_add_leaf_change(store, row, change);
}

void store_forget_leaf(Store *store, int64_t row, const char *path) {
    SQL_WRITE(store, "DELETE FROM leaf_changes WHERE object = ? AND path = ?", SQL(row), SQL(path));
}

Vector store_leaf_changes(Store *store, Arena *arena, int64_t row) {
    AUTO_ROWS Rows rows = SQL_SELECT(store,
                                     "SELECT path, revision, manager, value, at FROM leaf_changes"
                                     " WHERE object = ? ORDER BY id DESC",
                                     SQL(row));
    Vector changes = {};
    while (rows_next(&rows)) {
        LeafChange *change = ARENA_NEW(arena, LeafChange);
        change->path = arena_strdup(arena, row_text(&rows));
        change->revision = arena_strdup(arena, row_text(&rows));
        change->manager = arena_strdup(arena, row_text(&rows));
        change->value = arena_strdup(arena, row_text(&rows));
        change->at = row_number(&rows);
        vector_push(arena, &changes, change);
    }
    return changes;
}

void store_add_former_use(Store *store, int64_t workload, const char *name) {
    SQL_WRITE(store, "REPLACE INTO former_uses VALUES (?, ?)", SQL(name), SQL(workload));
}

void store_each_former_user(Store *store, const char *name, ObjectVisitor *visit, void *context) {
    AUTO_ROWS Rows rows = SQL_SELECT(store,
                                     "SELECT " OBJECT_COLUMNS " FROM former_uses JOIN objects"
                                     " ON id = workload WHERE former_uses.name = ?",
                                     SQL(name));
    visit_objects(&rows, visit, context);
}

void store_delete_former_uses(Store *store, const char *app, const ObjectId *used) {
    SQL_WRITE(store,
              "DELETE FROM former_uses WHERE name = ? AND EXISTS (SELECT 1 FROM objects"
              " WHERE id = workload AND app = ? AND namespace = ?)",
              SQL(used->name), SQL(app), SQL(used->namespace));
}
