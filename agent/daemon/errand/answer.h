/* answer.h: reads the object in a successful reply. */
#pragma once

#include "agent/kube/client.h"

/* Returns nullptr unless the reply succeeded and holds the named object. A success that holds
 * anything else, as from a captive portal, is turned into a failure. */
Node *answer_object(Arena *arena, KubeReply *reply, const char *name);
/* Whether the fault is the cluster's as a whole, so that other objects would fare no better. */
bool fault_is_general(KubeFault fault);
