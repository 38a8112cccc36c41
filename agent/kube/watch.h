/* watch.h: listing objects, and following their changes.
 * Nodes are borrowed for the call. Callbacks may cancel any list or watch, their own included. */
#pragma once

#include "agent/kube/client.h"
#include "agent/kube/kind.h"
#include "transform/tree/node.h"

/* Copied by the calls that take it, but for `kind`, which is borrowed. */
typedef struct {
    const KubeKind *kind;
    const char *namespace;      /* nullptr: all. */
    const char *label_selector; /* nullptr: all. */
    const char *name;           /* nullptr: all. */
    const char *impersonate;
    bool full_objects; /* With apiVersion and kind; otherwise only `metadata` is of use. */
} KubeQuery;

typedef enum {
    KUBE_LISTED,
    KUBE_ADDED,
    KUBE_MODIFIED,
    KUBE_DELETED, /* Or it no longer matches the selector. */
} KubeEvent;

typedef void KubeObjectCallback(void *context, KubeEvent event, Node *object);

typedef struct KubeList KubeList;

/* Borrows its arguments. With a fault, only some objects were seen, and `version` is nullptr.
 * The handle is gone by now. */
typedef void KubeListCallback(void *context, KubeFault fault, const Error *error,
                              const char *version);

/* Reads page by page. */
KubeList *kube_list(KubeClient *client, const KubeQuery *query, KubeObjectCallback *on_object,
                    KubeListCallback *on_end, void *context);
/* nullptr is accepted. */
void kube_list_cancel(KubeList *list);

typedef struct KubeWatch KubeWatch;

/* Any but `object` may be nullptr. */
typedef struct {
    /* A list begins: at first, and whenever events may have been missed. */
    void (*list_begun)(void *context);
    KubeObjectCallback *object;
    /* Whatever has not been listed since `list_begun` is gone. */
    void (*list_complete)(void *context);
    /* Borrows `error`. The watch keeps trying, at most 5 s apart, and begins with a list; for
     * KUBE_FORBIDDEN and KUBE_KIND_NOT_SERVED the caller may prefer to stop it. */
    void (*failed)(void *context, KubeFault fault, const Error *error);
} KubeWatchHandlers;

/* Lists, then watches until it is stopped. `handlers` is borrowed. */
KubeWatch *kube_watch_start(KubeClient *client, const KubeQuery *query,
                            const KubeWatchHandlers *handlers, void *context);
/* nullptr is accepted. */
void kube_watch_stop(KubeWatch *watch);
