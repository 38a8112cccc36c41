/* watches.h: the metadata watches of one cluster, as few as cover the objects that are wanted. */
#pragma once

#include "agent/kube/watch.h"

typedef struct Watches Watches;

/* `namespace` is nullptr when the news is about all namespaces. Nodes are borrowed. Callbacks do
 * not call back into the Watches. */
typedef struct {
    void (*list_begun)(void *context, const KubeKind *kind, const char *namespace);
    void (*object)(void *context, const KubeKind *kind, KubeEvent event, Node *object);
    /* A wanted object that has not been listed since `list_begun` is gone or has lost its label. */
    void (*list_complete)(void *context, const KubeKind *kind, const char *namespace);
    /* KUBE_FORBIDDEN comes only when the namespace alone was refused too. */
    void (*failed)(void *context, const KubeKind *kind, const char *namespace, KubeFault fault,
                   const Error *error);
    /* A CRD named to watches_want_crd() was listed or has changed. */
    void (*crd)(void *context, Node *crd);
} WatchesHandlers;

/* Without `follow`, each watch ends after its first list or failure. `handlers` is borrowed. */
Watches *watches_new(KubeClient *client, bool follow, const WatchesHandlers *handlers,
                     void *context);
/* nullptr is accepted. */
void watches_free(Watches *watches);

typedef struct {
    const KubeKind *kind;
    const char *namespace;   /* Of an object; "" if it has none. */
    bool labelled;           /* It has syncd/managed=true. An observed object may not. */
    const char *impersonate; /* Whom to try as, if the agent itself may not list there. */
} WatchNeed;

/* Name every need between a begin and an end, as often as it occurs (10,000 times is usual).
 * Watches that are still needed go on undisturbed, and the others stop. A kind is watched across
 * the cluster with the label selector; where that is forbidden, in each namespace that needs it.
 * If some object of a kind is not labelled, that kind's watches have no selector. */
void watches_begin(Watches *watches);
void watches_want(Watches *watches, const WatchNeed *need);
void watches_want_crd(Watches *watches, const KubeKind *crd_kind, const char *name);
void watches_end(Watches *watches);

/* Whether a list of this need is yet to complete or fail, so that its objects will be reported. */
bool watches_will_list(const Watches *watches, const WatchNeed *need);
