/* transfer.h: an HttpRequest as a libcurl easy handle, and its result as an HttpResponse. */
#pragma once

#include <curl/curl.h>

#include "agent/http/http.h"

/* It must not move. */
typedef struct {
    CURL *handle;
    struct curl_slist *headers;
    struct curl_slist *connect_to;
    char *peer; /* "host:port", for messages. */
    HttpStreamCallback *stream;
    void *stream_context;
    size_t body_limit;
    Buffer body;
    char detail[CURL_ERROR_SIZE];
} Transfer;

/* The caller clears the transfer, after an Error too. */
[[nodiscard]] Error *transfer_prepare(Transfer *transfer, const HttpRequest *request, HttpMode mode,
                                      void *stream_context);
/* Bytes so far, headers included. */
uint64_t transfer_sent(const Transfer *transfer);
uint64_t transfer_received(const Transfer *transfer);
/* Hands over the body. The ETag is borrowed from the transfer. */
HttpResponse transfer_response(Transfer *transfer, CURLcode result);
void transfer_clear(Transfer *transfer);
