/* connection.h: a conversation with git-upload-pack or git-receive-pack, over HTTP or SSH.
 * It blocks. A transfer that stands still for the source's timeout fails; a slow one does not. */
#pragma once

#include "agent/config/source.h"
#include "agent/git/packet.h"
#include "agent/git/url.h"

#define UPLOAD_PACK "git-upload-pack"
#define RECEIVE_PACK "git-receive-pack"

typedef struct Connection Connection;
struct Connection {
    /* Sends the request and feeds the answer to `reader`. The first request is nullptr, and gets
     * the server's greeting. */
    Error *(*exchange)(Connection *connection, const Buffer *request, PacketReader *reader);
    void (*close)(Connection *connection);
    uint64_t bytes_received;
};

/* The arena holds the connection, which is closed before the arena is freed. */
[[nodiscard]] Error *connection_open_http(Arena *arena, const SourceConfig *source, const Url *url,
                                          const char *service, Connection **out_connection);
[[nodiscard]] Error *connection_open_ssh(Arena *arena, const SourceConfig *source, const Url *url,
                                         const char *service, Connection **out_connection);
