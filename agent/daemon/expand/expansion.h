/* expansion.h: running the Flux documents of apps with `expand` as apps of the daemon.
 * config/family.h says what there should be; this makes it so, and keeps it so. */
#pragma once

#include "agent/config/family.h"
#include "agent/daemon/app.h"
#include "agent/daemon/expand/lookout.h"

/* Call it once the configured apps have their new definitions, and before the old ones are freed.
 */
void expansions_configure(Daemon *daemon);
/* The first step of a review: adds, redefines and retires children. */
void expansions_review(Daemon *daemon);
/* Whether apps are about to come, or to change because of what has been read from a cluster. */
bool expansions_are_busy(const Daemon *daemon);
/* Call it after the apps are freed, and before the clusters and sources are. */
void expansions_free(Daemon *daemon);

/* The documents of the app's newest render take effect. */
void expansion_take_documents(App *app);
/* The configured app that the named one is, or descends from, if it expands; else nullptr. */
App *expansion_root(const Daemon *daemon, const char *name);
/* The family as it would be with `renders`, a map from apps' names to other documents. */
Family expansion_foresee(Arena *arena, const App *root, const Map *renders);
/* A lookout for the objects that the app's settings name. For a child they are in the root's
 * cluster, and are read with the root's rights. */
Lookout *expansion_lookout(const App *app, LookoutCallback *callback, void *context);
