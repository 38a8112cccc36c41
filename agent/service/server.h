/* server.h: a small HTTP server on the event loop. It bounds bodies, connections and the time
 * that each may take, and answers one request on each connection. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/base/error.h"

typedef struct Server Server;

/* Borrowed for the time of the handler's call. */
typedef struct {
    const char *method;
    const char *path;
    const Buffer *body;
    void *connection;
} ServerRequest;

typedef struct {
    unsigned status;          /* Starts as 200. */
    const char *content_type; /* Starts as plain text. */
    Buffer body;
} ServerAnswer;

typedef void ServerHandler(void *context, const ServerRequest *request, ServerAnswer *answer);

/* `address` is HOST:PORT, [IPV6]:PORT, or :PORT for every interface. */
[[nodiscard]] Error *server_start(const char *address, ServerHandler *handler, void *context,
                                  Server **out_server);
/* nullptr is accepted. */
void server_stop(Server *server);

/* nullptr if the request lacks it. The name's case does not count. */
const char *server_header(const ServerRequest *request, const char *name);
