#include "agent/kube/remote.h"

#include <stdlib.h>
#include <string.h>

#include "transform/base/digest.h"
#include "transform/base/regex.h"
#include "transform/base/text.h"

#define ALLOWED_NAMESPACES "sinker.influxdata.io/allowed-namespaces"

/* What the users of one Secret share. */
typedef struct {
    Follower *home;
    char *label;
    char *kubeconfig;
    KubeAccess access;
    size_t users;
} Link;

struct KubeRemote {
    Link *link;
    Follow *secret;
    char *key;
    char *foreign_asker; /* nullptr if the Secret is in the asker's own namespace. */
    bool ready;
    Error *error;
    void (*on_change)(void *context);
    void *context;
};

static Vector links;

static Link *join_link(Follower *home, const KubeRemoteSecret *secret) {
    AUTO_FREE char *label = must_format("Secret/%s/%s[%s]", secret->namespace, secret->name,
                                        secret->key ? secret->key : "value");
    VECTOR_EACH (Link, link, &links) {
        if (link->home == home && text_equal(link->label, label)) {
            link->users++;
            return link;
        }
    }
    Link *link = NEW(Link);
    *link = (Link){.home = home, .label = TAKE(label), .users = 1};
    KubeAccess *access = &link->access;
    access->client = kube_client_new(&(KubeconfigSource){.text = "", .label = link->label});
    access->discovery = kube_discovery_new(access->client);
    access->follower = follower_new(access->client, access->discovery);
    vector_push(nullptr, &links, link);
    return link;
}

static void leave_link(Link *link) {
    if (--link->users > 0)
        return;
    vector_remove(&links, link);
    if (links.count == 0)
        vector_clear(&links);
    follower_free(link->access.follower);
    kube_discovery_free(link->access.discovery);
    kube_client_free(link->access.client);
    free(link->label);
    free(link->kubeconfig);
    free(link);
}

static void set_kubeconfig(Link *link, const char *text) {
    if (text_equal(link->kubeconfig, text))
        return;
    text_replace(&link->kubeconfig, text);
    kube_client_set_source(link->access.client,
                           &(KubeconfigSource){.text = text, .label = link->label});
    follower_restart(link->access.follower);
}

static bool allows(Arena *arena, const Node *secret, const char *asker) {
    const char *pattern = NODE_TEXT(secret, "metadata", "annotations", ALLOWED_NAMESPACES);
    Regex *regex = nullptr;
    AUTO_ERROR Error *error = regex_compile(arena, pattern, REGEX_WHOLE, &regex);
    return !error && regex_matches(regex, asker);
}

static Error *decode_kubeconfig(const KubeRemote *remote, const Node *secret, Buffer *out) {
    const char *label = remote->link->label;
    if (!secret)
        return error_new(ERROR_NOT_FOUND, "the kubeconfig %s is missing: no such Secret", label);
    const Node *value = NODE_GET(secret, "data", remote->key ? remote->key : "value");
    if (!value && !remote->key)
        value = NODE_GET(secret, "data", "value.yaml");
    if (!node_text(value) || !base64_decode(out, value->text, value->length))
        return error_new(ERROR_NOT_FOUND, "the kubeconfig %s is missing: no such key", label);
    return nullptr;
}

static Error *read_secret(KubeRemote *remote) {
    Link *link = remote->link;
    AUTO_ARENA Arena arena = {};
    AUTO_BUFFER Buffer text = {};
    const Node *secret = follow_object(remote->secret, &arena);
    AUTO_ERROR Error *error = decode_kubeconfig(remote, secret, &text);
    set_kubeconfig(link, error ? "" : buffer_text(&text));
    /* One message for every cause, which hides whether the Secret exists. */
    if (remote->foreign_asker && !allows(&arena, secret, remote->foreign_asker))
        return error_hint(error_new(ERROR_DENIED, "the kubeconfig %s is not open to namespace %s",
                                    link->label, remote->foreign_asker),
                          "Its annotation " ALLOWED_NAMESPACES " must match that whole name.");
    const Kubeconfig *config = nullptr;
    return error ? TAKE(error) : kube_client_config(link->access.client, &config);
}

static void on_secret_changed(void *context) {
    KubeRemote *remote = context;
    error_clear(&remote->error);
    /* While the home cluster is away, the kubeconfig last seen serves. */
    bool known = follow_is_known(remote->secret);
    remote->error = known ? read_secret(remote)
                          : error_wrap(error_copy(follow_error(remote->secret)),
                                       "reading the kubeconfig %s", remote->link->label);
    remote->ready = known && !remote->error;
    remote->on_change(remote->context);
}

KubeRemote *kube_remote_open(Follower *home, const KubeRemoteSecret *secret,
                             void (*on_change)(void *context), void *context) {
    KubeRemote *remote = NEW(KubeRemote);
    *remote = (KubeRemote){
        .link = join_link(home, secret),
        .key = must_strdup(secret->key),
        .foreign_asker =
            text_equal(secret->asker, secret->namespace) ? nullptr : must_strdup(secret->asker),
        .on_change = on_change,
        .context = context,
    };
    FollowTarget target = {"v1", "Secret", secret->namespace, secret->name, secret->impersonate};
    remote->secret = follow_start(home, &target, on_secret_changed, remote);
    return remote;
}

void kube_remote_close(KubeRemote *remote) {
    if (!remote)
        return;
    follow_stop(remote->secret);
    leave_link(remote->link);
    error_free(remote->error);
    free(remote->key);
    free(remote->foreign_asker);
    free(remote);
}

const KubeAccess *kube_remote_access(const KubeRemote *remote) {
    return &remote->link->access;
}

const char *kube_remote_kubeconfig(const KubeRemote *remote) {
    return remote->ready ? remote->link->kubeconfig : "";
}

bool kube_remote_is_ready(const KubeRemote *remote) {
    return remote->ready;
}

const Error *kube_remote_error(const KubeRemote *remote) {
    return remote->error;
}
