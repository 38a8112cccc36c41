/* kind.h: how the API names a kind of object, and one object. */
#pragma once

#include "transform/base/common.h"

enum {
    KUBE_VERB_GET = 1 << 0,
    KUBE_VERB_LIST = 1 << 1,
    KUBE_VERB_WATCH = 1 << 2,
    KUBE_VERB_CREATE = 1 << 3,
    KUBE_VERB_PATCH = 1 << 4,
    KUBE_VERB_DELETE = 1 << 5,
};

/* Discovery fills in everything. To build paths, `api_version`, `plural` and `namespaced` do. */
typedef struct {
    const char *api_version; /* "apps/v1", "v1" */
    const char *group;       /* "apps", "" */
    const char *kind;        /* "Deployment" */
    const char *plural;
    const char *singular;
    const char *short_names; /* Joined by commas; "" for none. */
    uint8_t verbs;
    bool namespaced;
    bool has_status; /* As a subresource. */
} KubeKind;

typedef struct {
    const KubeKind *kind;
    const char *namespace; /* Ignored for cluster-scoped kinds. */
    const char *name;
} KubeRef;
