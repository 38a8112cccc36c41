/* Owners are found from below: the few precious objects are listed, and their ownerReferences are
 * followed upwards until they end. */
#include "agent/daemon/prune/fallout.h"

#include <stdlib.h>
#include <string.h>

#include "agent/kube/request.h"
#include "agent/system/timer.h"
#include "store/objects.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

static const struct {
    const char *group;
    const char *kind;
} precious_kinds[] = {
    {"", "PersistentVolumeClaim"},
    {"", "PersistentVolume"},
    {"", "Namespace"},
    {"apiextensions.k8s.io", "CustomResourceDefinition"},
};

struct Fallout {
    KubeClient *client;
    const KubeDiscovery *discovery;
    const char *impersonate;
    Arena *results;
    const Vector *subjects;
    FalloutProtection *protects;
    FalloutCallback *callback;
    void *context;

    Arena arena;
    Map by_uid;     /* The subjects. */
    Map namespaces; /* Those that hold a subject. */
    bool has_cluster_scoped;
    Map owners_seen; /* By uid. */
    Vector probes;
    size_t pending;
    Error *error;
    Timer end_timer;
};

/* One list, or one look at an owner. */
typedef struct {
    Fallout *fallout;
    KubeQuery query;
    KubeList *list;
    KubeCall *call;
    FalloutSubject *container; /* Whose contents are listed, or nullptr. */
    const char *uid;           /* Of the owner. */
    const char *precious;      /* The label of what that owns. */
} Probe;

void fallout_cancel(Fallout *fallout) {
    if (!fallout)
        return;
    VECTOR_EACH (Probe, probe, &fallout->probes) {
        kube_list_cancel(probe->list);
        kube_cancel(probe->call);
    }
    timer_stop(&fallout->end_timer);
    error_free(fallout->error);
    arena_free(&fallout->arena);
    free(fallout);
}

static void on_end(void *context) {
    Fallout *fallout = context;
    FalloutCallback *callback = fallout->callback;
    void *callback_context = fallout->context;
    Error *error = TAKE(fallout->error);
    fallout_cancel(fallout);
    callback(callback_context, error);
}

static Probe *probe_new(Fallout *fallout, const KubeQuery *query) {
    Probe *probe = ARENA_NEW(&fallout->arena, Probe);
    *probe = (Probe){.fallout = fallout, .query = *query};
    vector_push(&fallout->arena, &fallout->probes, probe);
    fallout->pending++;
    return probe;
}

/* `error` fails the whole search, and may be nullptr. */
static void probe_end(Probe *probe, const Error *error) {
    Fallout *fallout = probe->fallout;
    probe->list = nullptr;
    probe->call = nullptr;
    if (!fallout->error)
        fallout->error = error_copy(error);
    if (--fallout->pending == 0 || fallout->error)
        timer_start(&fallout->end_timer, 0, on_end, fallout);
}

static char *label_of(Arena *arena, const KubeKind *kind, const Node *object) {
    return object_label(arena, &(ObjectId){kind->group, kind->kind,
                                           NODE_TEXT(object, "metadata", "namespace"),
                                           NODE_TEXT(object, "metadata", "name")});
}

/* Any object can be made an owner, but these are the ones that controllers make so. */
static bool often_owns_storage(const KubeKind *kind) {
    return TEXT_IS_ONE_OF(kind->kind, "StatefulSet", "Pod") ||
           (text_contains(kind->group, ".") && !text_ends_with(kind->group, ".k8s.io"));
}

/* Holding everything would end pruning for an agent with narrow rights. */
static void doubt_likely_owners(const Probe *probe) {
    const Fallout *fallout = probe->fallout;
    const KubeQuery *query = &probe->query;
    VECTOR_EACH (FalloutSubject, subject, fallout->subjects) {
        const KubeRef *object = &subject->object;
        if (subject->owns || !object->kind || !often_owns_storage(object->kind))
            continue;
        if (!object->kind->namespaced || text_equal(object->namespace, query->namespace))
            subject->owns =
                arena_format(fallout->results, "what cannot be known without permission to read %s",
                             query->kind->plural);
    }
}

static void follow_owners(Fallout *fallout, const Node *object, const char *precious);
static void on_owner(void *context, KubeReply *reply);

static void ask_for_owner(Probe *probe) {
    Fallout *fallout = probe->fallout;
    const KubeRef owner = {probe->query.kind, probe->query.namespace, probe->query.name};
    KubeRequest request = kube_get_request(&fallout->arena, &owner);
    request.accept = KUBE_ACCEPT_METADATA;
    request.impersonate = probe->query.impersonate;
    probe->call = kube_send(fallout->client, &request, on_owner, probe);
}

