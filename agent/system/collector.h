/* collector.h: gathers a child's output and exit status, for both forms in child.h. */
#pragma once

#include <sys/types.h>

#include "agent/system/child.h"

typedef struct {
    char *name;
    pid_t pid;
    int events; /* Readable when collector_step() has work. */
    int output;
    int messages;
    int exit;
    int deadline;
    uint64_t timeout;
    bool output_renews_timeout;
    size_t output_limit;
    ChildResult result;
} Collector;

/* The caller clears the collector, after an Error too. */
[[nodiscard]] Error *collector_start(Collector *collector, const ChildOptions *options);
/* Takes in what is ready, waiting for it if `block`. Sets *out_done when the child has ended. */
[[nodiscard]] Error *collector_step(Collector *collector, bool block, bool *out_done);
void collector_set_timeout(Collector *collector, uint64_t timeout);
/* Kills the child if it is still running. */
void collector_clear(Collector *collector);
