#include "agent/http/http.h"

#include <signal.h>
#include <stdlib.h>

#include "agent/http/engine.h"
#include "agent/http/transfer.h"
#include "agent/system/timer.h"
#include "transform/base/vector.h"

enum {
    /* Past a server's limit, usually 100, libcurl would open a connection for each stream. */
    STREAMS_PER_ENGINE = 90,
    /* More calls than this at once are a burst, whose connections are not worth keeping. */
    QUIET_LOAD = 2,
    CHECKS_PER_STALL = 4,
};
static const uint64_t burst_linger = 3 * SECONDS;
static const uint64_t idle_linger = 30 * SECONDS;

struct HttpPool {
    HttpMode mode;
    Engine *engine;   /* Takes the new calls; nullptr until there is one. */
    CURLSH *sessions; /* TLS sessions outlive engines, and make new connections cheaper. */
    Vector calls;
    Timer burst_over;
    Timer idle;
};

struct HttpCall {
    HttpPool *pool;
    Engine *engine;
    Transfer transfer;
    Error *refusal; /* Why it was never started. */
    HttpCallback *callback;
    void *context;
    Timer deadline;
    Timer check;
    uint64_t check_interval;
    unsigned quiet_checks;
    uint64_t counted_sent;
    uint64_t counted_received;
};

static HttpCounters counters;

const HttpCounters *http_counters(void) {
    return &counters;
}

void http_append_escaped(Buffer *out, const char *text) {
    char *escaped = curl_easy_escape(nullptr, text, 0);
    if (!escaped)
        out_of_memory();
    buffer_append_text(out, escaped);
    curl_free(escaped);
}

/* Returns whether any byte has moved since the last count. */
static bool count_bytes(HttpCall *call) {
    uint64_t sent = transfer_sent(&call->transfer);
    uint64_t received = transfer_received(&call->transfer);
    bool moved = sent != call->counted_sent || received != call->counted_received;
    /* The figures start again when libcurl repeats a request on a new connection. */
    counters.bytes_sent += sent > call->counted_sent ? sent - call->counted_sent : 0;
    counters.bytes_received +=
        received > call->counted_received ? received - call->counted_received : 0;
    call->counted_sent = sent;
    call->counted_received = received;
    return moved;
}

static void retire_engine(void *context) {
    HttpPool *pool = context;
    timer_stop(&pool->burst_over);
    timer_stop(&pool->idle);
    if (pool->engine)
        engine_retire(TAKE(pool->engine));
}

/* Afterwards the call refers to neither its pool nor its engine. */
static void detach(HttpCall *call) {
    HttpPool *pool = call->pool;
    timer_stop(&call->deadline);
    timer_stop(&call->check);
    if (pool->mode == HTTP_KEEP_ALIVE && pool->calls.count > QUIET_LOAD)
        timer_start(&pool->burst_over, burst_linger, retire_engine, pool);
    vector_remove(&pool->calls, call);
    if (pool->calls.count == 0)
        timer_start(&pool->idle, idle_linger, retire_engine, pool);
    if (!call->engine)
        return;
    count_bytes(call);
    engine_remove(call->engine, call->transfer.handle);
    curl_easy_setopt(call->transfer.handle, CURLOPT_SHARE, nullptr);
}

static void free_call(HttpCall *call) {
    transfer_clear(&call->transfer);
    error_free(call->refusal);
    free(call);
}

static void finish(HttpCall *call, HttpResponse response) {
    counters.failures += response.outcome != HTTP_ANSWERED;
    detach(call);
    call->callback(call->context, &response);
    error_free(response.error);
    buffer_clear(&response.body);
    free_call(call);
}

static void on_finished(void *owner, CURLcode result) {
    HttpCall *call = owner;
    finish(call, transfer_response(&call->transfer, result));
}

static void on_refused(void *context) {
    HttpCall *call = context;
    finish(call, (HttpResponse){.outcome = HTTP_ABANDONED, .error = TAKE(call->refusal)});
}

static void on_timeout(void *context) {
    HttpCall *call = context;
    /* Its other connections may be frozen too, and libcurl would use them again. */
    if (call->engine == call->pool->engine)
        retire_engine(call->pool);
    on_finished(call, CURLE_OPERATION_TIMEDOUT);
}

static void on_check(void *context) {
    HttpCall *call = context;
    call->quiet_checks = count_bytes(call) ? 0 : call->quiet_checks + 1;
    if (call->quiet_checks == CHECKS_PER_STALL)
        on_timeout(call);
    else
        timer_start(&call->check, call->check_interval, on_check, call);
}

static void start(HttpCall *call) {
    HttpPool *pool = call->pool;
    if (pool->engine && engine_load(pool->engine) >= STREAMS_PER_ENGINE)
        retire_engine(pool);
    if (!pool->engine)
        pool->engine = engine_new(on_finished);
    call->engine = pool->engine;
    curl_easy_setopt(call->transfer.handle, CURLOPT_PRIVATE, call);
    curl_easy_setopt(call->transfer.handle, CURLOPT_SHARE, pool->sessions);
    engine_add(call->engine, call->transfer.handle);
    counters.requests++;
}

static void start_library(void) {
    static bool started;
    if (started)
        return;
    started = true;
    (void)signal(SIGPIPE, SIG_IGN); /* OpenSSL writes to sockets with write(). */
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        out_of_memory();
}

HttpCall *http_send(HttpPool *pool, const HttpRequest *request, HttpCallback *callback,
                    void *context) {
    if (!pool->sessions) {
        start_library();
        pool->sessions = curl_share_init();
        curl_share_setopt(pool->sessions, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
    }
    HttpCall *call = NEW(HttpCall);
    call->pool = pool;
    call->callback = callback;
    call->context = context;
    vector_push(nullptr, &pool->calls, call);
    timer_stop(&pool->idle);

    call->refusal = transfer_prepare(&call->transfer, request, pool->mode, context);
    if (call->refusal) {
        timer_start(&call->deadline, 0, on_refused, call);
        return call;
    }
    start(call);
    if (request->timeout)
        timer_start(&call->deadline, request->timeout, on_timeout, call);
    call->check_interval = request->stall_timeout / CHECKS_PER_STALL;
    if (call->check_interval)
        timer_start(&call->check, call->check_interval, on_check, call);
    return call;
}

void http_cancel(HttpCall *call) {
    if (!call)
        return;
    detach(call);
    free_call(call);
}

HttpPool *http_pool_new(HttpMode mode) {
    HttpPool *pool = NEW(HttpPool);
    pool->mode = mode;
    return pool;
}

void http_pool_free(HttpPool *pool) {
    if (!pool)
        return;
    while (pool->calls.count > 0)
        http_cancel(pool->calls.items[pool->calls.count - 1]);
    retire_engine(pool);
    curl_share_cleanup(pool->sessions);
    vector_clear(&pool->calls);
    free(pool);
}
