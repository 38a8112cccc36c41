/* renderer.h: the Renderer of an app that reads the cluster, or that expands.
 * It waits for the objects that the app names, syncs the app again when they change, and keeps
 * the documents of its last render. */
#pragma once

#include "agent/daemon/app.h"

/* Gives the definition this renderer, if its app needs it. A `refusal` fails every render. */
void renderer_choose(Daemon *daemon, AppDefinition *definition, const char *refusal);

/* What a render gave besides objects. */
typedef struct {
    Arena arena;
    const char *app;
    Vector documents; /* Node */
    bool skipped_flux;
    uint64_t digest;
} Offspring;

/* Hands over that of the app's newest pass, once; else returns nullptr. */
Offspring *renderer_take_offspring(App *app);
/* Whether that has documents, which may define apps that do not exist yet. */
bool renderer_has_documents(const App *app);
/* For an app whose newest commit gave no documents to use: renders the revision in force, once,
 * and has the documents of that take effect. */
void renderer_recall(App *app);
bool renderer_is_recalling(const App *app);
/* Frees *offspring, which may be nullptr, and sets it to nullptr. */
void offspring_free(Offspring **offspring);
