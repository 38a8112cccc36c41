/* prune.h: deleting or releasing the objects that git no longer has. */
#pragma once

#include "agent/daemon/targets.h"
#include "agent/plan/prune.h"

/* Marks as stale every claim that is not among the targets, once these have been applied. */
void prune_mark_stale(App *app, const Targets *targets);
/* Starts or continues the pruning that the app wants and may do. */
void prune_advance(App *app);
bool prune_is_busy(const App *app);
void prune_stop(App *app);
/* Deletes stale webhooks and admission policies ahead of the rest, since they may be what blocks
 * the apply. Returns false if the app has none. */
bool prune_blockers(App *app, const Targets *targets);

typedef struct {
    Claim *claim;
    PruneDecision decision;
} PruneForecast;

/* Owns `error`, and borrows the Vector of PruneForecast. The handle is gone by now. */
typedef void PruneForecastCallback(void *context, Error *error, const Vector *forecasts);
/* Says what pruning would do if the app's render were `targets`, and changes nothing. */
Pruner *prune_forecast(App *app, const Targets *targets, PruneForecastCallback *callback,
                       void *context);
/* NULL is accepted. */
void prune_forecast_cancel(Pruner *pruner);
