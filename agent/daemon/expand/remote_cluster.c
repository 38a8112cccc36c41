#include "agent/daemon/expand/remote_cluster.h"

#include <stdlib.h>
#include <string.h>

#include "agent/daemon/app.h"
#include "agent/kube/remote.h"
#include "transform/base/text.h"

typedef struct {
    Cluster *home;
    char *name;
    KubeRemote *secret;
    Cluster *cluster; /* nullptr until the Secret has been read. */
} RemoteCluster;

static Vector remotes;

char *remote_cluster_name(Arena *arena, const Cluster *home, const ObjectReference *secret,
                          const AppConfig *reader) {
    char *name = arena_format(arena, "%s:%s/%s/%s", home->name, secret->namespace, secret->name,
                              secret->key);
    if (!reader->service_account)
        return name;
    return arena_format(arena, "%s/%s/%s", name, reader->namespace, reader->service_account);
}

static void on_secret_changed(void *context) {
    RemoteCluster *remote = context;
    KubeconfigSource source = {.text = kube_remote_kubeconfig(remote->secret),
                               .label = remote->name};
    Cluster *cluster = cluster_put(remote->home->daemon, remote->name, &source);
    remote->cluster = cluster;
    /* It may lead to another server now. */
    watches_free(TAKE(cluster->watches));
    error_clear(&cluster->error);
    const Error *error = kube_remote_error(remote->secret);
    if (error)
        cluster_set_error(cluster, error_as(error_copy(error), ERROR_USAGE));
    else
        cluster_refresh(cluster);
    daemon_review(cluster->daemon);
}

RemoteState remote_cluster_open(Daemon *daemon, const char *name) {
    VECTOR_EACH (const RemoteCluster, remote, &remotes)
        if (text_equal(remote->name, name))
            return remote->cluster ? REMOTE_OPEN : REMOTE_PENDING;
    AUTO_FREE char *home_name = must_strdup(name);
    char *rest = strrchr(home_name, ':');
    if (!rest)
        return REMOTE_NONE;
    *rest++ = '\0';
    KubeRemoteSecret secret = {};
    secret.namespace = strsep(&rest, "/");
    secret.name = strsep(&rest, "/");
    secret.key = strsep(&rest, "/");
    AppConfig reader = {.namespace = strsep(&rest, "/")};
    reader.service_account = rest;
    AUTO_FREE char *user = app_impersonation(&reader);
    secret.impersonate = user;
    Cluster *home = daemon_cluster(daemon, home_name);
    if (!home || !secret.key)
        return REMOTE_NONE;
    RemoteCluster *remote = NEW(RemoteCluster);
    *remote = (RemoteCluster){home, .name = must_strdup(name)};
    remote->secret = kube_remote_open(home->follower, &secret, on_secret_changed, remote);
    vector_push(nullptr, &remotes, remote);
    return REMOTE_PENDING;
}

static void close_remote(RemoteCluster *remote) {
    vector_remove(&remotes, remote);
    if (remotes.count == 0)
        vector_clear(&remotes);
    kube_remote_close(remote->secret);
    if (remote->cluster)
        cluster_free(remote->cluster);
    free(remote->name);
    free(remote);
}

static bool is_used(const Daemon *daemon, const RemoteCluster *remote) {
    VECTOR_EACH (const App, app, &daemon->apps)
        if (text_equal(app->record.cluster, remote->name))
            return true;
    return false;
}

void remote_clusters_drop_unused(Daemon *daemon) {
    for (size_t i = remotes.count; i-- > 0;)
        if (!is_used(daemon, remotes.items[i]))
            close_remote(remotes.items[i]);
}

void remote_clusters_leave(Cluster *cluster) {
    for (size_t i = remotes.count; i-- > 0;) {
        RemoteCluster *remote = remotes.items[i];
        if (remote->home != cluster && remote->cluster != cluster)
            continue;
        if (remote->cluster == cluster)
            remote->cluster = nullptr;
        VECTOR_EACH (App, app, &cluster->daemon->apps)
            if (remote->cluster && app->cluster == remote->cluster)
                app_move_to(app, nullptr);
        close_remote(remote);
    }
}
