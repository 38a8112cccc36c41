/* connection.h over git's smart HTTP: a GET for the greeting, then a POST for each request. */
#include <string.h>

#include "agent/git/connection.h"
#include "agent/git/web.h"
#include "transform/base/text.h"

typedef struct {
    Connection connection;
    Arena *arena;
    Web *web;
    const char *base;
    const char *service;
    PacketReader *reader;
} HttpConnection;

static const char greeting_path[] = "/info/refs";
static const char version_header[] = "Git-Protocol: version=2";

static Error *on_bytes(void *context, const char *bytes, size_t length) {
    HttpConnection *http = context;
    http->connection.bytes_received += length;
    return packet_reader_feed(http->reader, bytes, length);
}

static Error *get_greeting(HttpConnection *http) {
    Arena *arena = http->arena;
    const WebRequest request = {
        .url = arena_format(arena, "%s%s?service=%s", http->base, greeting_path, http->service),
        .headers = (const char *const[]){version_header, "Pragma: no-cache", nullptr},
        .answer_type = arena_format(arena, "application/x-%s-advertisement", http->service),
        .sink = on_bytes,
        .context = http,
    };
    TRY(web_send(http->web, &request));

    /* After a redirect, the rest of the conversation is with the new place. */
    const char *final = web_final_url(http->web);
    char *base = arena_copy(arena, final, strcspn(final, "?"));
    if (!text_ends_with(base, greeting_path))
        return error_new(ERROR_TRANSIENT, "the redirect to %s leads to no repository",
                         url_redact(arena, base));
    base[strlen(base) - strlen(greeting_path)] = '\0';
    http->base = base;
    return nullptr;
}

static Error *post(HttpConnection *http, const Buffer *body) {
    Arena *arena = http->arena;
    const char *answer_type = arena_format(arena, "application/x-%s-result", http->service);
    const char *const headers[] = {
        version_header,
        arena_format(arena, "Content-Type: application/x-%s-request", http->service),
        arena_format(arena, "Accept: %s", answer_type),
        nullptr,
    };
    const WebRequest request = {
        .url = arena_format(arena, "%s/%s", http->base, http->service),
        .headers = headers,
        .body = body,
        .answer_type = answer_type,
        .sink = on_bytes,
        .context = http,
    };
    return web_send(http->web, &request);
}

static Error *exchange(Connection *connection, const Buffer *request, PacketReader *reader) {
    HttpConnection *http = (HttpConnection *)connection;
    http->reader = reader;
    TRY(request ? post(http, request) : get_greeting(http));
    return reader->done ? nullptr : error_new(ERROR_TRANSIENT, "the server's answer was cut short");
}

static void close_connection(Connection *connection) {
    web_close(((HttpConnection *)connection)->web);
}

Error *connection_open_http(Arena *arena, const SourceConfig *source, const Url *url,
                            const char *service, Connection **out_connection) {
    char *base = url_http_text(arena, url);
    for (size_t length = strlen(base); base[length - 1] == '/'; length--)
        base[length - 1] = '\0';
    HttpConnection *http = ARENA_NEW(arena, HttpConnection);
    *http = (HttpConnection){
        .connection = {.exchange = exchange, .close = close_connection},
        .arena = arena,
        .base = base,
        .service = service,
    };
    TRY(web_open(arena, source, url, &http->web));
    *out_connection = &http->connection;
    return nullptr;
}
