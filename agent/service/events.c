#include "agent/service/events.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "agent/kube/request.h"
#include "agent/system/log.h"
#include "agent/system/timer.h"
#include "store/status.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    BURST = 25,
    MESSAGE_LIMIT = 1000,
};

#define COST_OF_EVENT (10 * SECONDS)

static const KubeKind event_kind = {.api_version = "v1", .plural = "events", .namespaced = true};

static bool spend(EventBudget *budget) {
    uint64_t now = monotonic_now();
    uint64_t spent_until = MAX(budget->spent_until, now) + COST_OF_EVENT;
    if (spent_until > now + BURST * COST_OF_EVENT)
        return false;
    budget->spent_until = spent_until;
    return true;
}

static void on_reply(void *context, KubeReply *reply) {
    EventBudget *budget = context;
    if (reply->error && !budget->has_complained)
        log_warning(nullptr, "cannot record a Kubernetes Event: %s", reply->error->message);
    budget->has_complained = reply->error != nullptr;
}

static Node *event_body(Arena *arena, const char *site, const ClusterEvent *event) {
    Node *body = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, node_put_map(arena, body, "metadata"), "generateName", "syncd-");
    Node *about = node_put_map(arena, body, "involvedObject");
    node_put_string(arena, about, "apiVersion", event->api_version);
    node_put_string(arena, about, "kind", event->kind);
    node_put_string(arena, about, "namespace", event->namespace);
    node_put_string(arena, about, "name", event->name);
    node_put_string(arena, about, "uid", event->uid);
    node_put_string(arena, body, "type", event->is_warning ? "Warning" : "Normal");
    node_put_string(arena, body, "reason", event->reason);
    const char *message = arena_format(arena, "app %s: %s", event->app, event->message);
    node_put_string(arena, body, "message",
                    arena_copy(arena, message, utf8_prefix(message, MESSAGE_LIMIT)));
    Node *source = node_put_map(arena, body, "source");
    node_put_string(arena, source, "component", "syncd");
    node_put_string(arena, source, "host", site);
    node_put_time(arena, body, "firstTimestamp", time(nullptr));
    node_put_time(arena, body, "lastTimestamp", time(nullptr));
    node_put_int(arena, body, "count", 1);
    return body;
}

void event_send(EventBudget *budget, KubeClient *client, const char *site,
                const ClusterEvent *event) {
    if (!spend(budget))
        return;
    ClusterEvent complete = *event;
    if (!event->kind) {
        complete.api_version = "syncd/v1";
        complete.kind = "App";
        complete.namespace = kube_client_namespace(client);
        complete.name = event->app;
    }
    AUTO_ARENA Arena arena = {};
    /* The server keeps the Events of cluster-scoped objects in "default". */
    const KubeRef place = {
        &event_kind, text_is_empty(complete.namespace) ? "default" : complete.namespace, nullptr};
    const KubeWrite write = {
        .manager = "syncd",
        .body = json_text(&arena, event_body(&arena, site, &complete), 0),
    };
    KubeRequest request = kube_create_request(&arena, &place, &write);
    kube_send(client, &request, on_reply, budget);
}
