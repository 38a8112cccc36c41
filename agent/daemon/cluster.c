#include "agent/daemon/cluster.h"

#include <stdlib.h>

#include "agent/daemon/drift/drift.h"
#include "agent/daemon/expand/mappings.h"
#include "agent/daemon/recover.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

uint64_t cluster_retry_delay(unsigned failures) {
    return backoff_delay(failures, 250 * MILLISECONDS, 5 * SECONDS);
}

static bool may_write(void *context) {
    const Daemon *daemon = context;
    return !daemon->standby && (!daemon->lease || kube_lease_is_held(daemon->lease));
}

Cluster *cluster_put(Daemon *daemon, const char *name, const KubeconfigSource *source) {
    Cluster *cluster = daemon_cluster(daemon, name);
    if (cluster) {
        kube_client_set_source(cluster->client, source);
        return cluster;
    }
    cluster = NEW(Cluster);
    cluster->daemon = daemon;
    cluster->name = must_strdup(name);
    cluster->client = kube_client_new(source);
    cluster->discovery = kube_discovery_new(cluster->client);
    cluster->follower = follower_new(cluster->client, cluster->discovery);
    kube_client_guard_writes(cluster->client, may_write, daemon);
    vector_push(nullptr, &daemon->clusters, cluster);
    return cluster;
}

void cluster_free(Cluster *cluster) {
    mappings_leave_cluster(cluster);
    vector_remove(&cluster->daemon->clusters, cluster);
    timer_stop(&cluster->retry_timer);
    recover_stop(cluster);
    watches_free(cluster->watches);
    follower_free(cluster->follower);
    kube_discovery_free(cluster->discovery);
    kube_client_free(cluster->client);
    map_clear(&cluster->claims);
    vector_clear(&cluster->named_kinds);
    arena_free(&cluster->crd_arena);
    error_free(cluster->error);
    free(cluster->name);
    free(cluster);
}

static void on_refreshed(void *context, Error *error) {
    Cluster *cluster = context;
    cluster->refresh = nullptr;
    cluster->is_being_tried = false;
    cluster->watches_outdated = true;
    cluster_set_error(cluster, error);
}

static void start_refresh(void *context) {
    Cluster *cluster = context;
    timer_stop(&cluster->retry_timer);
    if (!cluster->refresh)
        cluster->refresh = kube_discovery_refresh(cluster->discovery, on_refreshed, cluster);
}

void cluster_refresh(Cluster *cluster) {
    start_refresh(cluster);
}

void cluster_try_again(Cluster *cluster) {
    if (!cluster->error)
        return;
    cluster->is_being_tried = true;
    start_refresh(cluster);
}

void cluster_set_error(Cluster *cluster, Error *error) {
    if (error && !cluster->error)
        log_warning(nullptr, "cluster %s: %s", cluster->name, error->message);
    if (!error && cluster->error)
        log_info(nullptr, "cluster %s answers again", cluster->name);
    /* The first message stands while the fault lasts, so that retries write nothing to disk. */
    if (error && cluster->error && error->kind == cluster->error->kind) {
        error_free(error);
    } else {
        error_free(cluster->error);
        cluster->error = error_wrap(error, "cluster %s", cluster->name);
    }
    uint64_t now = monotonic_now();
    if (cluster->error && !cluster->refresh && !timer_is_running(&cluster->retry_timer)) {
        /* Discovery can answer while other requests fail, so only a quiet spell resets this. */
        if (now - cluster->failed_at > MINUTES)
            cluster->failures = 0;
        cluster->failed_at = now;
        timer_start(&cluster->retry_timer, cluster_retry_delay(cluster->failures++), start_refresh,
                    cluster);
    }
    daemon_review(cluster->daemon);
}

bool cluster_is_ready(Cluster *cluster) {
    if (kube_discovery_is_loaded(cluster->discovery))
        return true;
    if (!cluster->error)
        start_refresh(cluster);
    return false;
}

bool cluster_is_down(const Cluster *cluster) {
    return cluster->error && !cluster->is_being_tried;
}

const KubeKind *cluster_kind(const Cluster *cluster, const ObjectId *id, const char *version) {
    AUTO_FREE char *api_version = must_format("%s%s%s", id->group, *id->group ? "/" : "", version);
    const KubeKind *kind = kube_discovery_find(cluster->discovery, api_version, id->kind);
    return kind ? kind : kube_discovery_find_preferred(cluster->discovery, id->group, id->kind);
}

void cluster_advance(Cluster *cluster) {
    if (!kube_discovery_is_loaded(cluster->discovery) || cluster->error)
        return;
    recover_advance(cluster);
    if (cluster->watches_outdated) {
        cluster->watches_outdated = false;
        drift_update_watches(cluster);
    }
}
