/* overlay.h: an app's own edits. As in Flux, they go into its top kustomization, and are not a
 * layer above it. Each keeps its origin in the app's definition. */
#pragma once

#include "transform/base/source.h"
#include "transform/tree/node.h"

typedef struct {
    const Node *definition; /* targetNamespace, patches, images and so on, already checked. */
    Source *source;
    const char *path; /* The kustomization's folder. */
} Overlay;

[[nodiscard]] Error *overlay_apply(Arena *arena, const Overlay *overlay, Node *kustomization);
/* Drops the JSON files from a generated kustomization, since Flux does not list them. */
[[nodiscard]] Error *overlay_skip_json(const Overlay *overlay, Node *kustomization);
