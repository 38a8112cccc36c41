#include "agent/service/receiver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "agent/http/http.h"
#include "agent/system/log.h"
#include "agent/system/timer.h"
#include "store/outbox.h"
#include "transform/base/text.h"

#define SEND_TIMEOUT (20 * SECONDS)
#define FIRST_RETRY (500 * MILLISECONDS)
#define LONGEST_RETRY (30 * SECONDS)
#define LONGEST_RETRY_AFTER (10 * MINUTES)

struct Receiver {
    Store *store;
    const char *name;
    const NotificationConfig *config;
    HttpPool *pool; /* Only while there is something to send, so that idling holds no connection. */
    HttpCall *call;
    Arena arena; /* Of the entry on its way. */
    OutboxEntry entry;
    Timer next_attempt;
    unsigned failures;
    bool overflowed;
};

static void send_next(void *context);

/* Takes over `error`. */
static void retry_later(Receiver *receiver, Error *error, uint64_t retry_after) {
    if (receiver->failures == 0)
        log_warning(nullptr, "cannot notify %s, and will keep trying: %s", receiver->name,
                    error->message);
    error_free(error);
    uint64_t delay = backoff_delay(receiver->failures++, FIRST_RETRY, LONGEST_RETRY);
    timer_start(&receiver->next_attempt, MAX(delay, MIN(retry_after, LONGEST_RETRY_AFTER)),
                send_next, receiver);
}

/* These are about the one message, which would otherwise block all that come after it. */
static bool rejects_the_body(int status) {
    return status == 400 || status == 413 || status == 415 || status == 422;
}

static void on_response(void *context, HttpResponse *response) {
    Receiver *receiver = context;
    receiver->call = nullptr;
    if (rejects_the_body(response->status)) {
        log_warning(nullptr, "%s refused a notification with status %d; it is dropped",
                    receiver->name, response->status);
    } else if (response->error || response->status / 100 != 2) {
        Error *error =
            TAKE(response->error)
                ?: error_new(ERROR_TRANSIENT, "it answered with status %d", response->status);
        retry_later(receiver, error, response->retry_after);
        return;
    } else if (receiver->failures > 0) {
        log_info(nullptr, "%s takes notifications again", receiver->name);
    }
    receiver->failures = 0;
    receiver->overflowed = false;
    store_outbox_remove(receiver->store, receiver->entry.id);
    timer_start(&receiver->next_attempt, 0, send_next, receiver);
}

static Error *send_entry(Receiver *receiver) {
    AUTO_ARENA Arena arena = {};
    const char *token = nullptr;
    const char *authorities = nullptr;
    TRY(credential_read_text(&arena, &receiver->config->token, &token));
    TRY(credential_read_text(&arena, &receiver->config->ca, &authorities));
    if (text_contains(token, "\n"))
        return error_new(ERROR_INVALID, "%s has more than one line", receiver->config->token.file);
    const char *const headers[] = {
        "Content-Type: application/json",
        token ? arena_format(&arena, "Authorization: Bearer %s", token) : nullptr,
        nullptr,
    };
    const HttpRequest request = {
        .method = "POST",
        .url = receiver->config->url,
        .headers = headers,
        .body = receiver->entry.body,
        .body_length = strlen(receiver->entry.body),
        .route = {.authorities = authorities},
        .timeout = SEND_TIMEOUT,
    };
    if (!receiver->pool)
        receiver->pool = http_pool_new(HTTP_KEEP_ALIVE);
    receiver->call = http_send(receiver->pool, &request, on_response, receiver);
    return nullptr;
}

static void send_next(void *context) {
    Receiver *receiver = context;
    arena_free(&receiver->arena);
    if (!store_outbox_first(receiver->store, &receiver->arena, receiver->name, &receiver->entry)) {
        http_pool_free(TAKE(receiver->pool));
        return;
    }
    Error *error = send_entry(receiver);
    if (error)
        retry_later(receiver, error, 0);
}

Receiver *receiver_new(Store *store, const char *name, const NotificationConfig *config) {
    Receiver *receiver = NEW(Receiver);
    *receiver = (Receiver){.store = store, .name = name, .config = config};
    timer_start(&receiver->next_attempt, 0, send_next, receiver);
    return receiver;
}

void receiver_free(Receiver *receiver) {
    timer_stop(&receiver->next_attempt);
    http_pool_free(receiver->pool);
    arena_free(&receiver->arena);
    free(receiver);
}

void receiver_queue(Receiver *receiver, const char *body) {
    if (store_outbox_add(receiver->store, receiver->name, body) && !receiver->overflowed) {
        receiver->overflowed = true;
        log_warning(nullptr, "%d notifications wait for %s; the oldest are being dropped",
                    OUTBOX_LIMIT, receiver->name);
    }
    if (!receiver->call && !timer_is_running(&receiver->next_attempt))
        timer_start(&receiver->next_attempt, 0, send_next, receiver);
}

bool receiver_is_busy(const Receiver *receiver) {
    return receiver->call || (timer_is_running(&receiver->next_attempt) && receiver->failures == 0);
}
