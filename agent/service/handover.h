/* handover.h: what a leader leaves for the next one, beyond what the cluster's objects say.
 *
 * {"leader", "sources": {NAME: commit}, "apps": {NAME: {"parent"?, "source", "cluster",
 *   "suspended", "pinnedRevision"?, "pinnedOver"?, "pinReason"?, "holds": [...]}}}
 * Only apps that are suspended, pinned or have holds are listed. */
#pragma once

#include "agent/daemon/daemon.h"

Node *handover_describe(Arena *arena, const Daemon *daemon, const char *leader);
/* Replaces every app's suspension, pin and holds. The daemon is still a standby. */
void handover_adopt(Daemon *daemon, const Node *handover);
