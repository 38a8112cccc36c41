/* timer.h: one-shot timers on the process's event loop, by the monotonic clock. */
#pragma once

#include <systemd/sd-event.h>

#include "transform/base/common.h"

/* Durations and instants are microseconds. */
#define MILLISECONDS ((uint64_t)1000)
#define SECONDS (1000 * MILLISECONDS)
#define MINUTES (60 * SECONDS)
#define HOURS (60 * MINUTES)

/* The process's one loop; borrowed. */
sd_event *event_loop(void);
/* Frees the loop, at exit. */
void event_loop_close(void);

uint64_t monotonic_now(void);
/* Monotonic instants compare only within one boot. nullptr if the system does not name it. */
const char *boot_id(void);
/* The wait before retry number `attempt` (from 0): doubling from `first` up to `longest`, of
 * which the upper half is random, so that many sites do not return together. */
uint64_t backoff_delay(unsigned attempt, uint64_t first, uint64_t longest);

typedef void TimerCallback(void *context);

/* {} is a stopped timer. It must not move, and is stopped before its memory is freed. */
typedef struct {
    sd_event_source *source;
    TimerCallback *callback;
    void *context;
} Timer;

/* Replaces any earlier start. A delay of 0 means the next turn of the loop.
 * The callback may restart the timer or free its owner. */
void timer_start(Timer *timer, uint64_t delay, TimerCallback *callback, void *context);
void timer_stop(Timer *timer);
bool timer_is_running(const Timer *timer);
