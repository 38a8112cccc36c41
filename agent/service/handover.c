#include "agent/service/handover.h"

#include <string.h>

#include "agent/daemon/drift/holds.h"
#include "transform/base/text.h"

static void describe_hold(Arena *arena, Node *item, const ObjectRecord *object,
                          const HoldRecord *hold) {
    node_put_string(arena, item, "group", object->id.group);
    node_put_string(arena, item, "version", object->version);
    node_put_string(arena, item, "kind", object->id.kind);
    node_put_string(arena, item, "namespace", object->id.namespace);
    node_put_string(arena, item, "name", object->id.name);
    node_put_string(arena, item, "uid", object->uid);
    node_put_string(arena, item, "revision", object->revision);
    node_put_string(arena, item, "path", hold->path);
    node_put_int(arena, item, "seconds", hold->seconds);
    node_put_int(arena, item, "until", hold->until);
}

/* Contests are left out: a new leader finds them again by itself. */
static Node *describe_holds(Arena *arena, const App *app) {
    Node *list = node_new(arena, NODE_LIST, nullptr);
    MAP_EACH (slot, &app->claims) {
        const Claim *claim = slot->value;
        VECTOR_EACH (const Hold, hold, &claim->holds)
            if (!hold->record.contestant)
                describe_hold(arena, node_append_map(arena, list), &claim->record, &hold->record);
    }
    return list;
}

static void describe_app(Arena *arena, Node *apps, const App *app) {
    const AppRecord *record = &app->record;
    Node *holds = describe_holds(arena, app);
    if (!record->suspended && !record->pinned_revision && node_count(holds) == 0)
        return;
    Node *entry = node_put_map(arena, apps, record->name);
    node_put_string(arena, entry, "parent", record->parent);
    node_put_string(arena, entry, "source", record->source);
    node_put_string(arena, entry, "cluster", record->cluster);
    node_put_bool(arena, entry, "suspended", record->suspended);
    node_put_string(arena, entry, "pinnedRevision", record->pinned_revision);
    node_put_string(arena, entry, "pinnedOver", record->pinned_over);
    node_put_string(arena, entry, "pinReason", record->pin_reason);
    node_put(arena, entry, "holds", holds);
}

Node *handover_describe(Arena *arena, const Daemon *daemon, const char *leader) {
    Node *handover = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, handover, "leader", leader);
    Node *sources = node_put_map(arena, handover, "sources");
    VECTOR_EACH (const GitSource, source, &daemon->sources)
        node_put_string(arena, sources, source_config(source)->name, source_commit(source));
    Node *apps = node_put_map(arena, handover, "apps");
    VECTOR_EACH (const App, app, &daemon->apps)
        describe_app(arena, apps, app);
    return handover;
}

/* The Lease is the cluster's to edit, so what is not a commit counts as absent. */
static const char *commit_at(const Node *map, const char *key) {
    const char *text = NODE_TEXT(map, key);
    return text_is_commit(text) ? text : nullptr;
}

/* The hold must be in place before the first write, so its object is entered as a survey would. */
static void adopt_hold(App *app, const Node *item) {
    const ObjectRecord object = {
        .id = {NODE_TEXT(item, "group"), NODE_TEXT(item, "kind"), NODE_TEXT(item, "namespace"),
               NODE_TEXT(item, "name")},
        .version = NODE_TEXT(item, "version"),
        .uid = NODE_TEXT(item, "uid"),
        .revision = commit_at(item, "revision"),
        .standing = STANDING_RECOVERED,
    };
    const HoldRecord hold = {
        .path = NODE_TEXT(item, "path"),
        .seconds = (int32_t)node_int(node_find(item, "seconds"), 0),
        .until = (uint32_t)node_int(node_find(item, "until"), 0),
    };
    if (!object.revision)
        return;
    AUTO_ARENA Arena arena = {};
    Claim *claim = map_get(&app->claims, object_key(&arena, &object.id));
    if (!claim) {
        claim = claim_new(app, &object);
        claim_save(claim);
    }
    holds_put(claim, &hold);
}

/* `entry` is nullptr for an app with nothing to hand over. */
static void adopt_app(App *app, const Node *entry) {
    AppRecord *record = &app->record;
    const char *pinned_over = commit_at(entry, "pinnedOver");
    record->suspended = node_bool(node_find(entry, "suspended"), false);
    text_replace(&record->pinned_revision,
                 pinned_over ? commit_at(entry, "pinnedRevision") : nullptr);
    text_replace(&record->pinned_over, pinned_over);
    text_replace(&record->pin_reason, node_text(node_find(entry, "pinReason")));
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        while (claim->holds.count > 0)
            holds_end(claim, claim->holds.items[0]);
    }
    NODE_EACH (item, node_find(entry, "holds"))
        adopt_hold(app, item);
}

/* A child that its parent has yet to render starts as one known only from the ledger. */
static void add_unknown_child(Daemon *daemon, const Node *entry) {
    if (daemon_app(daemon, entry->key) || !*NODE_TEXT(entry, "parent"))
        return;
    AppRecord record = {
        .name = must_strdup(entry->key),
        .parent = must_strdup(NODE_TEXT(entry, "parent")),
        .source = must_strdup(NODE_TEXT(entry, "source")),
        .cluster = must_strdup(NODE_TEXT(entry, "cluster")),
    };
    app_new(daemon, &record)->cluster = daemon_cluster(daemon, record.cluster);
}

void handover_adopt(Daemon *daemon, const Node *handover) {
    const Node *apps = node_find(handover, "apps");
    if (node_is_map(apps))
        NODE_EACH (entry, apps)
            add_unknown_child(daemon, entry);
    VECTOR_EACH (App, app, &daemon->apps)
        adopt_app(app, node_find(apps, app->record.name));
}
