#include "agent/kube/discovery.h"

#include <stdlib.h>

#include "agent/kube/catalog.h"
#include "agent/system/timer.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

static const char accept_aggregated[] =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/* The core group and the named groups are published apart. */
typedef struct {
    KubeDiscovery *discovery;
    const char *path;
    Catalog catalog;
    char *etag;
    char *new_etag;
    Node *new_groups; /* In the aggregated form; nullptr when nothing has changed. */
} Root;

struct KubeDiscovery {
    KubeClient *client;
    Root roots[2];
    bool loaded;
    Vector refreshes;
    Timer next_round;
    /* The round of requests under way. */
    Arena arena;
    size_t outstanding;
    Error *error;
};

struct KubeRefresh {
    KubeDiscovery *discovery;
    KubeRefreshCallback *callback;
    void *context;
    bool in_round; /* The present round began after it asked. */
    Timer delivery;
    Error *error;
};

/* A request for one version's resources, on a server without aggregated discovery. */
typedef struct {
    KubeDiscovery *discovery;
    Node *version;
} VersionFetch;

static void start_round(void *context);

static void deliver(void *context) {
    KubeRefresh *refresh = context;
    KubeRefreshCallback *callback = refresh->callback;
    void *callback_context = refresh->context;
    Error *error = TAKE(refresh->error);
    kube_refresh_cancel(refresh);
    callback(callback_context, error);
}

static void end_round(KubeDiscovery *discovery) {
    for (size_t i = 0; i < ARRAY_LENGTH(discovery->roots); i++) {
        Root *root = &discovery->roots[i];
        const Node *groups = TAKE(root->new_groups);
        if (groups && !discovery->error) {
            catalog_update(&root->catalog, groups);
            text_replace(&root->etag, root->new_etag);
        }
    }
    discovery->loaded |= !discovery->error;
    VECTOR_EACH (KubeRefresh, refresh, &discovery->refreshes) {
        if (!refresh->in_round) {
            timer_start(&discovery->next_round, 0, start_round, discovery);
        } else if (!timer_is_running(&refresh->delivery)) {
            refresh->error = error_copy(discovery->error);
            timer_start(&refresh->delivery, 0, deliver, refresh);
        }
    }
    error_clear(&discovery->error);
    arena_free(&discovery->arena);
}

static void count_answer(KubeDiscovery *discovery) {
    if (--discovery->outstanding == 0)
        end_round(discovery);
}

static void on_version(void *context, KubeReply *reply) {
    const VersionFetch *fetch = context;
    Arena *arena = &fetch->discovery->arena;
    Node *list = nullptr;
    if (!reply->error)
        error_free(json_parse(arena, reply->body, reply->body_length, &list));
    const Node *resources = node_find(list, "resources");
    if (resources)
        node_put(arena, fetch->version, "resources", node_clone(arena, resources));
    else
        node_put_string(arena, fetch->version, "freshness", "Stale");
    count_answer(fetch->discovery);
}

static Node *add_group(Arena *arena, Node *groups, const char *name) {
    Node *group = node_append_map(arena, groups);
    node_put_string(arena, node_put_map(arena, group, "metadata"), "name", name);
    node_put_list(arena, group, "versions");
    return group;
}

static void fetch_version(Root *root, Node *group, const char *version) {
    KubeDiscovery *discovery = root->discovery;
    Arena *arena = &discovery->arena;
    VersionFetch *fetch = ARENA_NEW(arena, VersionFetch);
    fetch->discovery = discovery;
    fetch->version = node_append_map(arena, node_find(group, "versions"));
    node_put_string(arena, fetch->version, "version", version);
    const char *name = NODE_TEXT(group, "metadata", "name");
    KubeRequest request = {
        .path = arena_format(arena, "%s/%s%s%s", root->path, name, *name ? "/" : "", version),
        .group = discovery,
    };
    discovery->outstanding++;
    kube_send(discovery->client, &request, on_version, fetch);
}

/* Builds the aggregated form from an APIVersions or an APIGroupList, a request for each version. */
static Node *fetch_groups(Root *root, const Node *index) {
    Arena *arena = &root->discovery->arena;
    Node *groups = node_new(arena, NODE_LIST, nullptr);
    NODE_EACH (version, node_find(index, "versions"))
        fetch_version(root, add_group(arena, groups, ""), node_text_or_empty(version));
    NODE_EACH (listed, node_find(index, "groups")) {
        Node *group = add_group(arena, groups, NODE_TEXT(listed, "name"));
        const char *preferred = NODE_TEXT(listed, "preferredVersion", "version");
        if (*preferred)
            fetch_version(root, group, preferred);
        NODE_EACH (version, node_find(listed, "versions"))
            if (!text_equal(NODE_TEXT(version, "version"), preferred))
                fetch_version(root, group, NODE_TEXT(version, "version"));
    }
    return groups;
}

