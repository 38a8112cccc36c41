/* remote.h: a cluster that is reached with the kubeconfig in a Secret of another.
 * The kubeconfig is untrusted, and its rotation is followed. All who open one Secret share one
 * client, and so its connections. */
#pragma once

#include "agent/kube/follow.h"

typedef struct KubeRemote KubeRemote;

/* Copied by kube_remote_open(). */
typedef struct {
    const char *namespace;
    const char *name;
    const char *key; /* Default: "value", else "value.yaml". */
    /* The namespace that asks. If it is another, the Secret must allow it by annotation.
     * nullptr is always allowed. */
    const char *asker;
    const char *impersonate; /* For reading the Secret. */
} KubeRemoteSecret;

/* All three are borrowed. Their requests fail while there is no usable kubeconfig. */
typedef struct {
    KubeClient *client;
    KubeDiscovery *discovery;
    Follower *follower;
} KubeAccess;

/* `on_change` is called from the loop, when the Secret has been read or has changed. */
KubeRemote *kube_remote_open(Follower *home, const KubeRemoteSecret *secret,
                             void (*on_change)(void *context), void *context);
/* Stop all that uses its access first. nullptr is accepted. */
void kube_remote_close(KubeRemote *remote);

/* The same from opening to closing. */
const KubeAccess *kube_remote_access(const KubeRemote *remote);
/* The text, or "" while there is none; borrowed until the loop's next turn. */
const char *kube_remote_kubeconfig(const KubeRemote *remote);
/* Whether this asker may use the access now. */
bool kube_remote_is_ready(const KubeRemote *remote);
/* Why not; nullptr also while the Secret is first being read. */
const Error *kube_remote_error(const KubeRemote *remote);
