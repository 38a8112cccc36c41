/* kubeconfig.h: where a cluster is, and who we are to it. */
#pragma once

#include "agent/http/http.h"
#include "transform/base/vector.h"

/* With neither `path` nor `text`: $KUBECONFIG, else ~/.kube/config, else the pod's service
 * account. */
typedef struct {
    const char *path;    /* One file, or several joined by ":" as in $KUBECONFIG. */
    const char *context; /* Default: current-context. */
    const char *text;    /* An untrusted kubeconfig: it may name no program and no file. */
    const char *label;   /* What messages call `text`. */
} KubeconfigSource;

/* A credential plugin. */
typedef struct {
    const char *api_version;
    Vector argv;        /* Of strings, ending with nullptr. Empty when there is no plugin. */
    Vector environment; /* "NAME=value" to add, KUBERNETES_EXEC_INFO included. */
    const char *install_hint;
} KubeconfigExec;

typedef struct {
    const char *server;    /* With no final slash. */
    const char *namespace; /* The context's, else "default". */
    HttpRoute route;
    const char *authorization; /* The header's value, or nullptr. */
    Vector impersonation;      /* Whole header lines. */
    KubeconfigExec exec;
} Kubeconfig;

/* Everything in `out` lives in the arena. The path of each file that was looked for is added to
 * `out_files`: when one changes, it is time to load again. */
[[nodiscard]] Error *kubeconfig_load(Arena *arena, const KubeconfigSource *source, Kubeconfig *out,
                                     Vector *out_files);
