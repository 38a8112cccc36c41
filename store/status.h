/* status.h: the ledger as the documents that `status` and `history` print.
 * Times are RFC 3339 in UTC, and a revision that is not known yet is "". */
#pragma once

#include "store/store.h"
#include "transform/tree/node.h"

/* The setting that says how syncd last ran: "daemon" or "once". */
#define LAST_RUN_SETTING "lastRun"

/* {"running", "lastRun", "apps": [{"name", "parent"?, "source", "cluster", "state", "revision",
 *   "attemptedRevision", "pinnedRevision"?, "objects", "health"?, "message", "changedAt",
 *   "syncedAt"?, "findings": [...], "holds": [{"object", "path", "until"}]}]}
 * Apps are in order of name, which puts children after their root. `app` may be nullptr for all;
 * otherwise it must be a full name, and its descendants come with it. */
[[nodiscard]] Error *store_status(Store *store, Arena *arena, const char *app, bool running,
                                  Node **out_status);

/* {"app", "syncs": [{"revision", "subject", "outcome", "message", "created", "changed",
 *   "deleted", "milliseconds", "at"}]}, newest first. */
[[nodiscard]] Error *store_history(Store *store, Arena *arena, const char *app, Node **out_history);

/* Gives the full name of the app that `typed` means: a child's last part is enough where no
 * other has it. Otherwise ERROR_USAGE, with a near miss. */
[[nodiscard]] Error *store_resolve_app(Store *store, Arena *arena, const char *typed,
                                       const char **out_name);

void node_put_time(Arena *arena, Node *map, const char *key, int64_t unix_seconds);
