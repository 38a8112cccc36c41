/* query.h: a KubeQuery as a request, for lists and watches alike. */
#pragma once

#include "agent/kube/watch.h"

/* The caller clears the copy. */
KubeQuery query_copy(const KubeQuery *query);
void query_clear(KubeQuery *query);

/* Appends the collection's path, its selectors, and "?" or "&" for the next parameter. */
void query_append_path(Buffer *path, const KubeQuery *query);
