#include "agent/service/server.h"

#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "agent/system/timer.h"
#include "transform/base/text.h"
#include "transform/base/vector.h"

enum {
    BODY_LIMIT = 1 << 20,
    BODIES_LIMIT = 8 * BODY_LIMIT, /* Of all connections together. */
    CONNECTION_LIMIT = 64,
};

#define CONNECTION_LIFETIME (15 * SECONDS)

struct Server {
    struct MHD_Daemon *daemon;
    sd_event_source *readable;
    Timer more_work;
    Vector clients; /* Those that are not being hung up on, oldest first. */
    size_t body_bytes;
    ServerHandler *handler;
    void *context;
};

typedef struct {
    Server *server;
    int socket;
    Timer deadline;
    Buffer body;
    unsigned refusal; /* The status, once the body has been given up. */
} Client;

/* libmicrohttpd then sees the end of the stream, and closes the connection itself. */
static void hang_up(void *context) {
    Client *client = context;
    vector_remove(&client->server->clients, client);
    shutdown(client->socket, SHUT_RDWR);
}

static void drop_body(Client *client) {
    client->server->body_bytes -= client->body.length;
    buffer_clear(&client->body);
}

static Client *admit(Server *server, struct MHD_Connection *connection) {
    /* The oldest makes room, so that idle connections cannot lock a health check out. */
    if (server->clients.count >= CONNECTION_LIMIT)
        hang_up(server->clients.items[0]);
    Client *client = NEW(Client);
    client->server = server;
    client->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    timer_start(&client->deadline, CONNECTION_LIFETIME, hang_up, client);
    vector_push(nullptr, &server->clients, client);
    return client;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client_slot,
                          enum MHD_ConnectionNotificationCode event) {
    Server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *client_slot = admit(server, connection);
        return;
    }
    Client *client = *client_slot;
    vector_remove(&server->clients, client);
    timer_stop(&client->deadline);
    drop_body(client);
    free(client);
}

static enum MHD_Result send_answer(struct MHD_Connection *connection, ServerAnswer *answer) {
    size_t length = answer->body.length;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(length, buffer_take(&answer->body), MHD_RESPMEM_MUST_FREE);
    if (!response)
        out_of_memory();
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            answer->content_type ?: "text/plain; charset=utf-8");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    enum MHD_Result result = MHD_queue_response(connection, answer->status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status) {
    ServerAnswer answer = {.status = status};
    buffer_format(&answer.body, "%s\n", MHD_get_reason_phrase_for(status));
    return send_answer(connection, &answer);
}

/* No answer can be sent in the middle of a body, so the rest of a refused one is skipped. */
static void receive_body(Client *client, const char *bytes, size_t length) {
    if (!client->refusal && client->body.length + length > BODY_LIMIT)
        client->refusal = MHD_HTTP_CONTENT_TOO_LARGE;
    if (!client->refusal && client->server->body_bytes + length > BODIES_LIMIT)
        client->refusal = MHD_HTTP_SERVICE_UNAVAILABLE;
    if (client->refusal) {
        drop_body(client);
        return;
    }
    buffer_append(&client->body, bytes, length);
    client->server->body_bytes += length;
}

/* Called once for the headers, then for each piece of the body, then once more. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  [[maybe_unused]] const char *version, const char *piece,
                                  size_t *piece_length, void **headers_seen) {
    Server *server = context;
    Client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    ServerRequest request = {method, path, &client->body, connection};
    if (!*headers_seen) {
        *headers_seen = client;
        const char *length = server_header(&request, MHD_HTTP_HEADER_CONTENT_LENGTH);
        bool is_too_long = length && strtoull(length, nullptr, 10) > BODY_LIMIT;
        return is_too_long ? refuse(connection, MHD_HTTP_CONTENT_TOO_LARGE) : MHD_YES;
    }
    if (*piece_length > 0) {
        receive_body(client, piece, *piece_length);
        *piece_length = 0;
        return MHD_YES;
    }
    if (client->refusal)
        return refuse(connection, client->refusal);
    ServerAnswer answer = {.status = MHD_HTTP_OK};
    server->handler(server->context, &request, &answer);
    return send_answer(connection, &answer);
}

const char *server_header(const ServerRequest *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static void run_daemon(void *context) {
    Server *server = context;
    MHD_run(server->daemon);
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    if (MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES)
        timer_start(&server->more_work, milliseconds * MILLISECONDS, run_daemon, server);
}

static int on_readable([[maybe_unused]] sd_event_source *source, [[maybe_unused]] int descriptor,
                       [[maybe_unused]] uint32_t events, void *context) {
    run_daemon(context);
    return 0;
}

/* Returns a listening socket, or -1 with errno set. */
static int bind_to(const struct addrinfo *address) {
    AUTO_CLOSE int listener =
        socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const int enabled = 1;
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled) < 0 ||
        bind(listener, address->ai_addr, address->ai_addrlen) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        return -1;
    int bound = listener;
    listener = -1;
    return bound;
}

static Error *open_listener(const char *address, int *out_listener) {
    const char *colon = strrchr(address, ':');
    if (!colon)
        return error_new(ERROR_USAGE, "it has no port");
    int bracket = address[0] == '[' && colon[-1] == ']';
    AUTO_FREE char *host =
        must_format("%.*s", (int)(colon - address) - 2 * bracket, address + bracket);
    const struct addrinfo hints = {
        .ai_family = text_equal(host, "localhost") ? AF_INET : AF_UNSPEC,
        .ai_socktype = SOCK_STREAM,
        .ai_flags = AI_PASSIVE | AI_NUMERICSERV,
    };
    struct addrinfo *found = nullptr;
    int status = getaddrinfo(*host ? host : nullptr, colon + 1, &hints, &found);
    if (status != 0)
        return error_new(ERROR_SYSTEM, "%s", gai_strerror(status));
    *out_listener = bind_to(found);
    Error *error = *out_listener < 0 ? error_from_errno("the address is not to be had") : nullptr;
    freeaddrinfo(found);
    return error;
}

Error *server_start(const char *address, ServerHandler *handler, void *context,
                    Server **out_server) {
    int listener = -1;
    TRY(error_wrap(open_listener(address, &listener), "cannot listen on %s", address));
    Server *server = NEW(Server);
    *server = (Server){.handler = handler, .context = context};
    /* The daemon owns the socket from here. Its own limit leaves room for those being closed. */
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, nullptr, nullptr, on_request, server, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, 2U * CONNECTION_LIMIT, MHD_OPTION_NOTIFY_CONNECTION,
        on_connection, server, MHD_OPTION_END);
    const union MHD_DaemonInfo *info =
        server->daemon ? MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD) : nullptr;
    if (!info || sd_event_add_io(event_loop(), &server->readable, info->epoll_fd, EPOLLIN,
                                 on_readable, server) < 0) {
        server_stop(server);
        return error_new(ERROR_SYSTEM, "cannot start the HTTP server on %s", address);
    }
    run_daemon(server); /* The first run puts the socket into the epoll set. */
    *out_server = server;
    return nullptr;
}

void server_stop(Server *server) {
    if (!server)
        return;
    sd_event_source_disable_unref(server->readable);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    timer_stop(&server->more_work);
    vector_clear(&server->clients);
    free(server);
}
