/* remote_cluster.h: a Cluster that follows the kubeconfig in a Secret, for mappings to write to.
 * Its name says which Secret, so the ledger's record of an app is enough to find it again. */
#pragma once

#include "agent/daemon/cluster.h"

/* "<home>:<namespace>/<name>/<key>", and then "/<namespace>/<account>" if `reader` has a service
 * account: one that is refused the Secret must not hold up the others. */
char *remote_cluster_name(Arena *arena, const Cluster *home, const ObjectReference *secret,
                          const AppConfig *reader);

typedef enum {
    REMOTE_NONE, /* That is no such name, or the Secret's cluster is not configured. */
    REMOTE_PENDING,
    REMOTE_OPEN, /* daemon_cluster() has it, with an error if the kubeconfig is unusable. */
} RemoteState;

/* Begins to read the Secret, if it is not being followed yet. A review follows the answer. */
RemoteState remote_cluster_open(Daemon *daemon, const char *name);
/* Frees those that no app is on, or is recorded as being on. */
void remote_clusters_drop_unused(Daemon *daemon);
/* Frees those whose Secret is in this cluster, and forgets the cluster if it is one of them. */
void remote_clusters_leave(Cluster *cluster);
