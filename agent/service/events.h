/* events.h: Kubernetes Events, for `kubectl get events`. They are sent once and forgotten, and
 * past a burst they are dropped, so that a fight over a field cannot flood the cluster. */
#pragma once

#include "agent/kube/client.h"

typedef struct {
    const char *app;
    bool is_warning;
    const char *reason; /* In CamelCase. */
    const char *message;
    /* What it is about. With no kind: the app, in the namespace of the cluster's context. */
    const char *api_version;
    const char *kind;
    const char *namespace;
    const char *name;
    const char *uid;
} ClusterEvent;

/* {} allows a full burst. */
typedef struct {
    uint64_t spent_until; /* When the budget will be whole again. */
    bool has_complained;
} EventBudget;

/* `budget` must outlive the client. */
void event_send(EventBudget *budget, KubeClient *client, const char *site,
                const ClusterEvent *event);
