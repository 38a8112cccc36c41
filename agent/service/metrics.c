#include "agent/service/metrics.h"

#include "agent/http/http.h"
#include "store/apps.h"
#include "store/findings.h"
#include "store/outbox.h"

static const double duration_bounds[] = {0.1, 0.5, 2.5, 10, 60, 300};

typedef struct {
    uint64_t syncs;
    uint64_t syncs_within[ARRAY_LENGTH(duration_bounds)];
    double seconds;
    uint64_t failures;
    uint64_t repairs;
} AppCounters;

void metrics_clear(Metrics *metrics) {
    arena_free(&metrics->arena);
    *metrics = (Metrics){};
}

static AppCounters *app_counters(Metrics *metrics, const char *app) {
    Arena *arena = &metrics->arena;
    if (!map_get(&metrics->apps, app))
        map_put(arena, &metrics->apps, arena_strdup(arena, app), ARENA_NEW(arena, AppCounters));
    return map_get(&metrics->apps, app);
}

void metrics_count_sync(Metrics *metrics, const char *app, int64_t milliseconds, bool failed) {
    AppCounters *counters = app_counters(metrics, app);
    double seconds = (double)milliseconds / 1000;
    counters->syncs++;
    counters->seconds += seconds;
    counters->failures += failed;
    for (size_t i = 0; i < ARRAY_LENGTH(duration_bounds); i++)
        counters->syncs_within[i] += seconds <= duration_bounds[i];
}

void metrics_count_repair(Metrics *metrics, const char *app) {
    app_counters(metrics, app)->repairs++;
}

/* The format wants each metric's samples together, so each gathers in a buffer of its own. */
typedef enum {
    APP_STATE,
    APP_INFO,
    APP_OBJECTS,
    APP_FINDINGS,
    APP_LAST_SYNC,
    APP_DURATION,
    APP_FAILURES,
    APP_REPAIRS,
    SOURCE_UP,
    SOURCE_BYTES,
    HTTP_REQUESTS,
    HTTP_FAILURES,
    HTTP_SENT,
    HTTP_RECEIVED,
    OUTBOX,
    LEADER,
    BUILD,
    METRIC_COUNT,
} Metric;

static const struct {
    const char *name;
    const char *type;
    const char *help;
} metric_table[METRIC_COUNT] = {
    [APP_STATE] = {"app_state", "gauge", "1 for the app's present state."},
    [APP_INFO] = {"app_info", "gauge", "The app's source, cluster and revisions."},
    [APP_OBJECTS] = {"app_objects", "gauge", "Objects in the app."},
    [APP_FINDINGS] = {"app_findings", "gauge", "The app's findings, by type."},
    [APP_LAST_SYNC] = {"app_last_sync_timestamp_seconds", "gauge", "When the last sync ended."},
    [APP_DURATION] = {"app_sync_duration_seconds", "histogram", "The time that syncs took."},
    [APP_FAILURES] = {"app_sync_failures_total", "counter", "Syncs that failed."},
    [APP_REPAIRS] = {"app_drift_repairs_total", "counter", "Objects put back after drift."},
    [SOURCE_UP] = {"source_up", "gauge", "0 if the last fetch failed, else 1."},
    [SOURCE_BYTES] = {"source_received_bytes_total", "counter", "Bytes fetched."},
    [HTTP_REQUESTS] = {"http_requests_total", "counter", "Requests to clusters and receivers."},
    [HTTP_FAILURES] = {"http_failures_total", "counter", "Requests that got no answer."},
    [HTTP_SENT] = {"http_sent_bytes_total", "counter", "Bytes sent in requests."},
    [HTTP_RECEIVED] = {"http_received_bytes_total", "counter", "Bytes received in answers."},
    [OUTBOX] = {"notifications_queued", "gauge", "Notifications not yet delivered."},
    [LEADER] = {"leader", "gauge", "0 on a standby, else 1."},
    [BUILD] = {"build_info", "gauge", "The version of syncd."},
};

typedef struct {
    Metrics *metrics;
    Store *store;
    Buffer samples[METRIC_COUNT];
} Scrape;

static void append_label(Buffer *out, const char *name, const char *value) {
    buffer_format(out, "%s=\"", name);
    for (const char *at = value ?: ""; *at; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n')
            buffer_append_char(out, '\\');
        buffer_append(out, *at == '\n' ? "n" : at, 1);
    }
    buffer_append_char(out, '"');
}

