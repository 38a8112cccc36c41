/* kubeconfig_entry.h: the cluster and the user of a kubeconfig, read into a Kubeconfig. */
#pragma once

#include "agent/kube/kubeconfig.h"
#include "transform/tree/node.h"

typedef struct {
    Arena *arena;
    Vector *files; /* Gets the path of each file that is looked for. */
    bool trusted;
    Kubeconfig *config;
} KubeconfigReader;

/* The file's text, in the arena. */
[[nodiscard]] Error *kubeconfig_read_file(const KubeconfigReader *reader, const char *path,
                                          const char **out_text, size_t *out_length);

/* Relative paths start from the file in each node's origin. */
[[nodiscard]] Error *kubeconfig_read_cluster(const KubeconfigReader *reader, const Node *cluster);
/* Call it second: a plugin may be told about the cluster. */
[[nodiscard]] Error *kubeconfig_read_user(const KubeconfigReader *reader, const Node *user,
                                          const Node *cluster);
