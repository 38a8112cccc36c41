#include "agent/kube/topic.h"

#include <stdlib.h>

#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    /* Past this many watches for a kind, a broader one is cheaper. */
    MOST_SCOPES = 12
};

/* One watch. */
struct Scope {
    Topic *topic;
    char *namespace; /* nullptr: all. */
    char *name;      /* nullptr: all. */
    KubeWatch *watch;
    bool wanted;
};

static void plan(void *context);

static void tell(Listener *listener) {
    timer_start(&listener->news, 0, listener->on_change, listener->context);
}

static void announce(const Subject *subject) {
    VECTOR_EACH (Listener, listener, &subject->listeners)
        tell(listener);
}

static void set_object(Subject *subject, const Node *object) {
    AUTO_BUFFER Buffer json = {};
    if (object)
        json_write(&json, object, 0);
    if (subject->known && text_equal(json.data, subject->json))
        return;
    subject->known = true;
    text_replace(&subject->json, json.data);
    text_replace(&subject->uid, node_text(NODE_GET(object, "metadata", "uid")));
    announce(subject);
}

static void set_error(Subject *subject, const Error *error) {
    if (text_equal(error ? error->message : nullptr,
                   subject->error ? subject->error->message : nullptr))
        return;
    error_free(subject->error);
    subject->error = error_copy(error);
    announce(subject);
}

static void on_list_begun(void *context) {
    Scope *scope = context;
    VECTOR_EACH (Subject, subject, &scope->topic->subjects)
        if (subject->scope == scope)
            subject->listed = false;
}

static void on_object(void *context, KubeEvent event, Node *object) {
    Scope *scope = context;
    const char *name = NODE_TEXT(object, "metadata", "name");
    const char *namespace = NODE_TEXT(object, "metadata", "namespace");
    VECTOR_EACH (Subject, subject, &scope->topic->subjects) {
        if (subject->scope != scope || !text_equal(subject->name, name) ||
            (scope->topic->kind->namespaced && !text_equal(subject->namespace, namespace)))
            continue;
        subject->listed = true;
        set_object(subject, event == KUBE_DELETED ? nullptr : object);
    }
}

static void on_list_complete(void *context) {
    Scope *scope = context;
    VECTOR_EACH (Subject, subject, &scope->topic->subjects) {
        if (subject->scope != scope)
            continue;
        if (!subject->listed)
            set_object(subject, nullptr);
        set_error(subject, nullptr);
    }
}

static void on_failed(void *context, KubeFault fault, const Error *error) {
    Scope *scope = context;
    Topic *topic = scope->topic;
    if (fault == KUBE_FORBIDDEN && !scope->name) {
        Breadth narrower = scope->namespace ? BREADTH_NAME : BREADTH_NAMESPACE;
        if (narrower > topic->broadest_allowed)
            topic->broadest_allowed = narrower;
        timer_start(&topic->planning, 0, plan, topic);
        return;
    }
    VECTOR_EACH (Subject, subject, &topic->subjects)
        if (subject->scope == scope)
            set_error(subject, error);
}

static Breadth choose_breadth(const Topic *topic) {
    if (topic->subjects.count <= MOST_SCOPES)
        return BREADTH_NAME;
    if (!topic->kind->namespaced)
        return topic->broadest_allowed == BREADTH_CLUSTER ? BREADTH_CLUSTER : BREADTH_NAME;
    AUTO_MAP Map namespaces = {};
    VECTOR_EACH (Subject, subject, &topic->subjects)
        map_put(nullptr, &namespaces, subject->namespace, subject);
    Breadth best = namespaces.count <= MOST_SCOPES ? BREADTH_NAMESPACE : BREADTH_CLUSTER;
    return best > topic->broadest_allowed ? best : topic->broadest_allowed;
}

