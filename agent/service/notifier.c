#include "agent/service/notifier.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agent/git/url.h"
#include "agent/service/receiver.h"
#include "store/findings.h"
#include "store/outbox.h"
#include "store/status.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    FINDINGS_SENT = 10,
    ID_BYTES = 16,
};

struct Notifier {
    Arena arena;
    Store *store;
    const char *site;
    Vector receivers;
};

/* Only the server, as the rest of a webhook's URL is often its secret. */
static const char *receiver_name(Arena *arena, const char *url, const Vector *taken) {
    char *server = url_redact(arena, url);
    server[url_path_start(server)] = '\0';
    const char *name = server;
    for (int number = 2; vector_contains_text(taken, name); number++)
        name = arena_format(arena, "%s (%d)", server, number);
    return name;
}

Notifier *notifier_new(Store *store, const Config *config) {
    Notifier *notifier = NEW(Notifier);
    *notifier = (Notifier){.store = store, .site = config->site};
    Arena *arena = &notifier->arena;
    Vector names = {};
    VECTOR_EACH (const NotificationConfig, receiver, &config->notifications) {
        const char *name = receiver_name(arena, receiver->url, &names);
        vector_push(arena, &names, name);
        vector_push(arena, &notifier->receivers, receiver_new(store, name, receiver));
    }
    store_outbox_keep_only(store, &names);
    return notifier;
}

void notifier_free(Notifier *notifier) {
    if (!notifier)
        return;
    VECTOR_EACH (Receiver, receiver, &notifier->receivers)
        receiver_free(receiver);
    arena_free(&notifier->arena);
    free(notifier);
}

/* Lets a receiver recognise a second delivery. */
static void put_random_id(Arena *arena, Node *notice) {
    uint8_t bytes[ID_BYTES];
    arc4random_buf(bytes, sizeof bytes);
    AUTO_BUFFER Buffer id = {};
    hex_encode(&id, bytes, sizeof bytes);
    node_put_string(arena, notice, "id", id.data);
}

static Node *describe_change(const Notifier *notifier, Arena *arena, const AppRecord *app,
                             const char *previous_state) {
    const char *state = app_state_name(app->state);
    Node *notice = node_new(arena, NODE_MAP, nullptr);
    put_random_id(arena, notice);
    node_put_time(arena, notice, "at", time(nullptr));
    node_put_string(arena, notice, "site", notifier->site);
    node_put_string(arena, notice, "app", app->name);
    node_put_string(arena, notice, "state", state);
    node_put_string(arena, notice, "previousState", previous_state);
    node_put_string(arena, notice, "revision", app->revision ?: "");
    node_put_string(arena, notice, "attemptedRevision", app->attempted_revision ?: "");
    node_put_string(arena, notice, "message", app->message ?: "");
    Node *list = node_put_list(arena, notice, "findings");
    Vector findings = store_findings(notifier->store, arena, app->name, FINDINGS_OF_EVERYTHING);
    for (size_t at = 0; at < findings.count && at < FINDINGS_SENT; at++)
        finding_append_to(arena, list, findings.items[at]);
    /* Chat services show this field. It holds no text from git, which could mention people. */
    node_put_string(arena, notice, "text",
                    arena_format(arena, "%s: %s is %s%s%.7s", notifier->site, app->name, state,
                                 app->attempted_revision ? " at " : "",
                                 app->attempted_revision ?: ""));
    return notice;
}

void notifier_observe(Notifier *notifier, const AppRecord *app) {
    if (notifier->receivers.count == 0 || app->state == APP_PROGRESSING)
        return;
    AUTO_ARENA Arena arena = {};
    const char *setting = arena_format(&arena, "notified/%s", app->name);
    const char *news = arena_format(&arena, "%s %s %s", app_state_name(app->state),
                                    app->revision ?: "", app->attempted_revision ?: "");
    AUTO_FREE char *told = store_setting(notifier->store, setting);
    if (text_equal(told, news))
        return;
    store_set_setting(notifier->store, setting, news);
    const char *previous_state = told ? arena_copy(&arena, told, strcspn(told, " ")) : "";
    const char *body = json_text(&arena, describe_change(notifier, &arena, app, previous_state), 0);
    VECTOR_EACH (Receiver, receiver, &notifier->receivers)
        receiver_queue(receiver, body);
}

bool notifier_is_busy(const Notifier *notifier) {
    VECTOR_EACH (const Receiver, receiver, &notifier->receivers)
        if (receiver_is_busy(receiver))
            return true;
    return false;
}
