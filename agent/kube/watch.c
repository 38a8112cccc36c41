#include "agent/kube/watch.h"

#include <stdlib.h>

#include "agent/kube/query.h"
#include "agent/kube/request.h"
#include "agent/kube/stream.h"
#include "agent/system/timer.h"
#include "transform/base/text.h"

enum {
    /* Each stream asks to end after one to two times this, so that they do not end together. */
    STREAM_SECONDS = 600,
    GRACE_SECONDS = 15,
};
static const uint64_t first_backoff = 100 * MILLISECONDS;
static const uint64_t longest_backoff = 5 * SECONDS;
/* A stream that lasted this long shows that the trouble is over. */
static const uint64_t healthy_age = 5 * SECONDS;

struct KubeWatch {
    KubeClient *client;
    KubeQuery query;
    const KubeWatchHandlers *handlers;
    void *context;
    char *version; /* Where to resume; nullptr when a list must come first. */
    KubeList *list;
    KubeCall *call;
    WatchStream stream;
    uint64_t stream_began;
    unsigned setbacks;
    Timer timer;
    bool in_handler;
    bool stopped;
};

static void resume(void *context);

/* Runs a handler, which may stop the watch. Is false if it did: the watch is gone then. */
#define SURVIVES(watch, handler, ...)                                                              \
    ({                                                                                             \
        (watch)->in_handler = true;                                                                \
        if ((watch)->handlers->handler)                                                            \
            (watch)->handlers->handler((watch)->context __VA_OPT__(, ) __VA_ARGS__);               \
        leave_handler(watch);                                                                      \
    })

static bool leave_handler(KubeWatch *watch) {
    watch->in_handler = false;
    if (!watch->stopped)
        return true;
    kube_watch_stop(watch);
    return false;
}

static void resume_later(KubeWatch *watch) {
    kube_cancel(TAKE(watch->call));
    watch_stream_clear(&watch->stream);
    if (watch->stream_began && monotonic_now() - watch->stream_began >= healthy_age)
        watch->setbacks = 0;
    watch->stream_began = 0;
    uint64_t delay = backoff_delay(watch->setbacks++, first_backoff, longest_backoff);
    timer_start(&watch->timer, delay, resume, watch);
}

/* A server that was away may be back with other data, and would stay silent about a version that
 * it has not reached. So every failure leads to a list. */
static void fail(KubeWatch *watch, KubeFault fault, const Error *error) {
    text_replace(&watch->version, nullptr);
    resume_later(watch);
    if (fault != KUBE_EXPIRED)
        SURVIVES(watch, failed, fault, error);
}

/* Returns false if the stream is over, and then the watch may be gone. */
static bool report_events(KubeWatch *watch) {
    for (;;) {
        AUTO_ARENA Arena arena = {};
        StreamItem item = watch_stream_next(&watch->stream, &arena);
        if (item.type == STREAM_NOTHING)
            return true;
        if (item.type == STREAM_FAULT) {
            fail(watch, item.fault, item.error);
            error_free(item.error);
            return false;
        }
        text_replace(&watch->version,
                     node_text(NODE_GET(item.object, "metadata", "resourceVersion")));
        if (item.type == STREAM_OBJECT && !SURVIVES(watch, object, item.event, item.object))
            return false;
    }
}

static void on_events_pending(void *context) {
    report_events(context);
}

static bool on_bytes(void *context, const char *bytes, size_t length) {
    KubeWatch *watch = context;
    if (!timer_is_running(&watch->timer))
        timer_start(&watch->timer, 0, on_events_pending, watch);
    return watch_stream_feed(&watch->stream, bytes, length);
}

static void on_stream_ended(void *context, KubeReply *reply) {
    KubeWatch *watch = context;
    watch->call = nullptr;
    if (!report_events(watch))
        return;
    bool cut_after_a_while =
        reply->fault == KUBE_UNREACHABLE && monotonic_now() - watch->stream_began >= healthy_age;
    if (!reply->error || (cut_after_a_while && reply->connected))
        resume_later(watch);
    else
        fail(watch, reply->status == 404 ? KUBE_KIND_NOT_SERVED : reply->fault, reply->error);
}

static void start_stream(KubeWatch *watch) {
    unsigned seconds = STREAM_SECONDS + arc4random_uniform(STREAM_SECONDS);
    AUTO_BUFFER Buffer path = {};
    query_append_path(&path, &watch->query);
    buffer_format(
        &path, "watch=true&allowWatchBookmarks=true&timeoutSeconds=%u&resourceVersion=", seconds);
    http_append_escaped(&path, watch->version);
    KubeRequest request = {
        .path = path.data,
        .accept = watch->query.full_objects ? nullptr : KUBE_ACCEPT_METADATA ",application/json",
        .impersonate = watch->query.impersonate,
        .group = watch,
        .timeout = (seconds + GRACE_SECONDS) * SECONDS,
        .stream = on_bytes,
    };
    watch->stream_began = monotonic_now();
    watch->call = kube_send(watch->client, &request, on_stream_ended, watch);
}

static void on_listed(void *context, KubeEvent event, Node *object) {
    KubeWatch *watch = context;
    SURVIVES(watch, object, event, object);
}

static void on_list_ended(void *context, KubeFault fault, const Error *error, const char *version) {
    KubeWatch *watch = context;
    watch->list = nullptr;
    if (error) {
        fail(watch, fault, error);
        return;
    }
    text_replace(&watch->version, version);
    if (SURVIVES(watch, list_complete))
        start_stream(watch);
}

static void resume(void *context) {
    KubeWatch *watch = context;
    if (watch->version)
        start_stream(watch);
    else if (SURVIVES(watch, list_begun))
        watch->list = kube_list(watch->client, &watch->query, on_listed, on_list_ended, watch);
}

KubeWatch *kube_watch_start(KubeClient *client, const KubeQuery *query,
                            const KubeWatchHandlers *handlers, void *context) {
    KubeWatch *watch = NEW(KubeWatch);
    *watch = (KubeWatch){
        .client = client, .query = query_copy(query), .handlers = handlers, .context = context};
    timer_start(&watch->timer, 0, resume, watch);
    return watch;
}

void kube_watch_stop(KubeWatch *watch) {
    if (!watch)
        return;
    /* At once, as a handler may go on to free the client. */
    kube_list_cancel(TAKE(watch->list));
    kube_cancel(TAKE(watch->call));
    timer_stop(&watch->timer);
    watch->stopped = true;
    if (watch->in_handler)
        return;
    watch_stream_clear(&watch->stream);
    query_clear(&watch->query);
    free(watch->version);
    free(watch);
}