static Scope *scope_for(Topic *topic, const Subject *subject, Breadth breadth) {
    bool confined = breadth != BREADTH_CLUSTER && topic->kind->namespaced;
    const char *namespace = confined ? subject->namespace : nullptr;
    const char *name = breadth == BREADTH_NAME ? subject->name : nullptr;
    VECTOR_EACH (Scope, scope, &topic->scopes)
        if (text_equal(scope->namespace, namespace) && text_equal(scope->name, name))
            return scope;
    Scope *scope = NEW(Scope);
    *scope = (Scope){topic, .namespace = must_strdup(namespace), .name = must_strdup(name)};
    vector_push(nullptr, &topic->scopes, scope);
    return scope;
}

static void start_watch(Scope *scope) {
    static const KubeWatchHandlers handlers = {on_list_begun, on_object, on_list_complete,
                                               on_failed};
    KubeQuery query = {
        .kind = scope->topic->kind,
        .namespace = scope->namespace,
        .name = scope->name,
        .impersonate = scope->topic->impersonate,
        .full_objects = true,
    };
    scope->watch = kube_watch_start(scope->topic->client, &query, &handlers, scope);
}

static void free_scope(Scope *scope) {
    vector_remove(&scope->topic->scopes, scope);
    kube_watch_stop(scope->watch);
    free(scope->namespace);
    free(scope->name);
    free(scope);
}

static void plan(void *context) {
    Topic *topic = context;
    if (!topic->kind)
        return;
    Breadth breadth = choose_breadth(topic);
    VECTOR_EACH (Subject, subject, &topic->subjects) {
        Scope *scope = scope_for(topic, subject, breadth);
        /* A running watch has passed over a newcomer, so it must list again. */
        if (subject->scope != scope)
            kube_watch_stop(TAKE(scope->watch));
        subject->scope = scope;
        scope->wanted = true;
    }
    for (size_t i = topic->scopes.count; i-- > 0;) {
        Scope *scope = topic->scopes.items[i];
        if (!scope->wanted) {
            free_scope(scope);
            continue;
        }
        scope->wanted = false;
        if (!scope->watch)
            start_watch(scope);
    }
}

static Subject *subject_for(Topic *topic, const char *namespace, const char *name) {
    VECTOR_EACH (Subject, subject, &topic->subjects)
        if (text_equal(subject->name, name) && text_equal(subject->namespace, namespace))
            return subject;
    Subject *subject = NEW(Subject);
    *subject = (Subject){topic, .namespace = must_strdup(namespace), .name = must_strdup(name)};
    vector_push(nullptr, &topic->subjects, subject);
    timer_start(&topic->planning, 0, plan, topic);
    return subject;
}

void topic_add_listener(Topic *topic, const char *namespace, const char *name, Listener *listener) {
    Subject *subject = subject_for(topic, namespace, name);
    listener->subject = subject;
    vector_push(nullptr, &subject->listeners, listener);
    if (subject->known || subject->error)
        tell(listener);
}

void topic_remove_listener(Listener *listener) {
    Subject *subject = listener->subject;
    timer_stop(&listener->news);
    vector_remove(&subject->listeners, listener);
    if (subject->listeners.count > 0)
        return;
    vector_remove(&subject->topic->subjects, subject);
    timer_start(&subject->topic->planning, 0, plan, subject->topic);
    vector_clear(&subject->listeners);
    error_free(subject->error);
    free(subject->namespace);
    free(subject->name);
    free(subject->json);
    free(subject->uid);
    free(subject);
}

void topic_set_kind(Topic *topic, const KubeKind *kind) {
    while (topic->scopes.count > 0)
        free_scope(topic->scopes.items[0]);
    VECTOR_EACH (Subject, subject, &topic->subjects)
        subject->scope = nullptr;
    topic->kind = kind;
    topic->broadest_allowed = BREADTH_CLUSTER;
    timer_start(&topic->planning, 0, plan, topic);
}

void topic_fail(Topic *topic, const Error *error) {
    VECTOR_EACH (Subject, subject, &topic->subjects)
        set_error(subject, error);
}

void topic_free(Topic *topic) {
    topic_set_kind(topic, nullptr);
    timer_stop(&topic->planning);
    vector_clear(&topic->scopes);
    vector_clear(&topic->subjects);
    free(topic->api_version);
    free(topic->kind_name);
    free(topic->impersonate);
    free(topic);
}
