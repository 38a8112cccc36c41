/* steps.h: the generators and transformers of one kustomization. Settings have passed
 * shape_check(). `provenance` is for `buildMetadata`, and may be nullptr. */
#pragma once

#include "transform/kustomize/layer.h"

/* steps.c: the kustomization's own fields, in kustomize's fixed order. */

[[nodiscard]] Error *steps_generate(const Layer *layer);
[[nodiscard]] Error *steps_transform(const Layer *layer);
/* A list of replacements, each of which may be the `path` of a file of them. */
[[nodiscard]] Error *steps_replace(const Layer *layer, const Node *replacements);

/* generators.c */

typedef enum {
    BEHAVIOR_CREATE,
    BEHAVIOR_MERGE,
    BEHAVIOR_REPLACE,
} Behavior;

typedef struct {
    Node *root;
    const Node *entry; /* What asked for it. */
    Behavior behavior;
    bool needs_hash;
    bool from_chart;
    const Node *provenance;
} Generated;

/* Anything but "merge" and "replace" means create. */
Behavior behavior_from_text(const char *text);
/* Adds the object, or merges it into the one that has its identity. */
[[nodiscard]] Error *generated_absorb(const Layer *layer, const Generated *generated);
/* Makes a "ConfigMap" or a "Secret". `shared_options` may be nullptr. */
[[nodiscard]] Error *generate_data_object(const Layer *layer, const char *kind, const Node *entry,
                                          const Node *shared_options, Generated *out_generated);
/* A bare v1 object. `namespace` may be nullptr. */
Node *generate_object(Arena *arena, const char *kind, const Node *name, const Node *namespace);

/* data.c */

/* Fills a generated object from the entry's envs, literals and files. */
[[nodiscard]] Error *data_fill(const Layer *layer, const Node *entry, Node *object);

/* charts.c */

[[nodiscard]] Error *charts_inflate(const Layer *layer, const Node *chart, const Node *globals,
                                    const Node *provenance);
/* The kustomization's `helmCharts`, and their older form. */
[[nodiscard]] Error *charts_inflate_all(const Layer *layer);

/* ksops.c */

bool ksops_is_generator(const Resource *plugin);
[[nodiscard]] Error *ksops_generate(const Layer *layer, const Resource *plugin);

/* patches.c */

/* An entry of `patches`. */
[[nodiscard]] Error *patches_apply(const Layer *layer, const Node *entry);
/* A list like `patchesStrategicMerge`, of paths or patches, and one more. Either may be nullptr. */
[[nodiscard]] Error *patches_apply_strategic(const Layer *layer, const Node *entries,
                                             const Node *extra);
/* An entry of `patchesJson6902`, whose inline text is under `text_key`. */
[[nodiscard]] Error *patches_apply_json(const Layer *layer, const Node *entry,
                                        const char *text_key);

/* plugins.c: the entries of `generators`, `transformers` and `validators`. */

[[nodiscard]] Error *plugins_generate(const Layer *layer);
[[nodiscard]] Error *plugins_transform(const Layer *layer);
[[nodiscard]] Error *plugins_validate(const Layer *layer);
