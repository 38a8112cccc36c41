/* The half of child.h that runs on the event loop. */
#include <stdlib.h>

#include "agent/system/child.h"
#include "agent/system/collector.h"
#include "agent/system/timer.h"

struct Child {
    Collector collector;
    sd_event_source *source;
    Error *start_error;
    Timer start_error_timer;
    ChildCallback *callback;
    void *context;
};

void child_cancel(Child *child) {
    if (!child)
        return;
    sd_event_source_disable_unref(child->source);
    timer_stop(&child->start_error_timer);
    error_free(child->start_error);
    collector_clear(&child->collector);
    free(child);
}

void child_hand_over(Child *child, uint64_t timeout, ChildCallback *callback, void *context) {
    child->callback = callback;
    child->context = context;
    collector_set_timeout(&child->collector, timeout);
}

static void finish(Child *child, Error *error) {
    AUTO_CHILD_RESULT ChildResult result = child->collector.result;
    child->collector.result = (ChildResult){};
    ChildCallback *callback = child->callback;
    void *context = child->context;
    child_cancel(child);
    callback(context, error, &result);
}

static void on_start_failed(void *context) {
    Child *child = context;
    finish(child, TAKE(child->start_error));
}

static int on_ready([[maybe_unused]] sd_event_source *source, [[maybe_unused]] int descriptor,
                    [[maybe_unused]] uint32_t events, void *context) {
    Child *child = context;
    bool done = false;
    Error *error = collector_step(&child->collector, false, &done);
    if (error || done)
        finish(child, error);
    return 0;
}

Child *child_start(const ChildOptions *options, ChildCallback *callback, void *context) {
    Child *child = NEW(Child);
    child->callback = callback;
    child->context = context;
    child->start_error = collector_start(&child->collector, options);
    if (!child->start_error &&
        sd_event_add_io(event_loop(), &child->source, child->collector.events, EPOLLIN, on_ready,
                        child) < 0)
        child->start_error = error_new(ERROR_SYSTEM, "cannot watch %s", options->argv[0]);
    if (child->start_error)
        timer_start(&child->start_error_timer, 0, on_start_failed, child);
    return child;
}
