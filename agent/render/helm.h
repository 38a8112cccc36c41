/* helm.h: a kustomization's `helmCharts`, through the helm program, as kustomize would run it.
 * helm works on a copy of the chart and its values, and never on a path that git has chosen. */
#pragma once

#include "agent/render/results.h"
#include "transform/base/source.h"
#include "transform/tree/node.h"

typedef struct {
    const char *command; /* nullptr: helm. */
    const char *cache;   /* A folder that others may use too; helm's part is helm_folder(). */
    Results *results;    /* May be nullptr. */
    /* A person at a terminal: helm gets their environment, and charts are pulled at once. */
    bool for_person;
    bool load_anywhere;       /* As in BuildOptions. */
    const char *kube_version; /* These two overrule each chart's, if set. */
    Vector api_versions;
    /* After an ERROR_TRANSIENT: the entry whose chart helm_pull() must get first, or nullptr. */
    const Node *missing;
} Helm;

/* An `inflate_chart` hook for kustomize_build(), with a Helm as the context. */
[[nodiscard]] Error *helm_inflate(void *context, Arena *arena, const Node *chart,
                                  const Node *globals, Source *source, const char *folder,
                                  Buffer *out_yaml);
