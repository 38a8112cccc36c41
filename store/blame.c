#include "store/blame.h"

#include <string.h>

#include "store/objects.h"
#include "store/sheet.h"
#include "store/status.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/leaves.h"
#include "transform/tree/origins.h"
#include "transform/tree/path.h"

typedef struct {
    Store *store;
    Arena *arena;
    Path path;
    bool with_history;
    Node *document;
    Node *leaves;
    bool damaged;
    /* Of the object in hand. */
    const char *app;
    const char *first_revision;
    Map records;
    Map changes; /* Path to a Vector of LeafChange, newest first. */
} Blame;

static void put_origin(Arena *arena, Node *item, const Origin *origin) {
    node_put_string(arena, item, "file", origin->file ? origin->file : "");
    node_put_int(arena, item, "line", origin->line);
    node_put_string(arena, item, "step", origin->step ? origin->step : "");
}

static void put_managers(const Blame *blame, Node *item, const FieldRecord *record) {
    Arena *arena = blame->arena;
    Node *managers = node_put_list(arena, item, "managers");
    if (!record)
        return;
    if (record->flags & FIELD_OWNED)
        node_append_string(arena, managers, arena_format(arena, MANAGER_PREFIX "%s", blame->app));
    char *rest = arena_strdup(arena, record->other_managers);
    while (!text_is_empty(rest))
        node_append_string(arena, managers, strsep(&rest, "\n"));
    if (record->flags & FIELD_WITHHELD)
        node_put_bool(arena, item, "withheld", true);
}

static void append_change(Arena *arena, Node *history, const LeafChange *change) {
    Node *event = node_append_map(arena, history);
    node_put_string(arena, event, "event", change->revision ? "commit" : "overwritten");
    node_put_string(arena, event, "revision", change->revision);
    node_put_string(arena, event, "manager", change->manager);
    node_put_string(arena, event, "value", change->value);
    if (change->at != 0)
        node_put_time(arena, event, "at", change->at);
}

static Vector changes_at(const Blame *blame, const char *path) {
    const Vector *changes = map_get(&blame->changes, path);
    return changes ? *changes : (Vector){};
}

static void put_history(const Blame *blame, Node *item, const Node *leaf, const char *path,
                        const FieldRecord *record) {
    Arena *arena = blame->arena;
    Node *history = node_put_list(arena, item, "history");
    if (record && !text_equal(record->path, path)) {
        Vector of_atomic_value = changes_at(blame, record->path);
        VECTOR_EACH (const LeafChange, change, &of_atomic_value)
            append_change(arena, history, change);
    }
    bool has_commit = false;
    Vector changes = changes_at(blame, path);
    VECTOR_EACH (const LeafChange, change, &changes) {
        append_change(arena, history, change);
        has_commit |= change->revision != nullptr;
    }
    if (!has_commit)
        append_change(arena, history, &(LeafChange){.revision = blame->first_revision});
    for (const Origin *origin = leaf->origin.earlier; origin; origin = origin->earlier) {
        Node *event = node_append_map(arena, history);
        node_put_string(arena, event, "event", "render");
        put_origin(arena, event, origin);
    }
}

static const char *last_revision(const Blame *blame, const char *path) {
    Vector changes = changes_at(blame, path);
    VECTOR_EACH (const LeafChange, change, &changes)
        if (change->revision)
            return change->revision;
    return blame->first_revision;
}

static void append_leaf(void *context, Node *leaf, const char *path) {
    const Blame *blame = context;
    Arena *arena = blame->arena;
    if (!blame->with_history && TEXT_IS_ONE_OF(path, "apiVersion", "kind"))
        return;
    const FieldRecord *record = sheet_find_enclosing(&blame->records, path);
    Node *item = node_append_map(arena, blame->leaves);
    node_put_string(arena, item, "path", path);
    node_put_string(arena, item, "value", leaf_show(arena, leaf));
    node_put_string(arena, item, "app", blame->app);
    node_put_string(arena, item, "revision", last_revision(blame, path));
    put_origin(arena, item, &leaf->origin);
    put_managers(blame, item, record);
    if (blame->with_history)
        put_history(blame, item, leaf, path, record);
}

static int compare_first_values_last(const void *left, const void *right) {
    return (((const LeafChange *)left)->at == 0) - (((const LeafChange *)right)->at == 0);
}

static Map changes_by_path(Store *store, Arena *arena, int64_t row) {
    Map by_path = {};
    Vector changes = store_leaf_changes(store, arena, row);
    /* A leaf's first value is recorded only when it is replaced. */
    vector_sort(&changes, compare_first_values_last);
    VECTOR_EACH (const LeafChange, change, &changes) {
        if (!map_get(&by_path, change->path))
            map_put(arena, &by_path, change->path, ARENA_NEW(arena, Vector));
        vector_push(arena, map_get(&by_path, change->path), change);
    }
    return by_path;
}

static void blame_object(void *context, const char *app, const ObjectRecord *record) {
    Blame *blame = context;
    Arena *arena = blame->arena;
    node_put_string(arena, blame->document, "object", object_label(arena, &record->id));
    Leaves leaves;
    if (!store_leaves(blame->store, arena, record->row, &leaves))
        return;
    Node *body = nullptr;
    AUTO_ERROR Error *error = json_parse(arena, leaves.body.data, leaves.body.length, &body);
    if (error || !origins_unpack(arena, leaves.origins, body)) {
        blame->damaged = true;
        return;
    }
    blame->app = app;
    blame->first_revision = record->revision ? record->revision : "";
    blame->records = sheet_unpack(arena, leaves.sheet);
    blame->changes = changes_by_path(blame->store, arena, record->row);
    Vector named = {};
    path_find(arena, body, &blame->path, &named);
    VECTOR_EACH (Node, node, &named)
        leaves_walk(node, append_leaf, blame);
}

Error *store_blame(Store *store, Arena *arena, const BlameQuery *query, Node **out_blame) {
    Blame blame = {.store = store, .arena = arena, .with_history = query->path != nullptr};
    TRY(error_as(path_parse(arena, query->path ? query->path : "", 0, &blame.path), ERROR_USAGE));
    blame.document = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, blame.document, "object", query->object);
    blame.leaves = node_put_list(arena, blame.document, "leaves");
    TRY(store_find_objects(store, query->object, query->namespace, query->app, blame_object,
                           &blame));
    if (blame.damaged)
        return error_new(ERROR_CORRUPT, "the ledger's record of %s is damaged", query->object);
    if (query->path && node_count(blame.leaves) == 0) {
        Error *error = error_new(ERROR_NOT_FOUND, "no app declares %s in %s", query->path,
                                 NODE_TEXT(blame.document, "object"));
        return error_hint(error, "Leave the path out to list every leaf.");
    }
    *out_blame = blame.document;
    return nullptr;
}
