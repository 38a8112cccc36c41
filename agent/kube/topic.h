/* topic.h: the followed objects of one kind, and the watches that cover them. For follow.c. */
#pragma once

#include "agent/kube/watch.h"
#include "agent/system/timer.h"

typedef struct Scope Scope;

typedef enum {
    BREADTH_CLUSTER,
    BREADTH_NAMESPACE,
    BREADTH_NAME,
} Breadth;

/* It must not move. */
typedef struct {
    KubeClient *client;
    char *api_version;
    char *kind_name;
    char *impersonate;
    const KubeKind *kind; /* Nothing is watched until this is set. */
    Vector subjects;
    Vector scopes;
    Breadth broadest_allowed;
    Timer planning;
} Topic;

typedef struct {
    Topic *topic;
    char *namespace;
    char *name;
    Vector listeners; /* Of Listener. */
    Scope *scope;
    bool known;
    bool listed;
    char *json; /* nullptr when the object is absent, as is `uid`. */
    char *uid;
    Error *error;
} Subject;

/* It must not move. */
typedef struct {
    Subject *subject;
    void (*on_change)(void *context);
    void *context;
    Timer news;
} Listener;

void topic_add_listener(Topic *topic, const char *namespace, const char *name, Listener *listener);
void topic_remove_listener(Listener *listener);
/* Ends its watches, and starts new ones if there is a kind. */
void topic_set_kind(Topic *topic, const KubeKind *kind);
/* Gives every subject a copy of the error. */
void topic_fail(Topic *topic, const Error *error);
/* For a topic with no subject left. */
void topic_free(Topic *topic);
