#include "agent/daemon/expand/lookout.h"

#include <stdlib.h>
#include <string.h>

#include "agent/kube/request.h"
#include "agent/kube/watch.h"
#include "agent/system/timer.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

static const KubeKind secret_kind = {"v1", "", "Secret", "secrets", .namespaced = true};
static const KubeKind config_map_kind = {"v1", "", "ConfigMap", "configmaps", .namespaced = true};

/* One object. A GET reads it, and the watch only says when, so `get` is the only right needed. */
typedef struct {
    Arena arena;
    KubeClient *client;
    const char *impersonate;
    KubeRef object;
    Vector lookouts;
    KubeWatch *watch;
    bool listed; /* The watch's current list has had the object. */

    KubeCall *call;
    Timer retry_timer;
    unsigned failures;
    bool awaited;  /* Its lookouts wait for the call, whatever it finds. */
    bool outdated; /* The call may have left before a change. */
    Arena values_arena;
    const Node *values; /* nullptr: absent. */
    const char *version;
    Error *error; /* Why it is not known whether the object exists. */
} Followed;

struct Lookout {
    KubeClient *client;
    char *impersonate;
    Vector followed;
    Timer notice;
    LookoutCallback *callback;
    void *context;
};

static Vector all_followed;

static void read_object(void *context);

static Node *decode_values(Arena *arena, const Followed *followed, const Node *object) {
    Node *values = node_new(arena, NODE_MAP, nullptr);
    bool is_secret = followed->object.kind == &secret_kind;
    NODE_EACH (value, node_find(object, "data")) {
        AUTO_BUFFER Buffer text = {};
        const char *stored = node_text_or_empty(value);
        if (!is_secret || !base64_decode(&text, stored, strlen(stored)))
            buffer_append_text(&text, stored);
        Node *decoded =
            node_new_scalar(arena, NODE_STRING, buffer_text(&text), text.length, nullptr);
        if (is_secret)
            node_mark_secret(decoded);
        node_put(arena, values, value->key, decoded);
    }
    return values;
}

/* Returns whether anything has changed. Through an outage, the values last read stay in use. */
static bool take_reply(Followed *followed, KubeReply *reply) {
    AUTO_ARENA Arena scratch = {};
    Node *object = nullptr;
    AUTO_ERROR Error *error =
        reply->fault == KUBE_NOT_FOUND || reply->fault == KUBE_NAMESPACE_MISSING
            ? nullptr
            : TAKE(reply->error);
    if (reply->fault == KUBE_OK)
        error = json_parse(&scratch, reply->body, reply->body_length, &object);
    if (reply->fault == KUBE_OK &&
        !text_equal(NODE_TEXT(object, "metadata", "name"), followed->object.name)) {
        error_free(error);
        error = error_new(ERROR_TRANSIENT, "the answer is not the object");
        object = nullptr;
    }
    bool may_pass = error && error->kind == ERROR_TRANSIENT;
    followed->failures = may_pass ? followed->failures + 1 : 0;
    if (may_pass && followed->values)
        return false;

    Arena arena = {};
    const Node *values = object ? decode_values(&arena, followed, object) : nullptr;
    bool changed = !node_equal(values, followed->values) || !error != !followed->error;
    arena_free(&followed->values_arena);
    followed->version = arena_strdup(&arena, NODE_TEXT(object, "metadata", "resourceVersion"));
    followed->values_arena = arena;
    followed->values = values;
    error_free(followed->error);
    followed->error = TAKE(error);
    return changed;
}

static void on_read(void *context, KubeReply *reply) {
    Followed *followed = context;
    followed->call = nullptr;
    bool changed = take_reply(followed, reply);
    if (followed->outdated) {
        followed->awaited |= changed;
        read_object(followed);
        return;
    }
    if (followed->failures > 0)
        timer_start(&followed->retry_timer,
                    backoff_delay(followed->failures, 250 * MILLISECONDS, 5 * SECONDS), read_object,
                    followed);
    if (changed || followed->awaited) {
        VECTOR_EACH (Lookout, lookout, &followed->lookouts)
            timer_start(&lookout->notice, 0, lookout->callback, lookout->context);
    }
    followed->awaited = false;
}

static void read_object(void *context) {
    Followed *followed = context;
    timer_stop(&followed->retry_timer);
    followed->outdated = followed->call != nullptr;
    if (followed->call)
        return;
    AUTO_ARENA Arena arena = {};
    KubeRequest request = kube_get_request(&arena, &followed->object);
    request.impersonate = followed->impersonate;
    followed->call = kube_send(followed->client, &request, on_read, followed);
}

static void on_list_begun(void *context) {
    ((Followed *)context)->listed = false;
}

static void on_event(void *context, KubeEvent event, Node *object) {
    Followed *followed = context;
    followed->listed = true;
    if (event == KUBE_DELETED ||
        !text_equal(NODE_TEXT(object, "metadata", "resourceVersion"), followed->version))
        read_object(followed);
}

static void on_list_complete(void *context) {
    Followed *followed = context;
    if (!followed->listed && (followed->values || followed->error))
        read_object(followed);
}

