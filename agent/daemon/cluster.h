/* cluster.h: one cluster in the daemon: its client, what it serves, and who claims what in it. */
#pragma once

#include "agent/daemon/daemon.h"
#include "agent/daemon/drift/watches.h"
#include "agent/daemon/survey.h"
#include "agent/kube/follow.h"
#include "store/objects.h"

struct Cluster {
    Daemon *daemon;
    char *name;
    KubeClient *client;
    KubeDiscovery *discovery;
    Follower *follower;
    Error *error; /* Why it cannot be used just now, or nullptr. */
    Map claims;   /* Object key to the first Claim on that object. */

    Arena crd_arena;
    Map crd_marks;      /* Of each watched CRD, by name, as last seen. */
    Vector named_kinds; /* KubeKinds whose names the ledger is known to have. */
    KubeRefresh *refresh;
    Timer retry_timer;
    unsigned failures;
    uint64_t failed_at;
    bool is_being_tried;
    Watches *watches;
    bool watches_outdated;
    bool warned_of_watch;
    Survey *survey;
    Vector surveyed_apps;  /* Those for which the survey in hand looks. */
    bool survey_is_narrow; /* It also looks in the namespaces of those apps. */
    bool is_restricted;    /* Some kinds may be listed only namespace by namespace. */
};

/* Adds a cluster to the daemon, or gives the one of that name another kubeconfig. */
Cluster *cluster_put(Daemon *daemon, const char *name, const KubeconfigSource *source);
/* Its apps must have left it. */
void cluster_free(Cluster *cluster);

/* Whether discovery has been read. If not, it is now being read. */
bool cluster_is_ready(Cluster *cluster);
/* Reads discovery again now. */
void cluster_refresh(Cluster *cluster);
/* Gives a failed cluster another try now. Until that ends, it does not count as down. */
void cluster_try_again(Cluster *cluster);
bool cluster_is_down(const Cluster *cluster);
/* Its part in a review. */
void cluster_advance(Cluster *cluster);
/* Takes over `error`, which says why the cluster cannot be used, or is nullptr once it can. */
void cluster_set_error(Cluster *cluster, Error *error);
/* The kind in that version, else in the one that the server prefers, else nullptr. */
const KubeKind *cluster_kind(const Cluster *cluster, const ObjectId *id, const char *version);
/* The wait before a request to a cluster is tried again. */
uint64_t cluster_retry_delay(unsigned failures);
