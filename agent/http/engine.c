#include "agent/http/engine.h"

#include <malloc.h>
#include <stdlib.h>

#include "agent/system/timer.h"

/* By default the cache shrinks with the number of transfers, and closes connections mid-burst. */
static const long cached_connections = 64;

struct Engine {
    CURLM *multi;
    Timer timer;
    EngineCallback *on_finished;
    size_t load;
    bool retired;
    bool reporting;
};

static void free_if_done(Engine *engine) {
    if (!engine->retired || engine->load > 0 || engine->reporting)
        return;
    curl_multi_cleanup(engine->multi);
    timer_stop(&engine->timer);
    free(engine);
    malloc_trim(0); /* TLS buffers lie all over the heap, where free() returns nothing. */
}

static void advance(Engine *engine, curl_socket_t socket, int events) {
    int count = 0;
    curl_multi_socket_action(engine->multi, socket, events, &count);
    engine->reporting = true;
    for (CURLMsg *message; (message = curl_multi_info_read(engine->multi, &count));) {
        char *owner = nullptr;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        engine->on_finished(owner, message->data.result);
    }
    engine->reporting = false;
    free_if_done(engine);
}

static int on_ready([[maybe_unused]] sd_event_source *source, int socket, uint32_t ready,
                    void *context) {
    int events = (ready & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                 (ready & EPOLLOUT ? CURL_CSELECT_OUT : 0);
    advance(context, socket, events);
    return 0;
}

static int on_socket_change([[maybe_unused]] CURL *transfer, curl_socket_t socket, int wanted,
                            void *context, void *socket_context) {
    Engine *engine = context;
    sd_event_source *source = socket_context;
    if (wanted == CURL_POLL_REMOVE) {
        sd_event_source_disable_unref(source);
        return 0;
    }
    uint32_t events =
        (wanted & CURL_POLL_IN ? EPOLLIN : 0) | (wanted & CURL_POLL_OUT ? EPOLLOUT : 0);
    /* A failure here costs the call its deadline; returning it would end the whole engine. */
    if (source)
        sd_event_source_set_io_events(source, events);
    else if (sd_event_add_io(event_loop(), &source, socket, events, on_ready, engine) >= 0)
        curl_multi_assign(engine->multi, socket, source);
    return 0;
}

static void on_timer(void *context) {
    advance(context, CURL_SOCKET_TIMEOUT, 0);
}

static int on_timer_change([[maybe_unused]] CURLM *multi, long milliseconds, void *context) {
    Engine *engine = context;
    if (milliseconds < 0)
        timer_stop(&engine->timer);
    else
        timer_start(&engine->timer, (uint64_t)milliseconds * MILLISECONDS, on_timer, engine);
    return 0;
}

Engine *engine_new(EngineCallback *on_finished) {
    Engine *engine = NEW(Engine);
    engine->on_finished = on_finished;
    engine->multi = curl_multi_init();
    if (!engine->multi)
        out_of_memory();
    curl_multi_setopt(engine->multi, CURLMOPT_SOCKETFUNCTION, on_socket_change);
    curl_multi_setopt(engine->multi, CURLMOPT_SOCKETDATA, engine);
    curl_multi_setopt(engine->multi, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl_multi_setopt(engine->multi, CURLMOPT_TIMERDATA, engine);
    curl_multi_setopt(engine->multi, CURLMOPT_MAXCONNECTS, cached_connections);
    return engine;
}

void engine_retire(Engine *engine) {
    engine->retired = true;
    free_if_done(engine);
}

void engine_add(Engine *engine, CURL *transfer) {
    if (curl_multi_add_handle(engine->multi, transfer) != CURLM_OK)
        out_of_memory();
    engine->load++;
}

void engine_remove(Engine *engine, CURL *transfer) {
    curl_multi_remove_handle(engine->multi, transfer);
    engine->load--;
    free_if_done(engine);
}

size_t engine_load(const Engine *engine) {
    return engine->load;
}
