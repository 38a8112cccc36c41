#include "agent/kube/kubeconfig_entry.h"

#include <ctype.h>
#include <string.h>

#include "agent/system/file.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    FILE_LIMIT = 16 << 20
};

Error *kubeconfig_read_file(const KubeconfigReader *reader, const char *path, const char **out_text,
                            size_t *out_length) {
    vector_push(reader->arena, reader->files, path);
    AUTO_BUFFER Buffer content = {};
    TRY(file_read(path, FILE_LIMIT, &content));
    *out_text = arena_copy(reader->arena, buffer_text(&content), content.length);
    *out_length = content.length;
    return nullptr;
}

/* Tools write "" and null for what is not set. */
static const Node *find_set(const Node *map, const char *key) {
    const Node *node = node_find(map, key);
    return node_is_nothing(node) || text_equal(node_text(node), "") ? nullptr : node;
}

static const char *find_text(const Node *map, const char *key) {
    return node_text(find_set(map, key));
}

static Error *require_trust(const KubeconfigReader *reader, const Node *node, const char *deed) {
    if (reader->trusted)
        return nullptr;
    return error_at(&node->origin, "%s is refused: a kubeconfig from a cluster may not %s",
                    node->key, deed);
}

static const char *resolve_path(Arena *arena, const Node *node) {
    const char *path = node_text_or_empty(node);
    const char *file = node->origin.file;
    const char *slash = file ? strrchr(file, '/') : nullptr;
    if (*path == '/' || !slash)
        return path;
    return arena_format(arena, "%.*s/%s", (int)(slash - file), file, path);
}

static Error *read_named_file(const KubeconfigReader *reader, const Node *node, const char **out) {
    TRY(require_trust(reader, node, "name a file"));
    size_t length = 0;
    Error *error = kubeconfig_read_file(reader, resolve_path(reader->arena, node), out, &length);
    return error_locate(error_wrap(error, "%s", node->key), &node->origin);
}

/* Reads `KEY-data`, which is base64, or else the file that KEY names. */
static Error *read_pem(const KubeconfigReader *reader, const Node *map, const char *key,
                       const char **out) {
    const Node *file = find_set(map, key);
    const Node *data = find_set(map, arena_format(reader->arena, "%s-data", key));
    if (file)
        TRY(require_trust(reader, file, "name a file"));
    if (data) {
        AUTO_BUFFER Buffer decoded = {};
        const char *text = node_text_or_empty(data);
        if (!base64_decode(&decoded, text, strlen(text)))
            return error_at(&data->origin, "%s is not base64", data->key);
        *out = arena_strdup(reader->arena, buffer_text(&decoded));
    } else if (file) {
        TRY(read_named_file(reader, file, out));
    }
    const Node *used = data ? data : file;
    if (used && !text_contains(*out, "-----BEGIN "))
        return error_at(&used->origin, "%s does not hold PEM text", used->key);
    return nullptr;
}

static bool is_one_word(const char *text) {
    for (; *text; text++)
        if (!isgraph((uint8_t)*text))
            return false;
    return true;
}

static Error *read_server(const KubeconfigReader *reader, const Node *cluster) {
    const Node *node = find_set(cluster, "server");
    if (!node)
        return error_at(&cluster->origin, "the cluster has no server");
    const char *text = node_text_or_empty(node);
    char *server =
        arena_format(reader->arena, "%s%s", text_contains(text, "://") ? "" : "https://", text);
    for (size_t length = strlen(server); length > 0 && server[length - 1] == '/';)
        server[--length] = '\0';
    if (!(text_starts_with(server, "https://") || text_starts_with(server, "http://")) ||
        strpbrk(server, "@?#") || !is_one_word(server))
        return error_at(&node->origin, "server must be a URL such as https://host:6443, with no "
                                       "user or query");
    reader->config->server = server;
    return nullptr;
}

