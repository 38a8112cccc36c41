#include "agent/system/timer.h"

#include <stdlib.h>
#include <systemd/sd-id128.h>
#include <time.h>

static sd_event *loop;

sd_event *event_loop(void) {
    if (!loop && sd_event_new(&loop) < 0)
        out_of_memory();
    return loop;
}

void event_loop_close(void) {
    loop = sd_event_unref(loop);
}

uint64_t monotonic_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECONDS + (uint64_t)now.tv_nsec / 1000;
}

const char *boot_id(void) {
    static char text[SD_ID128_STRING_MAX];
    sd_id128_t id;
    return sd_id128_get_boot(&id) < 0 ? nullptr : sd_id128_to_string(id, text);
}

uint64_t backoff_delay(unsigned attempt, uint64_t first, uint64_t longest) {
    uint64_t delay = first;
    for (; attempt > 0 && delay < longest; attempt--)
        delay *= 2;
    if (delay > longest)
        delay = longest;
    return delay / 2 + delay / 2 * arc4random_uniform(1024) / 1024;
}

static int on_due([[maybe_unused]] sd_event_source *source, void *context) {
    Timer *timer = context;
    timer_stop(timer);
    timer->callback(timer->context);
    return 0;
}

static int on_time(sd_event_source *source, [[maybe_unused]] uint64_t now, void *context) {
    return on_due(source, context);
}

void timer_start(Timer *timer, uint64_t delay, TimerCallback *callback, void *context) {
    timer_stop(timer);
    timer->callback = callback;
    timer->context = context;
    int status = delay == 0
                     ? sd_event_add_defer(event_loop(), &timer->source, on_due, timer)
                     : sd_event_add_time(event_loop(), &timer->source, CLOCK_MONOTONIC,
                                         monotonic_now() + delay, MILLISECONDS, on_time, timer);
    if (status < 0)
        out_of_memory();
}

void timer_stop(Timer *timer) {
    timer->source = sd_event_source_disable_unref(timer->source);
}

bool timer_is_running(const Timer *timer) {
    return timer->source != nullptr;
}
