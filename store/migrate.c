/* migrate.c: brings a ledger to this release's format. PRAGMA user_version counts the files of
 * migrations/ that have run. A released file never changes: add the next one here. */
#include <inttypes.h>

#include "store/sql.h"

static const char migration_001[] = {
#embed "../migrations/001_ledger.sql" suffix(, 0)
};

static const char *const migrations[] = {migration_001};
static constexpr int CURRENT_FORMAT = ARRAY_LENGTH(migrations);

static int64_t read_format(Store *store) {
    AUTO_ROWS Rows rows = sql_select(store, "PRAGMA user_version", nullptr);
    return rows_next(&rows) ? row_number(&rows) : 0;
}

Error *migrations_check(Store *store, bool *out_current) {
    int64_t format = read_format(store);
    TRY(store_failure(store));
    if (format < 0)
        return error_new(ERROR_CORRUPT, "its format number is negative");
    if (format > CURRENT_FORMAT) {
        Error *error = error_new(
            ERROR_INVALID, "a newer release wrote it (format %" PRId64 "; this one reads up to %d)",
            format, CURRENT_FORMAT);
        return error_hint(error, "It was left untouched. Upgrade syncd, or use another stateDir.");
    }
    *out_current = format == CURRENT_FORMAT;
    return nullptr;
}

Error *migrations_run(Store *store) {
    for (int64_t done = read_format(store); done < CURRENT_FORMAT; done++) {
        AUTO_FREE char *script =
            must_format("BEGIN IMMEDIATE; %s; PRAGMA user_version = %" PRId64 "; COMMIT",
                        migrations[done], done + 1);
        sql_script(store, script);
    }
    return store_failure(store);
}
