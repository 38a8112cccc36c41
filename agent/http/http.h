/* http.h: HTTP requests on the event loop. A pool is a set of kept-alive connections.
 * Only http and https are spoken, and redirects are not followed. Spare connections close soon
 * after a burst, and none that was open when a call timed out is used again. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/base/error.h"

typedef struct HttpPool HttpPool;
typedef struct HttpCall HttpCall;

typedef enum {
    HTTP_KEEP_ALIVE, /* HTTP/1.1: one request at a time on each connection. */
    HTTP_MULTIPLEX,  /* HTTP/2 where the server has it: many streams share a connection. */
} HttpMode;

/* How to reach and trust a server. Every field may be nullptr. */
typedef struct {
    const char *authorities; /* PEM, in place of the system's. */
    const char *certificate; /* PEM. */
    const char *key;         /* PEM. */
    const char *server_name; /* The name to ask for and verify, in place of the URL's host. */
    const char *proxy;       /* Default: the environment's, except for loopback. */
    bool insecure;
} HttpRoute;

/* Receives the body of a 200 answer as it arrives. It must not start or cancel calls.
 * Returning false ends the call with an error. */
typedef bool HttpStreamCallback(void *context, const char *bytes, size_t length);

/* Only `body` must outlive http_send(): it is borrowed until the call has ended. */
typedef struct {
    const char *method; /* Default: GET. */
    const char *url;
    const char *const *headers; /* "Name: value", ending with nullptr. */
    const char *body;
    size_t body_length;
    HttpRoute route;
    uint64_t timeout;       /* For the whole call; 0: none. */
    uint64_t stall_timeout; /* For each stretch in which no byte moves; 0: none. */
    size_t body_limit;      /* Of the answer. Default: 1 MiB. */
    HttpStreamCallback *stream;
} HttpRequest;

typedef enum {
    HTTP_ANSWERED,    /* With any status. */
    HTTP_UNREACHABLE, /* No connection was made, so nothing was sent. */
    HTTP_UNTRUSTED,   /* A certificate or key was refused, by either side. */
    HTTP_CUT,         /* The connection broke; the server may have acted. */
    HTTP_TIMED_OUT,   /* The server may have acted. */
    HTTP_ABANDONED,   /* The request was malformed, or the answer too long. */
} HttpOutcome;

typedef struct {
    HttpOutcome outcome;
    Error *error; /* nullptr for HTTP_ANSWERED. It never holds the URL's path or credentials. */
    int status;
    Buffer body;
    const char *etag;     /* nullptr if there is none. */
    uint64_t retry_after; /* Microseconds; 0 if there is none. */
    uint64_t wait;        /* From sending the request to the end of the answer. */
} HttpResponse;

/* Borrows `response`, but may take its error and body. The handle is gone by now.
 * It may send, cancel, and free the pool. */
typedef void HttpCallback(void *context, HttpResponse *response);

HttpPool *http_pool_new(HttpMode mode);
/* Cancels its calls. nullptr is accepted. */
void http_pool_free(HttpPool *pool);

/* Every outcome comes through the callback, and never before this returns. */
HttpCall *http_send(HttpPool *pool, const HttpRequest *request, HttpCallback *callback,
                    void *context);
/* The callback is not called. nullptr is accepted. */
void http_cancel(HttpCall *call);

/* Totals for the process, over all pools. Bytes are those of headers and bodies. */
typedef struct {
    uint64_t requests;
    uint64_t failures; /* Calls that got no answer. */
    uint64_t bytes_sent;
    uint64_t bytes_received;
} HttpCounters;

const HttpCounters *http_counters(void);

/* Appends `text`, percent-encoded for use as one path segment or query value. */
void http_append_escaped(Buffer *out, const char *text);
