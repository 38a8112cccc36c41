/* notifier.h: tells the configured receivers when an app comes to rest in another state, or at
 * another revision. What was last told is in the ledger, so a restart repeats nothing. */
#pragma once

#include "agent/config/config.h"
#include "store/apps.h"

typedef struct Notifier Notifier;

/* Borrows both. */
Notifier *notifier_new(Store *store, const Config *config);
/* nullptr is accepted. */
void notifier_free(Notifier *notifier);

/* May be called whether or not anything has changed. */
void notifier_observe(Notifier *notifier, const AppRecord *app);
bool notifier_is_busy(const Notifier *notifier);
