#include "agent/kube/kubeconfig.h"

#include <stdlib.h>
#include <string.h>

#include "agent/kube/kubeconfig_entry.h"
#include "transform/base/text.h"
#include "transform/tree/yaml.h"

#define SERVICE_ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"

static Error *add_document(Arena *arena, const char *file, const char *text, size_t length,
                           Vector *documents) {
    Node *document = nullptr;
    TRY(yaml_parse_one(arena, file, text, length, YAML_LAST_KEY_WINS, &document));
    if (!node_is_map(document) && !node_is_nothing(document))
        return error_at(&document->origin, "this is not a kubeconfig, which is a map with "
                                           "clusters, users and contexts");
    vector_push(arena, documents, document);
    return nullptr;
}

/* As for kubectl, a missing file in a list is skipped. It is an error only if all are missing. */
static Error *read_documents(const KubeconfigReader *reader, const char *paths, Vector *documents) {
    AUTO_ERROR Error *missing = nullptr;
    char *rest = arena_strdup(reader->arena, paths);
    for (char *path; (path = strsep(&rest, ":"));) {
        if (!*path)
            continue;
        const char *text = nullptr;
        size_t length = 0;
        AUTO_ERROR Error *error = kubeconfig_read_file(reader, path, &text, &length);
        if (!error)
            TRY(add_document(reader->arena, path, text, length, documents));
        else if (error->kind != ERROR_NOT_FOUND)
            return TAKE(error);
        else if (!missing)
            missing = TAKE(error);
    }
    return documents->count == 0 ? TAKE(missing) : nullptr;
}

/* Finds `name` in the lists called `what` + "s". The first file that has it wins. */
static Error *find_entry(const Vector *documents, const char *what, const char *name,
                         const Origin *asker, const Node **out_entry) {
    AUTO_FREE char *list = must_format("%ss", what);
    NearMiss search = {.wanted = name};
    VECTOR_EACH (const Node, document, documents) {
        NODE_EACH (named, node_find(document, list)) {
            if (text_equal(NODE_TEXT(named, "name"), name)) {
                *out_entry = node_find(named, what) ? node_find(named, what) : named;
                return nullptr;
            }
            near_miss_offer(&search, NODE_TEXT(named, "name"));
        }
    }
    Error *error = error_at(asker, "there is no %s named \"%s\"", what, name);
    return search.best ? error_hint(error, "Did you mean \"%s\"?", search.best) : error;
}

static Error *find_context(const Vector *documents, const char *wanted, const char *label,
                           const Node **out_context) {
    Origin whole = {.file = label};
    if (!text_is_empty(wanted))
        return find_entry(documents, "context", wanted, &whole, out_context);
    VECTOR_EACH (const Node, document, documents) {
        const Node *current = node_find(document, "current-context");
        if (*node_text_or_empty(current))
            return find_entry(documents, "context", current->text, &current->origin, out_context);
    }
    const Node *contexts =
        documents->count == 1 ? node_find(documents->items[0], "contexts") : nullptr;
    if (node_count(contexts) == 1)
        return find_entry(documents, "context", NODE_TEXT(node_at(contexts, 0), "name"), &whole,
                          out_context);
    return error_at(&whole, "no context is chosen: current-context is not set");
}

static Error *read_context(const KubeconfigReader *reader, const Vector *documents,
                           const Node *context) {
    const Node *cluster_name = node_find(context, "cluster");
    if (!*node_text_or_empty(cluster_name))
        return error_at(&context->origin, "the context names no cluster");
    const Node *cluster = nullptr;
    TRY(find_entry(documents, "cluster", cluster_name->text, &cluster_name->origin, &cluster));
    TRY(kubeconfig_read_cluster(reader, cluster));
    if (*NODE_TEXT(context, "namespace"))
        reader->config->namespace = NODE_TEXT(context, "namespace");

    const Node *user_name = node_find(context, "user");
    if (!*node_text_or_empty(user_name))
        return nullptr;
    const Node *user = nullptr;
    TRY(find_entry(documents, "user", user_name->text, &user_name->origin, &user));
    return kubeconfig_read_user(reader, user, cluster);
}

static Error *load_service_account(const KubeconfigReader *reader, const char *host) {
    Arena *arena = reader->arena;
    const char *port = getenv("KUBERNETES_SERVICE_PORT");
    Node *cluster = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, cluster, "server",
                    arena_format(arena,
                                 text_contains(host, ":") ? "https://[%s]:%s" : "https://%s:%s",
                                 host, text_is_empty(port) ? "443" : port));
    node_put_string(arena, cluster, "certificate-authority", SERVICE_ACCOUNT_FOLDER "/ca.crt");
    Node *user = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, user, "tokenFile", SERVICE_ACCOUNT_FOLDER "/token");
    TRY(kubeconfig_read_cluster(reader, cluster));
    TRY(kubeconfig_read_user(reader, user, cluster));

    const char *namespace = "";
    size_t length = 0;
    error_free(
        kubeconfig_read_file(reader, SERVICE_ACCOUNT_FOLDER "/namespace", &namespace, &length));
    if (*namespace)
        reader->config->namespace = arena_copy(arena, namespace, strcspn(namespace, "\r\n"));
    return nullptr;
}

static const char *default_paths(Arena *arena) {
    const char *listed = getenv("KUBECONFIG");
    const char *home = getenv("HOME");
    if (!text_is_empty(listed))
        return listed;
    return text_is_empty(home) ? "" : arena_format(arena, "%s/.kube/config", home);
}

static Error *load_without_file(const KubeconfigReader *reader, const char *tried) {
    const char *host = getenv("KUBERNETES_SERVICE_HOST");
    if (!text_is_empty(host))
        return error_wrap(load_service_account(reader, host), "the pod's service account");
    return error_hint(
        error_new(ERROR_NOT_FOUND, "none was given%s%s", *tried ? ", and there is no " : "", tried),
        "Name one with --kubeconfig, $KUBECONFIG or clusters.NAME.kubeconfig.");
}

static Error *load(const KubeconfigReader *reader, const KubeconfigSource *source) {
    Vector documents = {};
    const char *label = source->path;
    if (source->text) {
        label = source->label ? source->label : "text";
        TRY(add_document(reader->arena, label, source->text, strlen(source->text), &documents));
    } else if (source->path) {
        TRY(read_documents(reader, source->path, &documents));
    } else {
        label = default_paths(reader->arena);
        AUTO_ERROR Error *error = read_documents(reader, label, &documents);
        if (error && error->kind != ERROR_NOT_FOUND)
            return TAKE(error);
        if (documents.count == 0)
            return load_without_file(reader, label);
    }
    const Node *context = nullptr;
    TRY(find_context(&documents, source->context, label, &context));
    return read_context(reader, &documents, context);
}

Error *kubeconfig_load(Arena *arena, const KubeconfigSource *source, Kubeconfig *out,
                       Vector *out_files) {
    Kubeconfig config = {.namespace = "default"};
    KubeconfigReader reader = {arena, out_files, .trusted = !source->text, .config = &config};
    TRY(error_wrap(load(&reader, source), "kubeconfig"));
    *out = config;
    return nullptr;
}
