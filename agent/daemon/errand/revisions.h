/* revisions.h: what the ledger learns from an object's old and new body. */
#pragma once

#include "agent/daemon/claim.h"

/* Records which leaves `commit` changed, and which ConfigMaps and Secrets a workload ceased to
 * name. Both trees have their secrets masked. */
void revisions_record(const Claim *claim, Node *before, Node *after, const char *commit);
