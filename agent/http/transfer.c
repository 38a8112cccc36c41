#include "agent/http/transfer.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "agent/system/timer.h"
#include "transform/base/text.h"

enum {
    DEFAULT_BODY_LIMIT = 1 << 20,
    SMALLEST_UPLOAD_BUFFER = 16 << 10,
    CONNECT_SECONDS = 10,
    KEEPALIVE_IDLE_SECONDS = 30,
    KEEPALIVE_INTERVAL_SECONDS = 5,
    DEAD_LINK_MILLISECONDS = 45000,
};

static void append_line(struct curl_slist **list, const char *line) {
    *list = curl_slist_append(*list, line);
    if (!*list)
        out_of_memory();
}

static long status_of(const Transfer *transfer) {
    long status = 0;
    curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_body(char *bytes, [[maybe_unused]] size_t one, size_t length, void *context) {
    Transfer *transfer = context;
    if (transfer->stream && status_of(transfer) == 200)
        return transfer->stream(transfer->stream_context, bytes, length) ? length : 0;
    if (length > transfer->body_limit - transfer->body.length)
        return 0;
    buffer_append(&transfer->body, bytes, length);
    return length;
}

/* Without this, a connection with unacknowledged data outlives its link by a quarter hour. */
static int on_new_socket([[maybe_unused]] void *context, curl_socket_t socket,
                         [[maybe_unused]] curlsocktype purpose) {
    unsigned timeout = DEAD_LINK_MILLISECONDS;
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &timeout, sizeof timeout);
    return CURL_SOCKOPT_OK;
}

static void set_pem(CURL *handle, CURLoption option, const char *pem) {
    if (!pem)
        return;
    struct curl_blob blob = {.data = (void *)pem, .len = strlen(pem), .flags = CURL_BLOB_COPY};
    curl_easy_setopt(handle, option, &blob);
}

static void set_trust(CURL *handle, const HttpRoute *route) {
    if (route->authorities || route->insecure) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, (char *)nullptr);
        curl_easy_setopt(handle, CURLOPT_CAPATH, (char *)nullptr);
    }
    if (route->insecure) {
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    set_pem(handle, CURLOPT_CAINFO_BLOB, route->authorities);
    set_pem(handle, CURLOPT_SSLCERT_BLOB, route->certificate);
    set_pem(handle, CURLOPT_SSLKEY_BLOB, route->key);
}

static char *url_part(CURLU *url, CURLUPart part) {
    char *text = nullptr;
    curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    char *copy = must_strdup(text ? text : "");
    curl_free(text);
    return copy;
}

static bool is_loopback(const char *host) {
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return TEXT_IS_ONE_OF(host, "localhost", "[::1]");
}

/* libcurl verifies the URL's host, so that becomes `name`, and the connection is diverted. */
static Error *set_server_name(Transfer *transfer, CURLU *url, const char *name) {
    if (curl_url_set(url, CURLUPART_HOST, name, 0) != CURLUE_OK)
        return error_new(ERROR_INVALID, "the TLS server name is not a host name");
    AUTO_FREE char *renamed = url_part(url, CURLUPART_URL);
    AUTO_FREE char *diversion = must_format("::%s", transfer->peer);
    AUTO_FREE char *host_header = must_format("Host: %s", transfer->peer);
    append_line(&transfer->connect_to, diversion);
    append_line(&transfer->headers, host_header);
    curl_easy_setopt(transfer->handle, CURLOPT_URL, renamed);
    curl_easy_setopt(transfer->handle, CURLOPT_CONNECT_TO, transfer->connect_to);
    return nullptr;
}

static void free_url(CURLU **url) {
    curl_url_cleanup(*url);
}

static Error *set_destination(Transfer *transfer, const HttpRequest *request) {
    CLEANUP(free_url) CURLU *url = curl_url();
    CURLUcode problem = curl_url_set(url, CURLUPART_URL, request->url, CURLU_PATH_AS_IS);
    if (problem != CURLUE_OK)
        return error_new(ERROR_INVALID, "invalid URL: %s", curl_url_strerror(problem));
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
    AUTO_FREE char *port = url_part(url, CURLUPART_PORT);
    transfer->peer = must_format("%s:%s", host, port);

    CURL *handle = transfer->handle;
    curl_easy_setopt(handle, CURLOPT_URL, request->url);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    if (!is_loopback(host))
        curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
    if (request->route.proxy || is_loopback(host)) {
        curl_easy_setopt(handle, CURLOPT_PROXY, request->route.proxy ? request->route.proxy : "");
        curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
    }
    set_trust(handle, &request->route);
    const char *name = request->route.server_name;
    return name ? set_server_name(transfer, url, name) : nullptr;
}

static Error *set_message(Transfer *transfer, const HttpRequest *request) {
    for (const char *const *header = request->headers; header && *header; header++) {
        if (strpbrk(*header, "\r\n"))
            return error_new(ERROR_INVALID, "the %.*s header holds a line break",
                             (int)strcspn(*header, ":\r\n"), *header);
        append_line(&transfer->headers, *header);
    }
    append_line(&transfer->headers, "Expect:");
    CURL *handle = transfer->handle;
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "syncd/" SYNCD_VERSION);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body);
    }
    return nullptr;
}

