/* catalog.h: the kinds of a discovery document, indexed. {} is an empty catalog.
 * It owns each KubeKind until it is cleared. */
#pragma once

#include "agent/kube/kind.h"
#include "transform/base/vector.h"
#include "transform/tree/node.h"

typedef struct {
    Arena arena;
    Map words;        /* Each string is kept once, so an update allocates only for news. */
    Map by_name;      /* From a kind's name to the Vector of all its groups and versions. */
    Vector entries;   /* Every kind ever seen. */
    Vector preferred; /* Of KubeKind: those now served, each in its best version. */
    Vector partial_groups;
} Catalog;

/* `groups` holds the items of an APIGroupDiscoveryList. A version's `resources` may also be those
 * of an APIResourceList. */
void catalog_update(Catalog *catalog, const Node *groups);
void catalog_clear(Catalog *catalog);

const KubeKind *catalog_find(const Catalog *catalog, const char *api_version, const char *kind);
const KubeKind *catalog_find_preferred(const Catalog *catalog, const char *group, const char *kind);
/* nullptr asks about any group. */
bool catalog_is_partial(const Catalog *catalog, const char *group);
