/* fault.h: what a failed request means. The status code alone does not say. */
#pragma once

#include "transform/tree/node.h"

/* Each comment ends with the kind of the Error that goes with the fault. */
typedef enum {
    KUBE_OK,
    KUBE_BAD_CONFIG,            /* No usable kubeconfig or credentials. USAGE */
    KUBE_UNREACHABLE,           /* No answer; a write may have happened. TRANSIENT */
    KUBE_WRITES_OFF,            /* Refused here, by kube_client_guard_writes(). TRANSIENT */
    KUBE_THROTTLED,             /* Still 429 after several tries. TRANSIENT */
    KUBE_UNAUTHORIZED,          /* 401, after reloading the credentials. DENIED */
    KUBE_FORBIDDEN,             /* DENIED */
    KUBE_NOT_FOUND,             /* The object, and nothing else, is missing. NOT_FOUND */
    KUBE_KIND_NOT_SERVED,       /* TRANSIENT */
    KUBE_NAMESPACE_MISSING,     /* TRANSIENT */
    KUBE_NAMESPACE_TERMINATING, /* TRANSIENT */
    KUBE_FIELD_CONFLICT,        /* With another field manager; see details.causes. INVALID */
    KUBE_STALE,                 /* A resourceVersion, uid or JSON-patch test is stale. TRANSIENT */
    KUBE_ALREADY_EXISTS,        /* TRANSIENT */
    KUBE_EXPIRED,               /* 410: list again. TRANSIENT */
    KUBE_INVALID,               /* INVALID */
    KUBE_IMMUTABLE,             /* Every cause is a change to an immutable field. INVALID */
    KUBE_SCHEMA_MISMATCH,       /* The 500 for an unknown field or a wrong type. INVALID */
    KUBE_TOO_LARGE,             /* INVALID */
    KUBE_WEBHOOK_UNREACHABLE,   /* TRANSIENT */
    KUBE_ADMISSION_DENIED,      /* By a webhook, a policy or a quota. INVALID */
    KUBE_SERVER_FAULT,          /* TRANSIENT */
} KubeFault;

typedef struct {
    int status;
    const Node *body; /* A Status; nullptr if the answer was not JSON. */
    const char *path; /* Of the request, or nullptr. */
    bool sensitive;   /* Keep only as much of the server's message as cannot quote a value. */
} KubeRefusal;

/* The caller owns *out_error, which holds the server's message. */
KubeFault kube_fault_read(const KubeRefusal *refusal, Error **out_error);
