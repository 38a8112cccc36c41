/* metrics.h: counters since the start, and the whole of /metrics in Prometheus's text format. */
#pragma once

#include "store/store.h"
#include "transform/base/buffer.h"
#include "transform/base/map.h"

/* {0} has counted nothing. */
typedef struct {
    Arena arena;
    Map apps;
    Map sources;
} Metrics;

void metrics_clear(Metrics *metrics);

void metrics_count_sync(Metrics *metrics, const char *app, int64_t milliseconds, bool failed);
void metrics_count_repair(Metrics *metrics, const char *app);
void metrics_count_fetch(Metrics *metrics, const char *source, uint64_t bytes, bool failed);

/* The state of the apps comes from the ledger. */
void metrics_write(Metrics *metrics, Store *store, bool is_leader, Buffer *out);