static Error *read_root(Root *root, KubeReply *reply) {
    if (reply->error || reply->status == 304)
        return TAKE(reply->error);
    Arena *arena = &root->discovery->arena;
    Node *answer = nullptr;
    error_free(json_parse(arena, reply->body, reply->body_length, &answer));
    const char *kind = NODE_TEXT(answer, "kind");
    if (text_equal(kind, "APIGroupDiscoveryList")) {
        root->new_groups = node_ensure(arena, answer, "items", NODE_LIST, nullptr);
        root->new_etag = arena_strdup(arena, reply->etag);
    } else if (TEXT_IS_ONE_OF(kind, "APIVersions", "APIGroupList")) {
        root->new_groups = fetch_groups(root, answer);
        root->new_etag = nullptr;
    } else {
        return error_new(ERROR_TRANSIENT, "the answer to GET %s is not that of a Kubernetes API",
                         root->path);
    }
    return nullptr;
}

static void on_root(void *context, KubeReply *reply) {
    Root *root = context;
    KubeDiscovery *discovery = root->discovery;
    AUTO_ERROR Error *error = read_root(root, reply);
    if (!discovery->error)
        discovery->error = TAKE(error);
    count_answer(discovery);
}

static void start_round(void *context) {
    KubeDiscovery *discovery = context;
    VECTOR_EACH (KubeRefresh, refresh, &discovery->refreshes)
        refresh->in_round = true;
    for (size_t i = 0; i < ARRAY_LENGTH(discovery->roots); i++) {
        Root *root = &discovery->roots[i];
        KubeRequest request = {
            .path = root->path,
            .accept = accept_aggregated,
            .if_none_match = root->etag,
            .group = discovery,
            .urgent = true,
        };
        discovery->outstanding++;
        kube_send(discovery->client, &request, on_root, root);
    }
}

KubeRefresh *kube_discovery_refresh(KubeDiscovery *discovery, KubeRefreshCallback *callback,
                                    void *context) {
    KubeRefresh *refresh = NEW(KubeRefresh);
    *refresh = (KubeRefresh){.discovery = discovery, .callback = callback, .context = context};
    vector_push(nullptr, &discovery->refreshes, refresh);
    if (discovery->outstanding == 0)
        timer_start(&discovery->next_round, 0, start_round, discovery);
    return refresh;
}

static void free_refresh(KubeRefresh *refresh) {
    timer_stop(&refresh->delivery);
    error_free(refresh->error);
    free(refresh);
}

void kube_refresh_cancel(KubeRefresh *refresh) {
    if (!refresh)
        return;
    vector_remove(&refresh->discovery->refreshes, refresh);
    free_refresh(refresh);
}

KubeDiscovery *kube_discovery_new(KubeClient *client) {
    KubeDiscovery *discovery = NEW(KubeDiscovery);
    discovery->client = client;
    discovery->roots[0] = (Root){.discovery = discovery, .path = "/api"};
    discovery->roots[1] = (Root){.discovery = discovery, .path = "/apis"};
    return discovery;
}

void kube_discovery_free(KubeDiscovery *discovery) {
    if (!discovery)
        return;
    kube_cancel_group(discovery->client, discovery);
    timer_stop(&discovery->next_round);
    VECTOR_EACH (KubeRefresh, refresh, &discovery->refreshes)
        free_refresh(refresh);
    vector_clear(&discovery->refreshes);
    for (size_t i = 0; i < ARRAY_LENGTH(discovery->roots); i++) {
        catalog_clear(&discovery->roots[i].catalog);
        free(discovery->roots[i].etag);
    }
    arena_free(&discovery->arena);
    error_free(discovery->error);
    free(discovery);
}

bool kube_discovery_is_loaded(const KubeDiscovery *discovery) {
    return discovery->loaded;
}

static const Catalog *catalog_for(const KubeDiscovery *discovery, bool named_group) {
    return &discovery->roots[named_group].catalog;
}

bool kube_discovery_is_partial(const KubeDiscovery *discovery, const char *group) {
    return catalog_is_partial(catalog_for(discovery, false), group) ||
           catalog_is_partial(catalog_for(discovery, true), group);
}

const KubeKind *kube_discovery_find(const KubeDiscovery *discovery, const char *api_version,
                                    const char *kind) {
    return catalog_find(catalog_for(discovery, text_contains(api_version, "/")), api_version, kind);
}

const KubeKind *kube_discovery_find_preferred(const KubeDiscovery *discovery, const char *group,
                                              const char *kind) {
    bool named = !text_is_empty(group);
    return catalog_find_preferred(catalog_for(discovery, named), named ? group : "", kind);
}

Vector kube_discovery_kinds(const KubeDiscovery *discovery, Arena *arena, unsigned verbs) {
    Vector kinds = {};
    for (size_t i = 0; i < ARRAY_LENGTH(discovery->roots); i++)
        VECTOR_EACH (const KubeKind, kind, &discovery->roots[i].catalog.preferred)
            if ((kind->verbs & verbs) == verbs)
                vector_push(arena, &kinds, kind);
    return kinds;
}
