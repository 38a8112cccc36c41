/* follow.h: keeping up with single objects, by name, in one cluster.
 * A few objects of a kind get a watch each. Many share one for their namespace or for the whole
 * cluster, as far as RBAC allows, and only the wanted ones are kept in memory. */
#pragma once

#include "agent/kube/discovery.h"
#include "transform/tree/node.h"

typedef struct Follower Follower;
typedef struct Follow Follow;

/* Borrows both. */
Follower *follower_new(KubeClient *client, KubeDiscovery *discovery);
/* Stop its follows first. nullptr is accepted. */
void follower_free(Follower *follower);
/* Reads everything afresh, for when the client may now lead to another server. */
void follower_restart(Follower *follower);

/* Copied by follow_start(). */
typedef struct {
    const char *api_version;
    const char *kind;
    const char *namespace; /* Ignored for cluster-scoped kinds. */
    const char *name;
    const char *impersonate;
} FollowTarget;

/* `on_change` is called from the loop, when any of the answers below may have changed. */
Follow *follow_start(Follower *follower, const FollowTarget *target,
                     void (*on_change)(void *context), void *context);
/* nullptr is accepted. */
void follow_stop(Follow *follow);

/* Whether the cluster has ever said if the object exists. */
bool follow_is_known(const Follow *follow);
/* Why the object cannot be followed at present, or nullptr. It keeps trying. */
const Error *follow_error(const Follow *follow);
/* nullptr until discovery has found it. */
const KubeKind *follow_kind(const Follow *follow);
/* The object as last seen, in the arena; nullptr if it is absent or not known. */
Node *follow_object(const Follow *follow, Arena *arena);
/* Whether both follow one object, even through different clients. */
bool follow_same_object(const Follow *left, const Follow *right);
