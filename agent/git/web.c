#include "agent/git/web.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agent/system/heartbeat.h"
#include "agent/system/timer.h"
#include "transform/base/text.h"

enum {
    REDIRECT_LIMIT = 10,
    HTTP_OK = 200,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_PROXY_UNAUTHORIZED = 407,
};

struct Web {
    Arena *arena;
    CURL *curl;
    Url home; /* The server that the credentials are for. */
    const char *user;
    const char *password;
    const char *token;
    const char *certificate;
    const char *key;
    uint64_t timeout;

    /* The transfer under way. */
    const WebRequest *request;
    const char *url;
    bool is_home;
    Error *sink_error;
    curl_off_t moved;
    uint64_t last_movement;
    char reason[CURL_ERROR_SIZE];
};

static long status_of(const Web *web, CURLINFO which) {
    long status = 0;
    curl_easy_getinfo(web->curl, which, &status);
    return status;
}

static Error *check_answer_type(const Web *web) {
    const char *type = nullptr;
    curl_easy_getinfo(web->curl, CURLINFO_CONTENT_TYPE, &type);
    if (!web->request->answer_type || text_starts_with(type, web->request->answer_type))
        return nullptr;
    return error_hint(error_new(ERROR_TRANSIENT, "the answer does not come from a git server"),
                      "It may be a login page, or a plain web server, which cannot be used.");
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context) {
    Web *web = context;
    if (status_of(web, CURLINFO_RESPONSE_CODE) != HTTP_OK)
        return size * count;
    web->sink_error = check_answer_type(web);
    if (!web->sink_error)
        web->sink_error = web->request->sink(web->request->context, bytes, size * count);
    web->last_movement = monotonic_now(); /* Our own slowness is no stall. */
    return web->sink_error ? 0 : size * count;
}

static int on_progress(void *context, [[maybe_unused]] curl_off_t to_receive, curl_off_t received,
                       [[maybe_unused]] curl_off_t to_send, curl_off_t sent) {
    Web *web = context;
    heartbeat();
    if (received + sent != web->moved) {
        web->moved = received + sent;
        web->last_movement = monotonic_now();
    }
    return monotonic_now() - web->last_movement > web->timeout;
}

static void set_blob(const Web *web, CURLoption option, const char *text) {
    struct curl_blob blob = {(void *)text, text ? strlen(text) : 0, CURL_BLOB_COPY};
    curl_easy_setopt(web->curl, option, text ? &blob : nullptr);
}

static Error *read_credentials(Web *web, const SourceConfig *source) {
    TRY(credential_read_text(web->arena, &source->password, &web->password));
    TRY(credential_read_text(web->arena, &source->token, &web->token));
    TRY(credential_read_text(web->arena, &source->certificate, &web->certificate));
    TRY(credential_read_text(web->arena, &source->key, &web->key));
    for (const char *at = web->token; at && *at; at++)
        if (iscntrl((unsigned char)*at))
            return error_new(ERROR_DENIED, "the token must be a single line of text");
    web->user = source->username ? source->username : web->home.user;
    if (!web->password)
        web->password = web->home.password;
    if (web->user && web->token)
        web->password = TAKE(web->token);
    return nullptr;
}

static void set_trust(const Web *web, const char *authority) {
    if (getenv("SSL_CERT_FILE"))
        curl_easy_setopt(web->curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    if (getenv("SSL_CERT_DIR"))
        curl_easy_setopt(web->curl, CURLOPT_CAPATH, getenv("SSL_CERT_DIR"));
    /* The system's folder of authorities stays trusted, for redirects and submodules. */
    set_blob(web, CURLOPT_CAINFO_BLOB, authority);
    set_blob(web, CURLOPT_PROXY_CAINFO_BLOB, authority);
}

Error *web_open(Arena *arena, const SourceConfig *source, const Url *url, Web **out_web) {
    Web *web = ARENA_NEW(arena, Web);
    *web = (Web){.arena = arena, .home = *url, .timeout = source_timeout(source)};
    const char *authority = nullptr;
    TRY(read_credentials(web, source));
    TRY(credential_read_text(arena, &source->ca, &authority));
    CURL *curl = web->curl = curl_easy_init();
    if (!curl)
        return error_new(ERROR_SYSTEM, "cannot start libcurl");

    set_trust(web, authority);
    if (source->proxy) {
        curl_easy_setopt(curl, CURLOPT_PROXY, source->proxy);
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    }
    /* Some servers speak git's protocol only to an agent whose name starts like this. */
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "git/2.0 (syncd " SYNCD_VERSION ")");
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)(web->timeout / MILLISECONDS));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, web->reason);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, web);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, web);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    *out_web = web;
    return nullptr;
}

void web_close(Web *web) {
    curl_easy_cleanup(web->curl);
}

const char *web_final_url(const Web *web) {
    return web->url;
}

static void set_credentials(const Web *web) {
    bool basic = web->is_home && (web->user || web->password);
    const char *user = web->user ? web->user : "git";
    curl_easy_setopt(web->curl, CURLOPT_USERNAME, basic ? user : nullptr);
    curl_easy_setopt(web->curl, CURLOPT_PASSWORD, basic ? web->password : nullptr);
    set_blob(web, CURLOPT_SSLCERT_BLOB, web->is_home ? web->certificate : nullptr);
    set_blob(web, CURLOPT_SSLKEY_BLOB, web->is_home ? web->key : nullptr);
}