static void on_watch_failed(void *context, KubeFault fault, [[maybe_unused]] const Error *error) {
    Followed *followed = context;
    if (fault == KUBE_FORBIDDEN && !followed->error && !followed->call)
        kube_watch_stop(TAKE(followed->watch));
}

static Followed *followed_new(const Lookout *lookout, const KubeRef *object) {
    static const KubeWatchHandlers handlers = {on_list_begun, on_event, on_list_complete,
                                               on_watch_failed};
    Followed *followed = NEW(Followed);
    Arena *arena = &followed->arena;
    followed->client = lookout->client;
    followed->impersonate = arena_strdup(arena, lookout->impersonate);
    followed->object = (KubeRef){object->kind, arena_strdup(arena, object->namespace),
                                 arena_strdup(arena, object->name)};
    followed->awaited = true;
    read_object(followed);
    KubeQuery query = {.kind = object->kind,
                       .namespace = object->namespace,
                       .name = object->name,
                       .impersonate = lookout->impersonate};
    followed->watch = kube_watch_start(lookout->client, &query, &handlers, followed);
    vector_push(nullptr, &all_followed, followed);
    return followed;
}

static void followed_free(Followed *followed) {
    vector_remove(&all_followed, followed);
    if (all_followed.count == 0)
        vector_clear(&all_followed);
    kube_watch_stop(followed->watch);
    kube_cancel(followed->call);
    timer_stop(&followed->retry_timer);
    error_free(followed->error);
    vector_clear(&followed->lookouts);
    arena_free(&followed->values_arena);
    arena_free(&followed->arena);
    free(followed);
}

static const Followed *follow(Lookout *lookout, const KubeRef *object) {
    Followed *found = nullptr;
    VECTOR_EACH (Followed, followed, &all_followed)
        if (followed->client == lookout->client && followed->object.kind == object->kind &&
            text_equal(followed->object.name, object->name) &&
            text_equal(followed->object.namespace, object->namespace) &&
            text_equal(followed->impersonate, lookout->impersonate))
            found = followed;
    if (!found)
        found = followed_new(lookout, object);
    if (!vector_contains(&lookout->followed, found)) {
        vector_push(nullptr, &lookout->followed, found);
        vector_push(nullptr, &found->lookouts, lookout);
    }
    return found;
}

Lookout *lookout_new(KubeClient *client, const char *impersonate, LookoutCallback *callback,
                     void *context) {
    Lookout *lookout = NEW(Lookout);
    *lookout = (Lookout){.client = client,
                         .impersonate = must_strdup(impersonate),
                         .callback = callback,
                         .context = context};
    return lookout;
}

void lookout_free(Lookout **lookout) {
    Lookout *self = TAKE(*lookout);
    if (!self)
        return;
    VECTOR_EACH (Followed, followed, &self->followed) {
        vector_remove(&followed->lookouts, self);
        if (followed->lookouts.count == 0)
            followed_free(followed);
    }
    timer_stop(&self->notice);
    vector_clear(&self->followed);
    free(self->impersonate);
    free(self);
}

Error *lookout_get(Lookout *lookout, const char *kind, const ObjectReference *reference,
                   const char *const *namespaces, const Node **out_values) {
    const char *const own_namespace[] = {reference->namespace, nullptr};
    if (reference->namespace)
        namespaces = own_namespace;
    KubeRef object = {text_equal(kind, "Secret") ? &secret_kind : &config_map_kind,
                      .name = reference->name};
    *out_values = nullptr;
    for (const char *const *namespace = namespaces; *namespace; namespace++) {
        object.namespace = *namespace;
        const Followed *followed = follow(lookout, &object);
        *out_values = followed->values;
        if (followed->error && namespace == namespaces)
            return error_wrap(error_copy(followed->error), "cannot read %s %s/%s", kind, *namespace,
                              reference->name);
        if (followed->values || followed->awaited)
            return nullptr;
    }
    if (reference->optional)
        return nullptr;
    return error_as(error_at(&reference->origin, "%s %s/%s does not exist", kind, namespaces[0],
                             reference->name),
                    ERROR_NOT_FOUND);
}

bool lookout_is_reading(const Lookout *lookout) {
    VECTOR_EACH (const Followed, followed, &lookout->followed)
        if (followed->awaited)
            return true;
    return false;
}

void lookout_refresh(Lookout *lookout) {
    if (!lookout)
        return;
    VECTOR_EACH (Followed, followed, &lookout->followed) {
        followed->awaited = true;
        read_object(followed);
    }
}

void lookouts_seek_absent(const KubeClient *client) {
    VECTOR_EACH (Followed, followed, &all_followed) {
        if (followed->client != client || followed->values)
            continue;
        followed->awaited = true;
        read_object(followed);
    }
}

bool lookouts_are_busy(void) {
    VECTOR_EACH (const Followed, followed, &all_followed) {
        VECTOR_EACH (const Lookout, lookout, &followed->lookouts)
            if (followed->awaited || timer_is_running(&lookout->notice))
                return true;
    }
    return false;
}