static void on_owner(void *context, KubeReply *reply) {
    Probe *probe = context;
    if (reply->fault == KUBE_FORBIDDEN && TAKE(probe->query.impersonate)) {
        ask_for_owner(probe);
        return;
    }
    AUTO_ARENA Arena arena = {};
    Node *owner = nullptr;
    AUTO_ERROR Error *error = reply->error
                                  ? TAKE(reply->error)
                                  : json_parse(&arena, reply->body, reply->body_length, &owner);
    if (!error && text_equal(NODE_TEXT(owner, "metadata", "uid"), probe->uid))
        follow_owners(probe->fallout, owner, probe->precious);
    if (reply->fault == KUBE_FORBIDDEN)
        doubt_likely_owners(probe);
    bool is_answered = reply->fault == KUBE_FORBIDDEN || reply->fault == KUBE_NOT_FOUND ||
                       reply->fault == KUBE_KIND_NOT_SERVED || reply->fault == KUBE_INVALID;
    probe_end(probe, is_answered ? nullptr : error);
}

static const KubeKind *kind_of_owner(Fallout *fallout, const Node *reference) {
    char *group = arena_strdup(&fallout->arena, NODE_TEXT(reference, "apiVersion"));
    char *slash = strchr(group, '/');
    *(slash ? slash : group) = '\0';
    return kube_discovery_find_preferred(fallout->discovery, group, NODE_TEXT(reference, "kind"));
}

/* It goes on past a subject, whose own owner may be a subject too. */
static void follow_owners(Fallout *fallout, const Node *object, const char *precious) {
    Arena *arena = &fallout->arena;
    NODE_EACH (reference, NODE_GET(object, "metadata", "ownerReferences")) {
        if (map_get(&fallout->owners_seen, NODE_TEXT(reference, "uid")))
            continue;
        const char *uid = arena_strdup(arena, NODE_TEXT(reference, "uid"));
        map_put(arena, &fallout->owners_seen, uid, uid);
        FalloutSubject *subject = map_get(&fallout->by_uid, uid);
        if (subject)
            subject->owns = arena_strdup(fallout->results, precious);

        const KubeQuery query = {
            .kind = kind_of_owner(fallout, reference),
            .namespace = arena_strdup(arena, NODE_TEXT(object, "metadata", "namespace")),
            .name = arena_strdup(arena, NODE_TEXT(reference, "name")),
            .impersonate = fallout->impersonate,
        };
        if (!query.kind || (query.kind->namespaced && !query.namespace[0]))
            continue;
        Probe *probe = probe_new(fallout, &query);
        probe->uid = uid;
        probe->precious = arena_strdup(arena, precious);
        ask_for_owner(probe);
    }
}

static void on_listed(void *context, [[maybe_unused]] KubeEvent event, Node *object) {
    const Probe *probe = context;
    Fallout *fallout = probe->fallout;
    const KubeKind *kind = probe->query.kind;
    AUTO_ARENA Arena arena = {};
    if (!probe->container) {
        if (fallout->has_cluster_scoped ||
            map_get(&fallout->namespaces, NODE_TEXT(object, "metadata", "namespace")))
            follow_owners(fallout, object, label_of(&arena, kind, object));
        return;
    }
    const char *reason =
        probe->container->shelters ? nullptr : fallout->protects(fallout->context, kind, object);
    if (reason)
        probe->container->shelters =
            arena_format(fallout->results, "%s, %s", label_of(&arena, kind, object), reason);
}

static void on_list_end(void *context, KubeFault fault, const Error *error, const char *version);

static void start_list(Fallout *fallout, const KubeQuery *query, FalloutSubject *container) {
    Probe *probe = probe_new(fallout, query);
    probe->container = container;
    probe->list = kube_list(fallout->client, query, on_listed, on_list_end, probe);
}

/* The app's account may see less than the agent's, and the agent's only some namespaces. */
static bool retry_forbidden(const Probe *probe) {
    Fallout *fallout = probe->fallout;
    KubeQuery query = probe->query;
    if (TAKE(query.impersonate)) {
        start_list(fallout, &query, probe->container);
        return true;
    }
    if (probe->container || query.namespace || !query.kind->namespaced)
        return false;
    query.impersonate = fallout->impersonate;
    MAP_EACH (slot, &fallout->namespaces) {
        query.namespace = slot->key;
        start_list(fallout, &query, nullptr);
    }
    return fallout->namespaces.count > 0;
}

