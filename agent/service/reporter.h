/* reporter.h: pushes the site's report to its git ref, whenever it differs from the last one. */
#pragma once

#include "agent/config/config.h"
#include "store/store.h"

typedef struct Reporter Reporter;

/* Borrows both. nullptr if no report is configured; every function here accepts that. */
Reporter *reporter_new(Store *store, const Config *config);
void reporter_free(Reporter *reporter);

/* The ledger may have changed. Changes that come close together make one push. */
void reporter_poke(Reporter *reporter);
/* Before an exit: stops waiting for further changes. */
void reporter_hurry(Reporter *reporter);
/* Whether it is pushing or about to, rather than idle or waiting to retry. */
bool reporter_is_busy(const Reporter *reporter);
