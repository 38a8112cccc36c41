/* cluster_probe.h: testing access to a cluster, in a worker, for `syncctl check`. It changes
 * nothing. */
#pragma once

#include "agent/config/config.h"
#include "agent/worker/worker.h"

/* It blocks. Gives {"server", "version", "reads", "writes"}; the last two say whether the
 * credentials allow that for every kind in every namespace. */
[[nodiscard]] Error *probe_cluster(Arena *arena, const ClusterConfig *cluster, Node **out_facts);

extern const WorkerType cluster_probe_worker;