static void on_list_end(void *context, KubeFault fault, const Error *error,
                        [[maybe_unused]] const char *version) {
    Probe *probe = context;
    FalloutSubject *container = probe->container;
    bool is_hidden =
        fault == KUBE_FORBIDDEN ? !retry_forbidden(probe) : container && fault == KUBE_SERVER_FAULT;
    if (is_hidden && !container)
        doubt_likely_owners(probe);
    if (is_hidden && container && !container->shelters)
        container->shelters = arena_format(probe->fallout->results, "%s that cannot be listed",
                                           probe->query.kind->plural);
    bool is_answered = is_hidden || fault == KUBE_FORBIDDEN || fault == KUBE_KIND_NOT_SERVED;
    probe_end(probe, is_answered ? nullptr : error);
}

static void search_contents(Fallout *fallout, FalloutSubject *subject) {
    const KubeRef *object = &subject->object;
    bool is_namespace = !object->kind->group[0] && text_equal(object->kind->kind, "Namespace");
    bool is_definition = text_equal(object->kind->group, "apiextensions.k8s.io");
    if (!is_namespace && !is_definition)
        return;
    /* A CRD's name is its plural and its group. */
    const char *dot = is_definition ? strchr(object->name, '.') : nullptr;
    if (kube_discovery_is_partial(fallout->discovery, dot ? dot + 1 : nullptr))
        subject->shelters = "objects that cannot be listed while an API group is unavailable";

    AUTO_ARENA Arena arena = {};
    const Vector kinds =
        kube_discovery_kinds(fallout->discovery, &arena, KUBE_VERB_LIST | KUBE_VERB_DELETE);
    VECTOR_EACH (const KubeKind, kind, &kinds) {
        bool is_inside = is_namespace
                             ? kind->namespaced && !text_equal(kind->kind, "Event")
                             : text_equal(arena_format(&arena, "%s.%s", kind->plural, kind->group),
                                          object->name);
        const KubeQuery query = {.kind = kind,
                                 .namespace = is_namespace ? object->name : nullptr,
                                 .impersonate = fallout->impersonate};
        if (is_inside && !subject->shelters)
            start_list(fallout, &query, subject);
    }
}

static void index_subject(Fallout *fallout, FalloutSubject *subject) {
    const KubeRef *object = &subject->object;
    if (subject->uid)
        map_put(&fallout->arena, &fallout->by_uid, subject->uid, subject);
    if (!object->kind->namespaced)
        fallout->has_cluster_scoped = true;
    else
        map_put(&fallout->arena, &fallout->namespaces, object->namespace, subject);
}

/* What is in a namespace can own only what is in the same one. */
static void search_owned(Fallout *fallout) {
    bool is_one_namespace = !fallout->has_cluster_scoped && fallout->namespaces.count == 1;
    for (size_t i = 0; i < ARRAY_LENGTH(precious_kinds) && fallout->by_uid.count > 0; i++) {
        const KubeQuery query = {
            .kind = kube_discovery_find_preferred(fallout->discovery, precious_kinds[i].group,
                                                  precious_kinds[i].kind),
            .namespace = is_one_namespace ? map_next(&fallout->namespaces, nullptr)->key : nullptr,
            .impersonate = fallout->impersonate,
        };
        if (query.kind && (query.kind->namespaced || fallout->has_cluster_scoped))
            start_list(fallout, &query, nullptr);
    }
}

Fallout *fallout_search(KubeClient *client, const KubeDiscovery *discovery, const char *impersonate,
                        Arena *arena, const Vector *subjects, FalloutProtection *protects,
                        FalloutCallback *callback, void *context) {
    Fallout *fallout = NEW(Fallout);
    *fallout = (Fallout){.client = client,
                         .discovery = discovery,
                         .results = arena,
                         .subjects = subjects,
                         .protects = protects,
                         .callback = callback,
                         .context = context};
    fallout->impersonate = arena_strdup(&fallout->arena, impersonate);
    VECTOR_EACH (FalloutSubject, subject, subjects) {
        if (!subject->object.kind)
            continue;
        index_subject(fallout, subject);
        search_contents(fallout, subject);
    }
    search_owned(fallout);
    if (fallout->pending == 0)
        timer_start(&fallout->end_timer, 0, on_end, fallout);
    return fallout;
}
