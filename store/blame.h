/* blame.h: who wrote each leaf of an object, from the ledger alone. */
#pragma once

#include "store/store.h"
#include "transform/tree/node.h"

#define MANAGER_PREFIX "syncd/"

typedef struct {
    const char *object;    /* KIND/NAME, as typed. */
    const char *namespace; /* These three may be nullptr. */
    const char *app;
    const char *path;
} BlameQuery;

/* {"object": "Deployment/shop/web", "leaves": [{"path", "value", "app", "revision", "file",
 *   "line", "step", "managers": [...], "withheld"?: true, "history"?: [...]}]}
 * As with `git blame`, "revision" last changed the value, and "line" is where it stands now.
 * A withheld leaf keeps a live value that is not git's. With a path, "history" has, newest first,
 *   {"event": "commit", "revision", "value"?, "at"?},
 *   {"event": "overwritten", "manager", "value"?, "at"}, and then the earlier writers in the
 * render,
 *   {"event": "render", "file", "line", "step"}. */
[[nodiscard]] Error *store_blame(Store *store, Arena *arena, const BlameQuery *query,
                                 Node **out_blame);
