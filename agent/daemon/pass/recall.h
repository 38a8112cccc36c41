/* recall.h: renders an app at earlier commits, for what only those can tell: the secrets of the
 * revision in force, whether a recovered object was the app's, and what a commit with a
 * Syncd-Prune trailer lacked. */
#pragma once

#include "agent/daemon/app.h"

void recall_secrets(App *app);
/* For the recovered claims that the newest render lacks. */
void recall_recovered(App *app);
void recall_trailer(App *app, const char *commit);

void recall_advance(App *app);
bool recall_is_busy(const App *app);
void recall_stop(App *app);
