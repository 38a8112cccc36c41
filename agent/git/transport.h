/* transport.h: the two kinds of remote behind remote.h. */
#pragma once

#include "agent/git/connection.h"
#include "agent/git/objects.h"
#include "agent/git/remote.h"

typedef struct {
    Error *(*list)(Remote *remote, const char *const *patterns, Vector *out_refs);
    Error *(*fetch)(Remote *remote, Mirror *mirror, const Wish *wish);
    Error *(*push)(Remote *remote, Mirror *mirror, const Ref *ref);
    void (*disconnect)(Remote *remote);
} Transport;

extern const Transport local_transport;
extern const Transport smart_transport;

struct Remote {
    Arena *arena;
    SourceConfig source;
    Url url;
    const Transport *transport;
    uint64_t bytes_received;

    git_repository *repository; /* A local one. */

    /* A server, and what its greeting said. */
    Connection *connection;
    bool speaks_v2;
    Vector capabilities;
    Vector advertised; /* Every Ref, before version 2. */
};
