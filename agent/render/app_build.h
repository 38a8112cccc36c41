/* app_build.h: an app's objects, from the files of its source.
 * The order is Flux's: the app's edits, kustomize with decryption and charts, variables, and
 * common metadata. */
#pragma once

#include "agent/render/helm.h"
#include "agent/render/keyholder.h"
#include "agent/worker/bases.h"
#include "agent/worker/render.h"

/* Set the members down to `keyholder`. */
typedef struct {
    Arena *arena;
    const RenderRequest *request;
    Results *results;
    Keyholder keyholder; /* Started, if the app decrypts. */

    /* After a failure, the `missing` of these two says what to fetch before another try. */
    Bases bases;
    Helm helm;

    Vector objects;   /* Node */
    Vector documents; /* Node: what `expand` runs in place of applying it. */
    Vector warnings;
    bool skipped_flux;
    Source *source;
} AppBuild;

[[nodiscard]] Error *app_build(AppBuild *build, Source *source);
void app_build_clear(AppBuild *build);
#define AUTO_APP_BUILD CLEANUP(app_build_clear)
