#include "agent/kube/plugin.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agent/system/timer.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    OUTPUT_LIMIT = 1 << 20,
    QUOTED_MESSAGE_LIMIT = 400,
};
static const uint64_t run_timeout = 30 * SECONDS;
static const uint64_t longest_lifetime = 24 * HOURS;
static const uint64_t shortest_lifetime = 1 * SECONDS;

static bool is_overridden(const char *variable, const Vector *additions) {
    size_t name_length = strcspn(variable, "=");
    VECTOR_EACH (const char, addition, additions)
        if (strncmp(addition, variable, name_length + 1) == 0)
            return true;
    return false;
}

Child *plugin_start(const KubeconfigExec *exec, ChildCallback *callback, void *context) {
    AUTO_VECTOR Vector environment = {};
    for (char **variable = environ; *variable; variable++)
        if (!is_overridden(*variable, &exec->environment))
            vector_push(nullptr, &environment, *variable);
    VECTOR_EACH (const char, addition, &exec->environment)
        vector_push(nullptr, &environment, addition);
    vector_push(nullptr, &environment, nullptr);
    ChildOptions options = {
        .argv = (const char *const *)exec->argv.items,
        .environment = (const char *const *)environment.items,
        .timeout = run_timeout,
        .output_limit = OUTPUT_LIMIT,
    };
    return child_start(&options, callback, context);
}

/* A wrong clock only makes the plugin run early, or late and after one 401. */
static uint64_t lifetime_until(const char *timestamp) {
    struct tm expiry = {};
    const char *rest = strptime(timestamp, "%Y-%m-%dT%H:%M:%S", &expiry);
    if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &expiry))
        return longest_lifetime;
    long offset = expiry.tm_gmtoff;
    time_t seconds = timegm(&expiry) - offset - time(nullptr);
    if (seconds <= 0)
        return shortest_lifetime;
    uint64_t lifetime = (uint64_t)seconds * SECONDS;
    return lifetime < longest_lifetime ? lifetime - lifetime / 10 : longest_lifetime;
}

static Error *describe_exit(const ChildResult *result) {
    const char *messages = buffer_text(&result->messages);
    size_t length = strcspn(messages, "\n");
    return error_new(ERROR_DENIED, "exit status %d%s%.*s", result->status, length ? ": " : "",
                     length < QUOTED_MESSAGE_LIMIT ? (int)length : QUOTED_MESSAGE_LIMIT, messages);
}

Error *plugin_read(Arena *arena, const ChildResult *result, Kubeconfig *config,
                   uint64_t *out_lifetime) {
    if (result->status != 0)
        return describe_exit(result);
    Node *answer = nullptr;
    TRY(error_wrap(json_parse(arena, buffer_text(&result->output), result->output.length, &answer),
                   "its output is not an ExecCredential"));
    if (!text_equal(NODE_TEXT(answer, "apiVersion"), config->exec.api_version))
        return error_new(ERROR_INVALID, "its output does not have apiVersion %s",
                         config->exec.api_version);
    const Node *status = node_find(answer, "status");
    const char *token = NODE_TEXT(status, "token");
    const char *certificate = NODE_TEXT(status, "clientCertificateData");
    const char *key = NODE_TEXT(status, "clientKeyData");
    if (!*token && !(*certificate && *key))
        return error_new(ERROR_INVALID, "it gave neither a token nor a certificate with its key");
    if (*token)
        config->authorization = arena_format(arena, "Bearer %s", token);
    if (*certificate && *key) {
        config->route.certificate = certificate;
        config->route.key = key;
    }
    *out_lifetime = lifetime_until(NODE_TEXT(status, "expirationTimestamp"));
    return nullptr;
}

Error *plugin_explain(Error *error, const KubeconfigExec *exec) {
    bool may_be_missing = error && error->kind != ERROR_DENIED && error->kind != ERROR_INVALID;
    error = error_wrap(error, "credential plugin %s", (const char *)exec->argv.items[0]);
    if (may_be_missing && exec->install_hint)
        error = error_hint(error, "%s", exec->install_hint);
    return error;
}