static Error *read_proxy(const KubeconfigReader *reader, const Node *cluster) {
    const Node *node = find_set(cluster, "proxy-url");
    if (!node)
        return nullptr;
    const char *url = node_text_or_empty(node);
    bool socks = text_starts_with(url, "socks5://");
    if (!socks && !text_starts_with(url, "http://") && !text_starts_with(url, "https://"))
        return error_at(&node->origin, "proxy-url must begin with http://, https:// or socks5://");
    /* libcurl would take a path for that of a socket on this host. */
    const char *address = strstr(url, "://") + strlen("://");
    const char *path = strchr(address, '/');
    if (path && path[1])
        return error_at(&node->origin, "proxy-url may not have a path");
    /* As for kubectl, it is the proxy that looks up the server's name. */
    reader->config->route.proxy =
        socks ? arena_format(reader->arena, "socks5h://%s", address) : url;
    return nullptr;
}

Error *kubeconfig_read_cluster(const KubeconfigReader *reader, const Node *cluster) {
    HttpRoute *route = &reader->config->route;
    TRY(read_server(reader, cluster));
    TRY(read_proxy(reader, cluster));
    TRY(read_pem(reader, cluster, "certificate-authority", &route->authorities));
    route->server_name = find_text(cluster, "tls-server-name");
    const Node *insecure = node_find(cluster, "insecure-skip-tls-verify");
    route->insecure = node_bool(insecure, false);
    if (route->insecure && route->authorities)
        return error_at(&insecure->origin,
                        "insecure-skip-tls-verify cannot go with a certificate authority");
    return nullptr;
}

static Error *read_token(const KubeconfigReader *reader, const Node *node, bool names_file) {
    const char *text = node_text_or_empty(node);
    if (names_file)
        TRY(read_named_file(reader, node, &text));
    if (text_starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    text += strspn(text, " \t\r\n");
    size_t length = strlen(text);
    while (length > 0 && isspace((uint8_t)text[length - 1]))
        length--;
    const char *token = arena_copy(reader->arena, text, length);
    if (!*token || !is_one_word(token))
        return error_at(&node->origin, "%s must hold one word of printable characters", node->key);
    reader->config->authorization = arena_format(reader->arena, "Bearer %s", token);
    return nullptr;
}

static Error *read_authorization(const KubeconfigReader *reader, const Node *user) {
    if (find_set(user, "tokenFile"))
        return read_token(reader, find_set(user, "tokenFile"), true);
    if (find_set(user, "token"))
        return read_token(reader, find_set(user, "token"), false);
    if (find_set(user, "username")) {
        const char *pair = arena_format(reader->arena, "%s:%s", NODE_TEXT(user, "username"),
                                        NODE_TEXT(user, "password"));
        AUTO_BUFFER Buffer encoded = {};
        base64_encode(&encoded, pair, strlen(pair));
        reader->config->authorization = arena_format(reader->arena, "Basic %s", encoded.data);
    }
    return nullptr;
}

static void add_impersonation(const KubeconfigReader *reader, const char *header,
                              const Node *value) {
    if (node_text(value))
        vector_push(reader->arena, &reader->config->impersonation,
                    arena_format(reader->arena, "Impersonate-%s: %s", header, value->text));
}

static void read_impersonation(const KubeconfigReader *reader, const Node *user) {
    add_impersonation(reader, "User", find_set(user, "as"));
    add_impersonation(reader, "Uid", find_set(user, "as-uid"));
    NODE_EACH (group, node_find(user, "as-groups"))
        add_impersonation(reader, "Group", group);
    const Node *extras = node_find(user, "as-user-extra");
    NODE_EACH (extra, node_is_map(extras) ? extras : nullptr) {
        AUTO_BUFFER Buffer header = {};
        buffer_append_text(&header, "Extra-");
        http_append_escaped(&header, extra->key);
        NODE_EACH (value, extra)
            add_impersonation(reader, header.data, value);
    }
}

static void describe_cluster(const KubeconfigReader *reader, const Node *cluster, Node *out) {
    Arena *arena = reader->arena;
    const HttpRoute *route = &reader->config->route;
    node_put_string(arena, out, "server", reader->config->server);
    node_put_string(arena, out, "tls-server-name", route->server_name);
    node_put_string(arena, out, "proxy-url", find_text(cluster, "proxy-url"));
    if (route->insecure)
        node_put_bool(arena, out, "insecure-skip-tls-verify", true);
    if (route->authorities) {
        AUTO_BUFFER Buffer encoded = {};
        base64_encode(&encoded, route->authorities, strlen(route->authorities));
        node_put_string(arena, out, "certificate-authority-data", encoded.data);
    }
    NODE_EACH (named, node_find(cluster, "extensions"))
        if (text_equal(NODE_TEXT(named, "name"), "client.authentication.k8s.io/exec") &&
            find_set(named, "extension"))
            node_put(arena, out, "config", node_clone(arena, find_set(named, "extension")));
}

static const char *exec_info(const KubeconfigReader *reader, const Node *exec,
                             const Node *cluster) {
    Arena *arena = reader->arena;
    Node *info = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, info, "kind", "ExecCredential");
    node_put_string(arena, info, "apiVersion", reader->config->exec.api_version);
    Node *spec = node_put_map(arena, info, "spec");
    node_put_bool(arena, spec, "interactive", false);
    if (node_bool(node_find(exec, "provideClusterInfo"), false))
        describe_cluster(reader, cluster, node_put_map(arena, spec, "cluster"));
    return arena_format(arena, "KUBERNETES_EXEC_INFO=%s", json_text(arena, info, 0));
}

