/* metrics.h: counters since the start, and the whole of /metrics in Prometheus's text format. */
#pragma once

#include "agent/daemon/daemon.h"
#include "transform/base/buffer.h"
#include "transform/base/map.h"

/* {} has counted nothing. */
typedef struct {
    Arena arena;
    Map apps;
} Metrics;

void metrics_clear(Metrics *metrics);

void metrics_count_sync(Metrics *metrics, const char *app, int64_t milliseconds, bool failed);
void metrics_count_repair(Metrics *metrics, const char *app);

/* The daemon's ledger must be open. */
void metrics_write(Metrics *metrics, const Daemon *daemon, Buffer *out);
