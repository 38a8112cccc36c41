/* prune.h: deleting or releasing the objects that git no longer has. */
#pragma once

#include "agent/daemon/pass/targets.h"
#include "agent/plan/prune.h"

/* Marks as stale every claim that is not among the targets, once these have been applied. */
void prune_mark_stale(App *app, const Targets *targets);
/* Starts or continues the pruning that the app wants and may do. */
void prune_advance(App *app);
bool prune_is_busy(const App *app);
void prune_stop(App *app);
/* A blocker is a webhook or admission policy that git has removed, and that a refusal names. */
bool prune_has_blockers(App *app, const Targets *targets, const char *refusal);
/* Prunes the blockers ahead of the rest, so that no commit is blocked by what it repairs. */
void prune_blockers(App *app, const Targets *targets, const char *refusal);

typedef struct {
    Claim *claim;
    PruneDecision decision;
} PruneForecast;

/* Owns `error`, and borrows the Vector of PruneForecast. The handle is gone by now. */
typedef void PruneForecastCallback(void *context, Error *error, const Vector *forecasts);
/* Says what pruning would do if the app's render were `targets`, and changes nothing. */
Pruner *prune_forecast(App *app, const Targets *targets, PruneForecastCallback *callback,
                       void *context);
/* nullptr is accepted. */
void prune_forecast_cancel(Pruner *pruner);

/* Git no longer has the claim's object. `flags` say what went with it. */
void prune_withdraw(Claim *claim, unsigned flags);
/* Lets the stale objects that are not among the targets go, held or not. */
void prune_confirm_absent(App *app, const Targets *targets);
/* Has every stale claim looked at again. */
void prune_reconsider(App *app);
