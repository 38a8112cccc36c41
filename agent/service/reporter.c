#include "agent/service/reporter.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "agent/fleet/report.h"
#include "agent/git/url.h"
#include "agent/system/log.h"
#include "agent/system/timer.h"
#include "agent/worker/fetch.h"
#include "store/status.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

#define SETTLE_TIME (2 * SECONDS)
#define FIRST_RETRY (2 * SECONDS)
#define LONGEST_RETRY (5 * MINUTES)

static const char pushed_setting[] = "pushedReport";

struct Reporter {
    Store *store;
    const Config *config;
    char *ref;
    Timer timer;
    Worker *push;
    char *digest; /* Of the report on its way. */
    unsigned failures;
};

static void push_if_changed(void *context);

static void on_pushed(void *context, Error *error, [[maybe_unused]] Buffer *answer) {
    Reporter *reporter = context;
    reporter->push = nullptr;
    if (!error) {
        log_debug(nullptr, "pushed the report to %s", reporter->ref);
        reporter->failures = 0;
        store_set_setting(reporter->store, pushed_setting, reporter->digest);
        timer_start(&reporter->timer, 0, push_if_changed, reporter);
        return;
    }
    if (reporter->failures == 0)
        log_warning(nullptr, "cannot push the report, and will keep trying: %s", error->message);
    error_free(error);
    timer_start(&reporter->timer, backoff_delay(reporter->failures++, FIRST_RETRY, LONGEST_RETRY),
                push_if_changed, reporter);
}

/* It covers the destination too, so that a new one gets the report. */
static char *digest_of(const Reporter *reporter, Arena *arena, const Node *report) {
    AUTO_BUFFER Buffer text = {};
    buffer_format(&text, "%s %s ", url_redact(arena, reporter->config->report.source.url),
                  reporter->ref);
    json_write(&text, report, 0);
    return arena_format(arena, "%016" PRIx64, digest_quick(text.data, text.length));
}

static void push_if_changed(void *context) {
    Reporter *reporter = context;
    AUTO_ARENA Arena arena = {};
    Node *status = nullptr;
    AUTO_ERROR Error *error = store_status(reporter->store, &arena, nullptr, true, &status);
    if (error)
        return; /* The daemon tells of a broken ledger. */
    Node *report = report_from_status(&arena, reporter->config->site, status);
    text_replace(&reporter->digest, digest_of(reporter, &arena, report));
    AUTO_FREE char *pushed = store_setting(reporter->store, pushed_setting);
    if (text_equal(pushed, reporter->digest))
        return;
    report_stamp(&arena, report);
    reporter->push = fetch_push_report(&reporter->config->report.source, reporter->ref,
                                       json_text(&arena, report, JSON_PRETTY), on_pushed, reporter);
}

/* Escapes what git may refuse in a ref's name, so that no two sites share one. */
static char *default_ref(const char *site) {
    AUTO_BUFFER Buffer ref = {};
    buffer_append_text(&ref, REPORT_REF_PREFIX);
    for (const char *at = site; *at; at++) {
        bool is_inner_dot =
            *at == '.' && at > site && isalnum((uint8_t)at[1]) && !text_equal(at, ".lock");
        if (isalnum((uint8_t)*at) || *at == '-' || *at == '_' || is_inner_dot)
            buffer_append_char(&ref, *at);
        else
            buffer_format(&ref, "%%%02X", (uint8_t)*at);
    }
    return buffer_take(&ref);
}

Reporter *reporter_new(Store *store, const Config *config) {
    if (!config->report.enabled)
        return nullptr;
    Reporter *reporter = NEW(Reporter);
    *reporter = (Reporter){.store = store, .config = config};
    reporter->ref =
        config->report.ref ? must_strdup(config->report.ref) : default_ref(config->site);
    reporter_poke(reporter);
    return reporter;
}

void reporter_free(Reporter *reporter) {
    if (!reporter)
        return;
    timer_stop(&reporter->timer);
    worker_cancel(reporter->push);
    free(reporter->digest);
    free(reporter->ref);
    free(reporter);
}

void reporter_poke(Reporter *reporter) {
    if (reporter && !reporter->push && !timer_is_running(&reporter->timer))
        timer_start(&reporter->timer, SETTLE_TIME, push_if_changed, reporter);
}

void reporter_hurry(Reporter *reporter) {
    if (reporter && !reporter->push && reporter->failures == 0)
        timer_start(&reporter->timer, 0, push_if_changed, reporter);
}

bool reporter_is_busy(const Reporter *reporter) {
    return reporter &&
           (reporter->push || (timer_is_running(&reporter->timer) && reporter->failures == 0));
}
