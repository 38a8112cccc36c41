#include "store/status.h"

#include <string.h>
#include <time.h>

#include "store/apps.h"
#include "store/findings.h"
#include "store/holds.h"
#include "store/sql.h"
#include "transform/base/text.h"

void node_put_time(Arena *arena, Node *map, const char *key, int64_t unix_seconds) {
    time_t instant = unix_seconds;
    struct tm parts;
    char text[64] = "";
    if (gmtime_r(&instant, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    node_put_string(arena, map, key, text);
}

typedef struct {
    Store *store;
    Arena *arena;
    const char *only;
    Map parents; /* Of the apps that have one. */
    Node *list;
} Listing;

static void append_hold(void *context, const ObjectId *id, const HoldRecord *hold) {
    const Listing *listing = context;
    if (hold->contestant)
        return;
    Node *item = node_append_map(listing->arena, listing->list);
    node_put_string(listing->arena, item, "object", object_label(listing->arena, id));
    node_put_string(listing->arena, item, "path", hold->path);
    node_put_time(listing->arena, item, "until", hold->until);
}

static void put_text(Arena *arena, Node *map, const char *key, const char *text) {
    node_put_string(arena, map, key, text ? text : "");
}

static void describe_app(Store *store, Arena *arena, const AppRecord *app, Node *item) {
    node_put_string(arena, item, "name", app->name);
    node_put_string(arena, item, "parent", app->parent);
    put_text(arena, item, "source", app->source);
    put_text(arena, item, "cluster", app->cluster);
    put_text(arena, item, "state", app_state_name(app->state));
    put_text(arena, item, "revision", app->revision);
    put_text(arena, item, "attemptedRevision", app->attempted_revision);
    node_put_string(arena, item, "pinnedRevision", app->pinned_revision);
    node_put_int(arena, item, "objects", app->objects);
    node_put_string(arena, item, "health", app->health);
    put_text(arena, item, "message", app->message);
    node_put_time(arena, item, "changedAt", app->changed_at);
    if (app->synced_at != 0)
        node_put_time(arena, item, "syncedAt", app->synced_at);

    Node *list = node_put_list(arena, item, "findings");
    Vector findings = store_findings(store, arena, app->name, FINDINGS_OF_EVERYTHING);
    VECTOR_EACH (const Finding, finding, &findings)
        finding_append_to(arena, list, finding);
    Listing holds = {.arena = arena, .list = node_put_list(arena, item, "holds")};
    store_each_hold(store, app->name, append_hold, &holds);
}

static void note_parent(void *context, AppRecord *app) {
    Listing *listing = context;
    if (app->parent)
        map_put(listing->arena, &listing->parents, arena_strdup(listing->arena, app->name),
                arena_strdup(listing->arena, app->parent));
    app_record_clear(app);
}

static bool is_asked_for(const Listing *listing, const char *name) {
    for (size_t depth = 0; name && depth <= listing->parents.count; depth++) {
        if (!listing->only || text_equal(name, listing->only))
            return true;
        name = map_get(&listing->parents, name);
    }
    return false;
}

static void append_app(void *context, AppRecord *app) {
    const Listing *listing = context;
    if (is_asked_for(listing, app->name))
        describe_app(listing->store, listing->arena, app,
                     node_append_map(listing->arena, listing->list));
    app_record_clear(app);
}

Error *store_status(Store *store, Arena *arena, const char *app, bool running, Node **out_status) {
    Node *status = node_new(arena, NODE_MAP, nullptr);
    AUTO_FREE char *last_run = store_setting(store, LAST_RUN_SETTING);
    node_put_bool(arena, status, "running", running);
    put_text(arena, status, "lastRun", last_run);
    Listing listing = {.store = store, .arena = arena, .only = app};
    listing.list = node_put_list(arena, status, "apps");
    if (app)
        store_each_app(store, note_parent, &listing);
    store_each_app(store, append_app, &listing);
    TRY(store_failure(store));
    *out_status = status;
    return nullptr;
}

Error *store_history(Store *store, Arena *arena, const char *app, Node **out_history) {
    Node *history = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, history, "app", app);
    Node *list = node_put_list(arena, history, "syncs");
    Vector syncs = store_syncs(store, arena, app);
    TRY(store_failure(store));
    VECTOR_EACH (const SyncRecord, sync, &syncs) {
        Node *item = node_append_map(arena, list);
        node_put_string(arena, item, "revision", sync->revision);
        node_put_string(arena, item, "subject", sync->subject);
        node_put_string(arena, item, "outcome", sync->outcome);
        node_put_string(arena, item, "message", sync->message);
        node_put_int(arena, item, "created", sync->created);
        node_put_int(arena, item, "changed", sync->changed);
        node_put_int(arena, item, "deleted", sync->deleted);
        node_put_int(arena, item, "milliseconds", sync->milliseconds);
        node_put_time(arena, item, "at", sync->at);
    }
    *out_history = history;
    return nullptr;
}

static Vector app_names(Store *store, Arena *arena) {
    Vector names = {};
    AUTO_ROWS Rows rows = sql_select(store, "SELECT name FROM apps ORDER BY name", nullptr);
    while (rows_next(&rows))
        vector_push(arena, &names, arena_strdup(arena, row_text(&rows)));
    return names;
}

Error *store_resolve_app(Store *store, Arena *arena, const char *typed, const char **out_name) {
    Vector names = app_names(store, arena);
    TRY(store_failure(store));
    const char *ending = arena_format(arena, "/%s", typed);
    const char *found = vector_contains_text(&names, typed) ? typed : nullptr;
    NearMiss miss = {.wanted = typed};
    VECTOR_EACH (const char, name, &names) {
        near_miss_offer(&miss, name);
        if (found == typed || !text_ends_with(name, ending))
            continue;
        if (found)
            return error_new(ERROR_USAGE, "\"%s\" could be the app %s or %s", typed, found, name);
        found = name;
    }
    if (found) {
        *out_name = found;
        return nullptr;
    }
    Error *error = error_new(ERROR_USAGE, "there is no app \"%s\"", typed);
    if (miss.best)
        return error_hint(error, "Did you mean \"%s\"?", miss.best);
    return error_hint(error, "`syncctl status` lists the apps.");
}
