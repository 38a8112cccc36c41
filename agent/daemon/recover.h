/* recover.h: rebuilds the inventory of apps that the ledger does not know, from the cluster. */
#pragma once

#include "agent/daemon/cluster.h"

/* Starts a survey if some app of the cluster needs one. */
void recover_advance(Cluster *cluster);
void recover_stop(Cluster *cluster);
/* SourceHost.stamped; the context is the Daemon. */
bool recover_stamped_commits(void *context, const GitSource *source, Arena *arena,
                             Vector *out_commits);
