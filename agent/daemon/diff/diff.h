/* diff.h: what a sync would change, as the DIFF document of protocol.h. It writes nothing. */
#pragma once

#include "agent/daemon/daemon.h"

typedef struct Diff Diff;

/* Copied. Each may be nullptr. */
typedef struct {
    const char *app; /* A full name; its descendants come with it. */
    const char *revision;
    const char *local;
} DiffOrder;

/* Owns `error`, and borrows `document`. The handle is gone by now. */
typedef void DiffCallback(void *context, Error *error, Node *document);

Diff *diff_start(Daemon *daemon, const DiffOrder *order, DiffCallback *callback, void *context);
/* nullptr is accepted. */
void diff_cancel(Diff *diff);

/* For the daemon: its part in a review, and the news that an app's definition is going away. */
void diff_advance(Diff *diff);
void diff_forget_app(Diff *diff, const App *app);
/* A cluster or a definition is going away, which a preview may be reading. */
void diff_end_previews(Diff *diff);
