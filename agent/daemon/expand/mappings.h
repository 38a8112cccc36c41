/* mappings.h: running the ResourceSync documents of apps with `expand`, each as a child app. */
#pragma once

#include "agent/daemon/app.h"

/* Makes the parent's mappings those of `documents` (Node, borrowed for the call), and retires the
 * others. One whose document and parent are as before is not disturbed. */
void mappings_update(App *parent, const Vector *documents);
/* Their part in a review, before the apps advance. */
void mappings_review(Daemon *daemon);
/* Whether a mapping of this app, or the app as a mapping, has more to do right away. */
bool mappings_are_busy(const App *app);
/* The app that defines or defined this mapping, if it is still configured; else nullptr. */
const App *mapping_parent(const App *app);
/* Whether it is a mapping whose source has changed, which need not wait for git. */
bool mapping_has_news(const App *app);
/* Has the mapping's claims compared with its target, now or as soon as that has been read. */
void mappings_report_target(App *app);
/* The app has just changed an object. */
void mappings_note_write(App *app);
/* The cluster is about to be freed: stops the mappings that use it. */
void mappings_leave_cluster(Cluster *cluster);
