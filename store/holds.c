#include "store/holds.h"

#include "store/sql.h"

void store_save_hold(Store *store, int64_t object, const HoldRecord *hold) {
    SQL_WRITE(store, "REPLACE INTO holds VALUES (?, ?, ?, ?, ?, ?, ?, ?)", SQL(object),
              SQL(hold->path), SQL(hold->contestant), SQL(hold->sent_hash), SQL(hold->seconds),
              SQL(hold->until), SQL(hold->boot), SQL(hold->ends));
}

void store_delete_hold(Store *store, int64_t object, const char *path) {
    SQL_WRITE(store, "DELETE FROM holds WHERE object = ? AND path = ?", SQL(object), SQL(path));
}

void store_each_hold(Store *store, const char *app, HoldVisitor *visit, void *context) {
    AUTO_ROWS Rows rows =
        SQL_SELECT(store,
                   "SELECT api_group, kind, namespace, name, path, contestant, sent_hash, seconds,"
                   " until, boot, ends FROM holds CROSS JOIN objects ON id = object WHERE app = ?",
                   SQL(app));
    while (rows_next(&rows)) {
        ObjectId id = {.group = row_text(&rows)};
        id.kind = row_text(&rows);
        id.namespace = row_text(&rows);
        id.name = row_text(&rows);
        HoldRecord hold = {.path = row_text(&rows)};
        hold.contestant = row_text(&rows);
        hold.sent_hash = (uint64_t)row_number(&rows);
        hold.seconds = row_number(&rows);
        hold.until = row_number(&rows);
        hold.boot = row_text(&rows);
        hold.ends = (uint64_t)row_number(&rows);
        visit(context, &id, &hold);
    }
}