/* `labels` are names and values in turn, up to a nullptr name. */
static void add_sample(Scrape *scrape, Metric metric, const char *suffix, double value,
                       const char *const *labels) {
    Buffer *out = &scrape->samples[metric];
    buffer_format(out, "syncd_%s%s", metric_table[metric].name, suffix);
    for (size_t at = 0; labels[at]; at += 2) {
        buffer_append_char(out, at == 0 ? '{' : ',');
        append_label(out, labels[at], labels[at + 1]);
    }
    buffer_format(out, "%s %.15g\n", labels[0] ? "}" : "", value);
}

#define SAMPLE_PART(scrape, metric, suffix, value, ...)                                            \
    add_sample(scrape, metric, suffix, (double)(value),                                            \
               (const char *const[]){__VA_ARGS__ __VA_OPT__(, ) nullptr})
#define SAMPLE(scrape, metric, ...) SAMPLE_PART(scrape, metric, "", __VA_ARGS__)

static void add_counters(Scrape *scrape, Arena *arena, const char *app) {
    const AppCounters *counters = app_counters(scrape->metrics, app);
    for (size_t i = 0; i < ARRAY_LENGTH(duration_bounds); i++)
        SAMPLE_PART(scrape, APP_DURATION, "_bucket", counters->syncs_within[i], "app", app, "le",
                    arena_format(arena, "%g", duration_bounds[i]));
    SAMPLE_PART(scrape, APP_DURATION, "_bucket", counters->syncs, "app", app, "le", "+Inf");
    SAMPLE_PART(scrape, APP_DURATION, "_sum", counters->seconds, "app", app);
    SAMPLE_PART(scrape, APP_DURATION, "_count", counters->syncs, "app", app);
    SAMPLE(scrape, APP_FAILURES, counters->failures, "app", app);
    SAMPLE(scrape, APP_REPAIRS, counters->repairs, "app", app);
}

static void add_findings(Scrape *scrape, Arena *arena, const char *app) {
    size_t counts[FINDING_TYPE_COUNT] = {};
    Vector findings = store_findings(scrape->store, arena, app, FINDINGS_OF_EVERYTHING);
    VECTOR_EACH (const Finding, finding, &findings)
        counts[finding->type]++;
    for (FindingType type = 0; type < FINDING_TYPE_COUNT; type++)
        SAMPLE(scrape, APP_FINDINGS, counts[type], "app", app, "type", finding_type_name(type));
}

static void add_app(void *context, AppRecord *app) {
    Scrape *scrape = context;
    for (AppState state = 0; state < APP_STATE_COUNT; state++)
        SAMPLE(scrape, APP_STATE, app->state == state, "app", app->name, "state",
               app_state_name(state));
    SAMPLE(scrape, APP_INFO, 1, "app", app->name, "source", app->source, "cluster", app->cluster,
           "revision", app->revision, "attempted_revision", app->attempted_revision);
    SAMPLE(scrape, APP_OBJECTS, app->objects, "app", app->name);
    SAMPLE(scrape, APP_LAST_SYNC, app->synced_at, "app", app->name);
    AUTO_ARENA Arena arena = {};
    add_findings(scrape, &arena, app->name);
    add_counters(scrape, &arena, app->name);
    app_record_clear(app);
}

static void add_traffic(Scrape *scrape, const Daemon *daemon) {
    VECTOR_EACH (const GitSource, source, &daemon->sources) {
        const char *name = source_config(source)->name;
        SAMPLE(scrape, SOURCE_UP, !source_error(source), "source", name);
        SAMPLE(scrape, SOURCE_BYTES, source_bytes_received(source), "source", name);
    }
    const HttpCounters *http = http_counters();
    SAMPLE(scrape, HTTP_REQUESTS, http->requests);
    SAMPLE(scrape, HTTP_FAILURES, http->failures);
    SAMPLE(scrape, HTTP_SENT, http->bytes_sent);
    SAMPLE(scrape, HTTP_RECEIVED, http->bytes_received);
}

void metrics_write(Metrics *metrics, const Daemon *daemon, Buffer *out) {
    Store *store = daemon->store;
    Scrape scrape = {.metrics = metrics, .store = store};
    store_each_app(store, add_app, &scrape);
    add_traffic(&scrape, daemon);
    SAMPLE(&scrape, OUTBOX, store_outbox_count(store));
    SAMPLE(&scrape, LEADER, !daemon->standby);
    SAMPLE(&scrape, BUILD, 1, "version", SYNCD_VERSION);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *name = metric_table[metric].name;
        buffer_format(out, "# HELP syncd_%s %s\n# TYPE syncd_%s %s\n%s", name,
                      metric_table[metric].help, name, metric_table[metric].type,
                      buffer_text(&scrape.samples[metric]));
        buffer_clear(&scrape.samples[metric]);
    }
}