static CURLcode transfer(Web *web, const Url *url) {
    const WebRequest *request = web->request;
    web->url = url_http_text(web->arena, url);
    web->is_home = url_same_server(&web->home, url);
    set_credentials(web);
    struct curl_slist *headers = curl_slist_append(nullptr, "Expect:");
    for (const char *const *header = request->headers; header && *header; header++)
        headers = curl_slist_append(headers, *header);
    if (web->is_home && web->token)
        headers = curl_slist_append(
            headers, arena_format(web->arena, "Authorization: Bearer %s", web->token));

    curl_easy_setopt(web->curl, CURLOPT_URL, web->url);
    curl_easy_setopt(web->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(web->curl, CURLOPT_HTTPGET, 1L);
    if (request->body) {
        curl_easy_setopt(web->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body->length);
        curl_easy_setopt(web->curl, CURLOPT_POSTFIELDS, request->body->data);
    }
    web->moved = 0;
    web->last_movement = monotonic_now();
    CURLcode code = curl_easy_perform(web->curl);
    curl_slist_free_all(headers);
    return code;
}

static Error *explain_certificate(Error *error) {
    if (!text_contains(error->message, "not yet valid") &&
        !text_contains(error->message, "has expired"))
        return error_hint(error, "If the server has a private authority, name it in caFile.");
    char now[sizeof "2000-01-01 00:00 UTC"] = "";
    struct tm parts;
    strftime(now, sizeof now, "%F %R UTC", gmtime_r(&(time_t){time(nullptr)}, &parts));
    return error_hint(error, "This machine's clock says %s. If that is wrong, set the clock.", now);
}

static Error *transfer_error(Web *web, CURLcode code) {
    if (code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_OPERATION_TIMEDOUT)
        return error_new(ERROR_TRANSIENT, "timed out: the server sent nothing for %g s",
                         (double)web->timeout / SECONDS);
    if (status_of(web, CURLINFO_HTTP_CONNECTCODE) == HTTP_PROXY_UNAUTHORIZED)
        return error_new(ERROR_DENIED, "the proxy refused our credentials (HTTP 407)");
    /* libcurl's own words would quote the proxy's URL, with its password. */
    if (text_contains(web->reason, "Unsupported proxy"))
        return error_new(ERROR_INVALID, "the proxy's URL is malformed");
    char *duration = strstr(web->reason, " after ");
    if (duration && text_contains(duration, " ms: ")) { /* It would make each failure a new one. */
        const char *rest = strstr(duration, ": ");
        memmove(duration, rest, strlen(rest) + 1);
    }
    const char *reason = web->reason[0] ? web->reason : curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return explain_certificate(error_new(ERROR_DENIED, "%s", reason));
    bool is_refusal = code == CURLE_SSL_CERTPROBLEM || code == CURLE_SSL_CACERT_BADFILE ||
                      text_contains(reason, "certificate") || text_contains(reason, "unknown ca");
    return error_new(is_refusal ? ERROR_DENIED : ERROR_TRANSIENT, "%s", reason);
}

static Error *status_error(const Web *web, long status) {
    bool has_credentials = web->user || web->password || web->token || web->certificate;
    if (status == HTTP_NOT_FOUND)
        return error_new(ERROR_NOT_FOUND, "not found (HTTP 404)");
    if (status == HTTP_PROXY_UNAUTHORIZED)
        return error_new(ERROR_DENIED, "the proxy refused our credentials (HTTP 407)");
    if (status != HTTP_UNAUTHORIZED && status != HTTP_FORBIDDEN)
        return error_new(ERROR_TRANSIENT, "the server answered HTTP %ld", status);
    Error *error = error_new(ERROR_DENIED, "authentication failed (HTTP %ld)", status);
    if (!web->is_home)
        return error_hint(error, "Credentials do not follow the redirect to %s; use it as the url.",
                          url_redact(web->arena, web->url));
    return error_hint(error, has_credentials ? "The server refused the credentials under auth."
                                             : "The server wants credentials, and we sent none.");
}

static Error *follow_redirect(const Web *web, const char *location, Url *url) {
    UrlScheme before = url->scheme;
    TRY(url_parse(web->arena, location, url));
    if (url->scheme == URL_HTTPS || (url->scheme == URL_HTTP && before == URL_HTTP))
        return nullptr;
    return error_new(ERROR_DENIED, "the redirect to %s is refused, as it is less secure",
                     url_redact(web->arena, location));
}

Error *web_send(Web *web, const WebRequest *request) {
    web->request = request;
    Url url;
    TRY(url_parse(web->arena, request->url, &url));
    for (int attempt = 0; attempt <= REDIRECT_LIMIT; attempt++) {
        CURLcode code = transfer(web, &url);
        if (code != CURLE_OK)
            return web->sink_error ? TAKE(web->sink_error) : transfer_error(web, code);
        long status = status_of(web, CURLINFO_RESPONSE_CODE);
        const char *location = nullptr;
        curl_easy_getinfo(web->curl, CURLINFO_REDIRECT_URL, &location);
        if (status == HTTP_OK)
            return nullptr;
        /* GitHub and GitLab take a token only as a password. */
        if (status == HTTP_UNAUTHORIZED && web->is_home && web->token) {
            web->user = "x-access-token";
            web->password = TAKE(web->token);
        } else if (location && !request->body) {
            TRY(follow_redirect(web, location, &url));
        } else {
            return status_error(web, status);
        }
    }
    return error_new(ERROR_TRANSIENT, "more than %d redirects", REDIRECT_LIMIT);
}
