/* annex.h: the sources and clusters that a family's documents add to the daemon, with the
 * credentials that Secrets hold for them. */
#pragma once

#include "agent/config/family.h"
#include "agent/daemon/daemon.h"
#include "agent/daemon/expand/lookout.h"

/* {daemon} is an empty annex. */
typedef struct {
    Daemon *daemon;
    Vector sources;
} Annex;

/* Each adds or updates what the member needs. While lookout_is_reading(), the Secrets may not be
 * known yet: the result is then nullptr, and there is no Error. */
[[nodiscard]] Error *annex_source(Annex *annex, Lookout *lookout, const FluxSource *flux,
                                  GitSource **out_source);
[[nodiscard]] Error *annex_cluster(Annex *annex, Lookout *lookout, const AppConfig *app,
                                   Cluster **out_cluster);
/* Takes out of the daemon the sources that no app is on. */
void annex_drop_unused(Annex *annex);
/* Its sources must have no apps left. */
void annex_clear(Annex *annex);
