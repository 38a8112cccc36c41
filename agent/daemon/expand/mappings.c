#include "agent/daemon/expand/mappings.h"

#include "agent/daemon/claim.h"
#include "agent/daemon/diff/diff.h"
#include "agent/daemon/expand/mapping_app.h"
#include "agent/daemon/expand/remote_cluster.h"
#include "agent/daemon/prune/prune.h"
#include "agent/system/log.h"
#include "transform/base/text.h"
#include "transform/flux/documents.h"

/* MappingApps that wait for their cluster, or for their app to leave another. */
static Vector pending;

static void forget_target(App *app) {
    prune_stop(app);
    error_clear(&app->prune_error);
    while (app->claims.count > 0)
        claim_forget(map_next(&app->claims, nullptr)->value);
}

static void drop_pending(MappingApp *mapping) {
    vector_remove(&pending, mapping);
    mapping_app_free(mapping);
}

void mappings_update(App *parent, const Vector *documents) {
    Daemon *daemon = parent->daemon;
    for (size_t i = pending.count; i-- > 0;)
        if (text_equal(((MappingApp *)pending.items[i])->config.parent, parent->record.name))
            drop_pending(pending.items[i]);
    AUTO_ARENA Arena arena = {};
    Map defined = {};
    VECTOR_EACH (const Node, document, documents) {
        if (document_type(document) != DOCUMENT_RESOURCE_SYNC)
            continue;
        MappingApp *mapping = mapping_app_new(parent, document);
        map_put(&arena, &defined, arena_strdup(&arena, mapping->config.name), document);
        if (mapping_app_is_running(mapping, parent))
            mapping_app_free(mapping);
        else
            vector_push(nullptr, &pending, mapping);
    }
    VECTOR_EACH (App, app, &daemon->apps)
        if (app->record.is_mapping && text_equal(app->record.parent, parent->record.name) &&
            !map_get(&defined, app->record.name))
            app_retire(app);
    daemon_review(daemon);
}

/* An app has one cluster, so it cleans up in the old one before it moves. */
static bool is_leaving_another_cluster(Daemon *daemon, const MappingApp *mapping) {
    App *app = daemon_app(daemon, mapping->config.name);
    if (!app || app->claims.count == 0 || text_equal(app->record.cluster, mapping->config.cluster))
        return false;
    app_retire(app);
    if (prune_is_busy(app) || mappings_are_busy(app))
        return true;
    forget_target(app);
    return false;
}

/* Returns whether the mapping is no longer pending. */
static bool try_to_install(Daemon *daemon, MappingApp *mapping) {
    const App *parent = daemon_app(daemon, mapping->config.parent);
    if (!parent || !parent->config) {
        mapping_app_free(mapping);
        return true;
    }
    const char *name = mapping->config.cluster;
    if (remote_cluster_open(daemon, name) == REMOTE_PENDING ||
        is_leaving_another_cluster(daemon, mapping))
        return false;
    Cluster *cluster = daemon_cluster(daemon, name);
    mapping_app_install(mapping, parent, cluster ? cluster : parent->cluster);
    return true;
}

static bool is_stranded(const App *app) {
    return app->record.is_mapping && app->retired && !app->cluster && app->claims.count > 0;
}

static void tend_retired(App *app) {
    Daemon *daemon = app->daemon;
    RemoteState remote =
        is_stranded(app) ? remote_cluster_open(daemon, app->record.cluster) : REMOTE_NONE;
    if (remote == REMOTE_PENDING)
        return;
    if (remote == REMOTE_OPEN) {
        app_move_to(app, daemon_cluster(daemon, app->record.cluster));
        prune_reconsider(app);
    }
    bool is_unreachable = !app->cluster || app->cluster->error ||
                          (app->prune_error && app->prune_error->kind != ERROR_INVALID);
    if (!is_unreachable || app->claims.count == 0 || app_is_suspended(app) ||
        !(app->record.forces_removal || app->record.keeps_target))
        return;
    log_warning(app->record.name, "its target cannot be reached, and is left as it is");
    forget_target(app);
}

void mappings_review(Daemon *daemon) {
    VECTOR_EACH (App, app, &daemon->apps)
        if (app->record.is_mapping && app->retired)
            tend_retired(app);
    Vector waiting = {};
    VECTOR_EACH (MappingApp, mapping, &pending)
        if (!try_to_install(daemon, mapping))
            vector_push(nullptr, &waiting, mapping);
    vector_clear(&pending);
    pending = waiting;
    if (pending.count == 0)
        remote_clusters_drop_unused(daemon);
}

bool mappings_are_busy(const App *app) {
    const MappingApp *running = mapping_app_of(app);
    if (running)
        return timer_is_running(&running->echo);
    if (is_stranded(app))
        return remote_cluster_open(app->daemon, app->record.cluster) != REMOTE_NONE;
    VECTOR_EACH (const MappingApp, mapping, &pending)
        if (text_equal(mapping->config.parent, app->record.name))
            return true;
    return false;
}

const App *mapping_parent(const App *app) {
    const App *parent =
        app->record.is_mapping ? daemon_app(app->daemon, app->record.parent) : nullptr;
    return parent && parent->config ? parent : nullptr;
}

bool mapping_has_news(const App *app) {
    return mapping_app_of(app) && mapping_app_of(app)->has_news;
}

void mappings_report_target(App *app) {
    if (mapping_app_of(app))
        mapping_app_report_target(mapping_app_of(app));
}

void mappings_note_write(App *app) {
    MappingApp *mapping = mapping_app_of(app);
    if (mapping)
        mapping_app_note_write(mapping);
}

static bool uses(const MappingApp *mapping, const Cluster *cluster) {
    return mapping && (mapping->source_cluster == cluster || mapping->target_cluster == cluster);
}

void mappings_leave_cluster(Cluster *cluster) {
    VECTOR_EACH (Diff, diff, &cluster->daemon->diffs)
        diff_end_previews(diff);
    for (size_t i = pending.count; i-- > 0;) {
        MappingApp *mapping = pending.items[i];
        if (uses(mapping, cluster) || !daemon_app(cluster->daemon, mapping->config.parent))
            drop_pending(mapping);
    }
    if (pending.count == 0)
        vector_clear(&pending);
    VECTOR_EACH (App, app, &cluster->daemon->apps)
        if (uses(mapping_app_of(app), cluster))
            app_undefine(app);
    remote_clusters_leave(cluster);
}