static Error *read_exec(const KubeconfigReader *reader, const Node *node, const Node *cluster) {
    Arena *arena = reader->arena;
    KubeconfigExec *exec = &reader->config->exec;
    const Node *command = find_set(node, "command");
    if (!node_text(command))
        return error_at(&node->origin, "exec needs a command");
    exec->api_version = NODE_TEXT(node, "apiVersion");
    if (!TEXT_IS_ONE_OF(exec->api_version, "client.authentication.k8s.io/v1",
                        "client.authentication.k8s.io/v1beta1"))
        return error_at(&node->origin,
                        "exec needs apiVersion client.authentication.k8s.io/v1 or v1beta1");
    if (text_equal(NODE_TEXT(node, "interactiveMode"), "Always"))
        return error_at(&node->origin,
                        "the plugin needs a terminal, which a service does not have");
    exec->install_hint = find_text(node, "installHint");
    vector_push(arena, &exec->argv,
                strchr(command->text, '/') ? resolve_path(arena, command) : command->text);
    NODE_EACH (argument, node_find(node, "args"))
        vector_push(arena, &exec->argv, node_text_or_empty(argument));
    vector_push(arena, &exec->argv, nullptr);
    NODE_EACH (variable, node_find(node, "env"))
        vector_push(arena, &exec->environment,
                    arena_format(arena, "%s=%s", NODE_TEXT(variable, "name"),
                                 NODE_TEXT(variable, "value")));
    vector_push(arena, &exec->environment, exec_info(reader, node, cluster));
    return nullptr;
}

Error *kubeconfig_read_user(const KubeconfigReader *reader, const Node *user, const Node *cluster) {
    const Node *exec = find_set(user, "exec");
    if (exec)
        TRY(require_trust(reader, exec, "run a program"));
    const Node *provider = find_set(user, "auth-provider");
    if (provider)
        return error_hint(error_at(&provider->origin, "auth-provider is not supported"),
                          "Use the provider's exec plugin, a token or a client certificate.");
    HttpRoute *route = &reader->config->route;
    TRY(read_pem(reader, user, "client-certificate", &route->certificate));
    TRY(read_pem(reader, user, "client-key", &route->key));
    if (!route->certificate != !route->key)
        return error_at(&user->origin, "a client certificate and its key must be given together");
    TRY(read_authorization(reader, user));
    read_impersonation(reader, user);
    /* As for kubectl, a plugin is not asked for what the file already gives. */
    bool needs_plugin = exec && !reader->config->authorization && !route->certificate;
    return needs_plugin ? read_exec(reader, exec, cluster) : nullptr;
}
