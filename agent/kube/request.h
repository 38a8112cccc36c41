/* request.h: the usual requests, ready for kube_send(). Their strings live in the arena, and
 * bodies are borrowed. The caller may then set `group`, `impersonate` and the like. */
#pragma once

#include "agent/kube/client.h"
#include "agent/kube/kind.h"

#define KUBE_ACCEPT_METADATA "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

/* A nullptr or empty namespace means all of them. */
char *kube_collection_path(Arena *arena, const KubeKind *kind, const char *namespace);
/* nullptr if the name or namespace could address anything but one object; kube_send() fails such a
 * request with KUBE_INVALID. */
char *kube_object_path(Arena *arena, const KubeRef *object);

/* For metadata alone, set `accept` to KUBE_ACCEPT_METADATA. */
KubeRequest kube_get_request(Arena *arena, const KubeRef *object);

typedef struct {
    const char *manager;
    const char *subresource; /* "status", or nullptr. */
    const char *body;        /* JSON. */
    size_t body_length;      /* 0: up to the NUL. */
    bool force;              /* For an apply. */
    bool dry_run;
} KubeWrite;

/* All four validate fields strictly. */
KubeRequest kube_apply_request(Arena *arena, const KubeRef *object, const KubeWrite *write);
KubeRequest kube_json_patch_request(Arena *arena, const KubeRef *object, const KubeWrite *write);
KubeRequest kube_create_request(Arena *arena, const KubeRef *object, const KubeWrite *write);
KubeRequest kube_update_request(Arena *arena, const KubeRef *object, const KubeWrite *write);

typedef struct {
    const char *uid;              /* A precondition, or nullptr. */
    const char *resource_version; /* A precondition, or nullptr. */
    const char *propagation;      /* Default: "Background". */
    bool dry_run;
} KubeDelete;

KubeRequest kube_delete_request(Arena *arena, const KubeRef *object, const KubeDelete *options);
