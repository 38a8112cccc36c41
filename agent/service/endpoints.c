#include "agent/service/endpoints.h"

#include <string.h>

#include "agent/service/webhook.h"
#include "agent/system/log.h"
#include "transform/base/text.h"

enum {
    STATUS_OK = 200,
    STATUS_ACCEPTED = 202,
    STATUS_UNAUTHORIZED = 401,
    STATUS_NOT_FOUND = 404,
    STATUS_WRONG_METHOD = 405,
    STATUS_UNAVAILABLE = 503,
};

static const char source_webhook[] = "/webhook/";

static void say(ServerAnswer *answer, unsigned status, const char *text) {
    answer->status = status;
    buffer_format(&answer->body, "%s\n", text);
}

static void answer_health([[maybe_unused]] Endpoints *endpoints,
                          [[maybe_unused]] const ServerRequest *request, ServerAnswer *answer) {
    say(answer, STATUS_OK, "ok");
}

static void answer_readiness(Endpoints *endpoints, [[maybe_unused]] const ServerRequest *request,
                             ServerAnswer *answer) {
    if (!endpoints->daemon->store)
        say(answer, STATUS_UNAVAILABLE, "the ledger cannot be written");
    else if (endpoints->daemon->standby)
        say(answer, STATUS_OK, "standby");
    else if (!endpoints->has_settled)
        say(answer, STATUS_UNAVAILABLE, "the first sync is under way");
    else
        say(answer, STATUS_OK, "ok");
}

static void answer_metrics(Endpoints *endpoints, const ServerRequest *request,
                           ServerAnswer *answer) {
    const Daemon *daemon = endpoints->daemon;
    if (!daemon->store) {
        answer_readiness(endpoints, request, answer);
        return;
    }
    answer->content_type = "text/plain; version=0.0.4; charset=utf-8";
    metrics_write(endpoints->metrics, daemon, &answer->body);
}

/* Of every source, for a nullptr name. Returns whether there was one. */
static bool start_fetches(const Daemon *daemon, const char *name) {
    bool found = false;
    VECTOR_EACH (GitSource, source, &daemon->sources) {
        if (name && !text_equal(source_config(source)->name, name))
            continue;
        source_fetch_now(source);
        found = true;
    }
    return found;
}

static void answer_webhook(Endpoints *endpoints, const ServerRequest *request,
                           ServerAnswer *answer) {
    const Credential *secret = &endpoints->daemon->config->webhook_secret;
    if (!credential_is_set(secret)) {
        say(answer, STATUS_NOT_FOUND, "the webhook is off: it needs webhook.secretFile");
        return;
    }
    const char *path = request->path;
    const char *source =
        text_starts_with(path, source_webhook) ? path + strlen(source_webhook) : nullptr;
    AUTO_ERROR Error *error = webhook_verify(request, secret);
    if (error && error->kind == ERROR_DENIED) {
        say(answer, STATUS_UNAUTHORIZED, error->message);
    } else if (error) {
        log_warning(nullptr, "cannot check a push notice: %s", error->message);
        say(answer, STATUS_UNAVAILABLE, "the webhook's secret cannot be read");
    } else if (start_fetches(endpoints->daemon, text_is_empty(source) ? nullptr : source)) {
        say(answer, STATUS_ACCEPTED, "fetching");
    } else {
        say(answer, STATUS_NOT_FOUND, "there is no such source");
    }
}

static const struct {
    const char *method;
    const char *path; /* One that ends in "/" also covers what is below it. */
    void (*answer)(Endpoints *endpoints, const ServerRequest *request, ServerAnswer *answer);
} routes[] = {
    {"GET", "/metrics", answer_metrics},      {"GET", "/healthz", answer_health},
    {"GET", "/readyz", answer_readiness},     {"POST", "/webhook", answer_webhook},
    {"POST", source_webhook, answer_webhook},
};

void endpoints_answer(void *context, const ServerRequest *request, ServerAnswer *answer) {
    const char *method = text_equal(request->method, "HEAD") ? "GET" : request->method;
    for (size_t i = 0; i < ARRAY_LENGTH(routes); i++) {
        const char *path = routes[i].path;
        bool matches = text_ends_with(path, "/") ? text_starts_with(request->path, path)
                                                 : text_equal(request->path, path);
        if (!matches)
            continue;
        if (text_equal(method, routes[i].method))
            routes[i].answer(context, request, answer);
        else
            say(answer, STATUS_WRONG_METHOD, "that method is not allowed here");
        return;
    }
    say(answer, STATUS_NOT_FOUND, "syncd serves /metrics, /healthz, /readyz and /webhook");
}
