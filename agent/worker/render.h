/* render.h: turning a commit into an app's objects, in a confined worker. */
#pragma once

#include "agent/config/app.h"
#include "agent/git/mirror.h"
#include "agent/worker/worker.h"

/* What a render read and decrypted, which spares the next one that work. It holds secrets, so it
 * stays in memory. It is small, and apart from the Rendering so that it can outlive it. */
typedef struct RenderMemo RenderMemo;
/* Frees *memo, which may be nullptr, and sets it to nullptr. */
void render_memo_free(RenderMemo **memo);

/* Nothing here needs to outlive the call that takes it. */
typedef struct {
    const AppConfig *app;
    const SourceConfig *source;
    const char *mirror; /* The source's mirror, */
    const char *commit;
    const char *folder; /* or a folder that stands for the source's root. */
    const char
        *previous_commit; /* The last one synced, or nullptr; bounds the search for trailers. */
    const char *cache;    /* A folder for remote bases and charts, made when needed. */
    const Node *site_variables; /* Config.variables */
    /* What the app reads from the cluster; nullptr if it reads nothing. */
    const Node *variables; /* A map from `substituteFrom`, with NODE_SECRET on secret values. */
    const char *age_keys;  /* From `decryption.secretRef`. */
    /* From an earlier render of this app, or nullptr. It notices changes to all of the above. */
    const RenderMemo *memo;
    bool need_objects; /* Never answer `unchanged`: the caller no longer has the objects. */
} RenderRequest;

typedef struct {
    Arena arena; /* Holds everything here but the memo. */
    const char *subject;
    /* Every PruneTrailer after previous_commit, whichever app it names, newest first. */
    Vector prune_trailers;
    /* The result is that of the memo's render, and the fields below are empty. Keep that memo. */
    bool unchanged;

    Vector manifests; /* Manifest, in the render's order. */
    Vector warnings;  /* Strings, each with its file and line. */
    /* With `expand`: the Flux and sinker documents, as Nodes with origins and secret marks. */
    Vector documents;
    bool skipped_flux; /* Flux's own controllers were in the render, and are left out. */
    RenderMemo *memo;  /* Freed with the Rendering, unless the caller takes it. */
} Rendering;

/* Frees *rendering, which may be nullptr, and sets it to nullptr. */
void rendering_free(Rendering **rendering);
#define AUTO_RENDERING CLEANUP(rendering_free)

typedef struct RenderJob RenderJob;
/* Owns `error` or `rendering`; the other is nullptr. The handle is gone by now.
 * ERROR_INVALID: the commit is at fault, as when the path is missing. ERROR_CORRUPT: the mirror is
 * damaged. Any other kind may pass. Messages hold no secrets. */
typedef void RenderCallback(void *context, Error *error, Rendering *rendering);

/* Requests with memos that are started in one turn of the loop share one worker, which finds the
 * apps that the commit leaves unchanged. */
RenderJob *render_start(const RenderRequest *request, RenderCallback *callback, void *context);
/* The callback is not called. nullptr is accepted. */
void render_cancel(RenderJob *job);

/* The blocking form, for a program with no event loop. */
[[nodiscard]] Error *render_call(const RenderRequest *request, Rendering **out_rendering);
