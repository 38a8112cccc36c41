/* needs.h: reads from a refusal which other object of the same revision would lift it. Pure. */
#pragma once

#include "agent/daemon/pass/targets.h"
#include "agent/kube/fault.h"

/* Whether applying `provider` may make the server accept `target`, which it refused so. */
bool refusal_needs(const Target *target, KubeFault fault, const char *message,
                   const Target *provider);
/* Whether running the object could add kinds to the cluster, as an operator does. */
bool target_may_add_kinds(const Target *target);
