/* fallout.h: what else the cluster would delete along with the objects about to be pruned. */
#pragma once

#include "agent/kube/discovery.h"
#include "agent/kube/watch.h"

typedef struct Fallout Fallout;

typedef struct {
    KubeRef object;
    const char *uid;
    /* Set by the search, as text in the arena; nullptr if there is nothing to say. */
    /* The Namespace, CRD, PersistentVolume or PersistentVolumeClaim that it owns, directly or
     * through other owners ("PersistentVolumeClaim/shop/data"), or why that cannot be known. */
    const char *owns;
    /* For a Namespace or CRD: the first reason that `protects` gave for an object in it, after
     * that object's label; or why its contents cannot be known. */
    const char *shelters;
} FalloutSubject;

/* Returns why a contained object (metadata only) must not go with its container, or nullptr. */
typedef const char *FalloutProtection(void *context, const KubeKind *kind, const Node *object);
/* Owns `error`, which means that the cluster could not be asked. The handle is gone by now. */
typedef void FalloutCallback(void *context, Error *error);

/* Borrows the arena and `subjects` (of FalloutSubject; there may be thousands) until it ends.
 * The number of requests does not grow with the number of plain subjects. */
Fallout *fallout_search(KubeClient *client, const KubeDiscovery *discovery, const char *impersonate,
                        Arena *arena, const Vector *subjects, FalloutProtection *protects,
                        FalloutCallback *callback, void *context);
/* nullptr is accepted. */
void fallout_cancel(Fallout *fallout);
