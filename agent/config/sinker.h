/* sinker.h: sinker's ResourceSync documents. Results live in the arena and borrow nothing, so
 * hundreds of them can run without their documents. */
#pragma once

#include "agent/config/app.h"

typedef struct {
    ObjectReference object;     /* With no `namespace`, the cluster's default one is meant. */
    const char *cluster;        /* One of the configuration; nullptr: the parent's. */
    ObjectReference kubeconfig; /* A Secret in the parent's cluster, if it has a `name`. */
} SyncEnd;

typedef struct {
    const char *namespace;
    SyncEnd source;
    SyncEnd target;
    Vector mappings;    /* Of Mapping; never empty, as a clone is one with no paths. */
    bool keep_target;   /* On removal, leave the target as it is. */
    bool force_removal; /* On removal, give up on a target that cannot be reached. */
    Origin origin;
} ResourceSync;

/* "<root>/sync/<namespace>/<name>", shortened if a field manager's name could not hold it.
 * `relative` is the name of the root app or of any app below it. */
const char *sinker_app_name(Arena *arena, const char *relative, const Node *document);

[[nodiscard]] Error *sinker_read(Arena *arena, const AppConfig *parent, const Node *document,
                                 ResourceSync *out);
