/* lease.h: electing one leader among agents, on a coordination.k8s.io Lease.
 * Expiry is timed on this host's monotonic clock, so the hosts' clocks need not agree. */
#pragma once

#include "agent/kube/client.h"

typedef struct KubeLease KubeLease;

/* Copied by kube_lease_start(). */
typedef struct {
    const char *namespace;
    const char *name;
    const char *identity; /* Different for each agent. */
    /* How long others wait for a silent leader; whole seconds, by default 15. The leader stands
     * down after two thirds of it. Everyone makes a request each 2/15 of it. */
    uint64_t duration;
    /* `state` is what the last leader saved, or ""; it is borrowed. */
    void (*gained)(void *context, const char *state);
    void (*lost)(void *context, const char *reason);
    void *context;
} KubeLeaseOptions;

KubeLease *kube_lease_start(KubeClient *client, const KubeLeaseOptions *options);
/* Stops without a word to the cluster. Not for use in `gained` or `lost`. nullptr is accepted. */
void kube_lease_free(KubeLease *lease);

/* Reads the clock, so it is right even just after the process was paused: ask it from
 * kube_client_guard_writes(). */
bool kube_lease_is_held(const KubeLease *lease);
/* The leader last seen, or "". */
const char *kube_lease_holder(const KubeLease *lease);
/* Why the last request failed, or nullptr. */
const Error *kube_lease_error(const KubeLease *lease);

/* Saves a small text for the next leader, at once. Only the leader may. */
void kube_lease_set_state(KubeLease *lease, const char *state);

/* Gives the Lease up, so that a standby need not wait, and stops taking part. `done` is called
 * within two seconds, whatever happens, and may free the lease; `lost` is not called. */
void kube_lease_release(KubeLease *lease, void (*done)(void *context), void *context);