static void set_connection(CURL *handle, HttpMode mode) {
    bool multiplex = mode == HTTP_MULTIPLEX;
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION,
                     (long)(multiplex ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(handle, CURLOPT_PIPEWAIT, (long)multiplex);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise cancelling a call waits for its name lookup, and so blocks the loop. */
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, (long)SMALLEST_UPLOAD_BUFFER);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_IDLE_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_INTERVAL_SECONDS);
    curl_easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, on_new_socket);
}

Error *transfer_prepare(Transfer *transfer, const HttpRequest *request, HttpMode mode,
                        void *stream_context) {
    *transfer = (Transfer){
        .handle = curl_easy_init(),
        .stream = request->stream,
        .stream_context = stream_context,
        .body_limit = request->body_limit ? request->body_limit : DEFAULT_BODY_LIMIT,
    };
    if (!transfer->handle)
        out_of_memory();
    curl_easy_setopt(transfer->handle, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(transfer->handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(transfer->handle, CURLOPT_WRITEDATA, transfer);
    set_connection(transfer->handle, mode);
    TRY(set_destination(transfer, request));
    return set_message(transfer, request);
}

static uint64_t figure(const Transfer *transfer, CURLINFO which) {
    long narrow = 0;
    curl_off_t wide = 0;
    if ((which & CURLINFO_TYPEMASK) == CURLINFO_LONG)
        curl_easy_getinfo(transfer->handle, which, &narrow);
    else
        curl_easy_getinfo(transfer->handle, which, &wide);
    return narrow + wide > 0 ? (uint64_t)(narrow + wide) : 0;
}

uint64_t transfer_sent(const Transfer *transfer) {
    /* A small body leaves with the headers, and then counts in both figures. */
    uint64_t request = figure(transfer, CURLINFO_REQUEST_SIZE);
    uint64_t body = figure(transfer, CURLINFO_SIZE_UPLOAD_T);
    return request > body ? request : body;
}

uint64_t transfer_received(const Transfer *transfer) {
    return figure(transfer, CURLINFO_HEADER_SIZE) + figure(transfer, CURLINFO_SIZE_DOWNLOAD_T);
}

static HttpOutcome outcome_of(const Transfer *transfer, CURLcode result) {
    switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return HTTP_UNTRUSTED;
    case CURLE_WRITE_ERROR:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
        return HTTP_ABANDONED;
    default:
        if (text_contains(transfer->detail, "alert") &&
            (text_contains(transfer->detail, "certificate") ||
             text_contains(transfer->detail, "unknown ca")))
            return HTTP_UNTRUSTED;
        if (transfer_sent(transfer) == 0)
            return HTTP_UNREACHABLE;
        return result == CURLE_OPERATION_TIMEDOUT ? HTTP_TIMED_OUT : HTTP_CUT;
    }
}

static Error *describe_failure(const Transfer *transfer, HttpOutcome outcome, CURLcode result) {
    const char *peer = transfer->peer;
    const char *detail = *transfer->detail ? transfer->detail : curl_easy_strerror(result);
    /* libcurl's own words hold the time taken, which would make each repeat look like news. */
    if (result == CURLE_OPERATION_TIMEDOUT)
        return error_new(ERROR_TRANSIENT, "cannot reach %s: timed out with no answer", peer);
    int cause = (int)figure(transfer, CURLINFO_OS_ERRNO);
    if (result == CURLE_COULDNT_CONNECT && cause)
        detail = strerror(cause);
    if (result == CURLE_WRITE_ERROR)
        return error_new(ERROR_INVALID, "the answer from %s is too long", peer);
    if (outcome == HTTP_UNTRUSTED)
        return error_new(ERROR_DENIED, "TLS with %s failed: %s", peer, detail);
    if (outcome == HTTP_CUT)
        return error_new(ERROR_TRANSIENT, "the connection to %s broke: %s", peer, detail);
    return error_new(outcome == HTTP_ABANDONED ? ERROR_INVALID : ERROR_TRANSIENT,
                     "cannot reach %s: %s", peer, detail);
}

HttpResponse transfer_response(Transfer *transfer, CURLcode result) {
    if (result != CURLE_OK) {
        HttpOutcome outcome = outcome_of(transfer, result);
        return (HttpResponse){.outcome = outcome,
                              .error = describe_failure(transfer, outcome, result)};
    }
    struct curl_header *etag = nullptr;
    curl_easy_header(transfer->handle, "ETag", 0, CURLH_HEADER, -1, &etag);
    uint64_t sent_at = figure(transfer, CURLINFO_PRETRANSFER_TIME_T);
    uint64_t ended_at = figure(transfer, CURLINFO_TOTAL_TIME_T);
    HttpResponse response = {
        .status = (int)status_of(transfer),
        .body = transfer->body,
        .etag = etag ? etag->value : nullptr,
        .retry_after = figure(transfer, CURLINFO_RETRY_AFTER) * SECONDS,
        .wait = ended_at > sent_at ? ended_at - sent_at : 0,
    };
    transfer->body = (Buffer){};
    return response;
}

void transfer_clear(Transfer *transfer) {
    curl_easy_cleanup(transfer->handle);
    curl_slist_free_all(transfer->headers);
    curl_slist_free_all(transfer->connect_to);
    free(transfer->peer);
    buffer_clear(&transfer->body);
}
