/* client.h: requests to one cluster. request.h builds the usual ones.
 * The client queues them fairly, adapts how many run at once, and retries 429, 401 and a cut
 * connection. When the cluster is down or frozen, all that are queued fail together.
 * A changed kubeconfig, token or certificate file is picked up as requests are made. */
#pragma once

#include "agent/kube/fault.h"
#include "agent/kube/kubeconfig.h"

typedef struct KubeClient KubeClient;
typedef struct KubeCall KubeCall;

/* kube_send() copies all of it. */
typedef struct {
    const char *method; /* Default: GET. */
    const char *path;   /* Percent-encoded, with its query. */
    const char *content_type;
    const char *accept; /* Default: application/json. */
    const char *body;
    size_t body_length;
    const char *if_none_match;  /* An ETag; 304 counts as success. */
    const char *impersonate;    /* A user, such as system:serviceaccount:NAMESPACE:NAME. */
    const void *group;          /* Any address. Groups take turns; each keeps its order. */
    bool urgent;                /* Goes before everything queued, and waits for no free slot. */
    bool sensitive;             /* The body holds secrets, which the error must not quote. */
    bool unguarded;             /* Passes kube_client_guard_writes(). Reads always do. */
    uint64_t timeout;           /* For a single try, in place of the usual retries and deadlines. */
    HttpStreamCallback *stream; /* For a watch, which needs a `timeout` and takes no slot. */
} KubeRequest;

typedef struct {
    KubeFault fault;
    Error *error;     /* nullptr exactly for KUBE_OK. TAKE() it to keep it. */
    int status;       /* 0 when there was no answer. */
    const char *body; /* Never nullptr, and followed by a NUL. */
    size_t body_length;
    const char *etag; /* nullptr if there is none. */
    bool connected;   /* The request got as far as a connection. */
} KubeReply;

/* Borrows `reply`. The handle is gone by now. It may send, cancel, and free the client. */
typedef void KubeCallback(void *context, KubeReply *reply);

/* Copies `source` and reads nothing yet: a bad kubeconfig fails requests until it is mended. */
KubeClient *kube_client_new(const KubeconfigSource *source);
/* Cancels its requests. Free its discovery, lists, watches and lease first. nullptr is accepted. */
void kube_client_free(KubeClient *client);
/* Replaces the source; a change takes effect with the next request. */
void kube_client_set_source(KubeClient *client, const KubeconfigSource *source);

/* Reads the kubeconfig if it has changed. `*out` is borrowed until the client is next used. */
[[nodiscard]] Error *kube_client_config(KubeClient *client, const Kubeconfig **out);
/* The context's namespace, else "default"; borrowed in the same way. */
const char *kube_client_namespace(KubeClient *client);

/* `may_write` is asked just before each write leaves; false fails it with KUBE_WRITES_OFF.
 * nullptr allows everything again. */
void kube_client_guard_writes(KubeClient *client, bool (*may_write)(void *context), void *context);

/* Every outcome comes through the callback, and never before this returns. */
KubeCall *kube_send(KubeClient *client, const KubeRequest *request, KubeCallback *callback,
                    void *context);
/* The callback is not called; a write that has left may still happen. nullptr is accepted. */
void kube_cancel(KubeCall *call);
/* Cancels every request that was sent with this group. */
void kube_cancel_group(KubeClient *client, const void *group);
