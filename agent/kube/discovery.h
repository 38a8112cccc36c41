/* discovery.h: the kinds that a cluster serves. A KubeKind keeps its address until the discovery
 * is freed, across refreshes, and also after lookups have stopped finding it. */
#pragma once

#include "agent/kube/client.h"
#include "agent/kube/kind.h"

typedef struct KubeDiscovery KubeDiscovery;
typedef struct KubeRefresh KubeRefresh;

/* Knows nothing until the first refresh. */
KubeDiscovery *kube_discovery_new(KubeClient *client);
/* Cancels its refreshes. nullptr is accepted. */
void kube_discovery_free(KubeDiscovery *discovery);

/* Owns `error`. The handle is gone by now. A group that could not be read is no error. */
typedef void KubeRefreshCallback(void *context, Error *error);

/* Calls back with knowledge that is newer than this call. Callers share the requests: two, and
 * cheap ones when nothing has changed. After a failure the earlier knowledge stays. */
KubeRefresh *kube_discovery_refresh(KubeDiscovery *discovery, KubeRefreshCallback *callback,
                                    void *context);
/* The callback is not called. nullptr is accepted. */
void kube_refresh_cancel(KubeRefresh *refresh);

/* Whether a refresh has ever succeeded. */
bool kube_discovery_is_loaded(const KubeDiscovery *discovery);
/* Whether this group, or any for nullptr, could not be read in full, so that a kind which is not
 * found may still exist. The kinds last seen in such a group are still found. */
bool kube_discovery_is_partial(const KubeDiscovery *discovery, const char *group);

/* These return nullptr for a kind that is not served. */
const KubeKind *kube_discovery_find(const KubeDiscovery *discovery, const char *api_version,
                                    const char *kind);
/* In the version that the server prefers. */
const KubeKind *kube_discovery_find_preferred(const KubeDiscovery *discovery, const char *group,
                                              const char *kind);
/* Every kind that has all these verbs, once, in its preferred version, in the server's order. */
Vector kube_discovery_kinds(const KubeDiscovery *discovery, Arena *arena, unsigned verbs);
