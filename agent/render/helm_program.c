#include "agent/render/helm_program.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/git/url.h"
#include "agent/system/child.h"
#include "agent/system/file.h"
#include "agent/system/heartbeat.h"
#include "agent/system/timer.h"
#include "transform/base/text.h"

#define HELM_TIMEOUT (100 * SECONDS)
#define WORK_PREFIX "syncd-helm-"

enum {
    MESSAGE_LIMIT = 1000
};

const char *helm_folder(Arena *arena, const char *cache) {
    return arena_format(arena, "%s/helm", cache);
}

static void remove_abandoned_work(Arena *arena, const char *parent) {
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (!text_starts_with(entry->d_name, WORK_PREFIX))
            continue;
        pid_t owner = (pid_t)strtol(entry->d_name + strlen(WORK_PREFIX), nullptr, 10);
        if (owner > 0 && kill(owner, 0) != 0 && errno == ESRCH)
            error_free(folder_remove(arena_format(arena, "%s/%s", parent, entry->d_name)));
    }
    closedir(listing);
}

Error *helm_work_folder_make(Arena *arena, const char *parent, const char **out_folder) {
    TRY(folder_make(parent, S_IRWXU));
    remove_abandoned_work(arena, parent);
    *out_folder = mkdtemp(arena_format(arena, "%s/" WORK_PREFIX "%d-XXXXXX", parent, getpid()));
    return *out_folder ? nullptr : error_from_errno("cannot make a folder in %s", parent);
}

void helm_work_folder_remove(const char **folder) {
    if (*folder)
        error_free(folder_remove(*folder));
}

/* With its homes in the work folder, helm has no plugins, repositories or credentials. */
static const char *const *make_environment(Arena *arena, const Helm *helm, const char *folder) {
    static const char *const homes[] = {"HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME",
                                        "TMPDIR"};
    Vector environment = {};
    for (size_t i = 0; i < ARRAY_LENGTH(homes); i++)
        vector_push(arena, &environment, arena_format(arena, "%s=%s", homes[i], folder));
    if (!helm->for_person) {
        vector_push(arena, &environment, arena_format(arena, "HOME=%s", folder));
        vector_push(arena, &environment, "KUBECONFIG=/dev/null");
    }
    size_t own = environment.count;
    for (char **inherited = environ; *inherited; inherited++) {
        bool overruled = false;
        for (size_t i = 0; i < own; i++)
            overruled |= !strncmp(environment.items[i], *inherited, strcspn(*inherited, "=") + 1);
        if (!overruled)
            vector_push(arena, &environment, *inherited);
    }
    vector_push(arena, &environment, nullptr);
    return (const char *const *)environment.items;
}

static Error *describe_failure(const ChildResult *result) {
    const char *message = buffer_text(&result->messages);
    const char *start = strstr(message, "Error: ");
    message = start ? start + strlen("Error: ") : message;
    const char *advice = strstr(message, "\nUse --debug");
    size_t length = advice ? (size_t)(advice - message) : strlen(message);
    while (length > 0 && message[length - 1] == '\n')
        length--;
    AUTO_BUFFER Buffer text = {};
    text_append_printable(&text, message, length < MESSAGE_LIMIT ? length : MESSAGE_LIMIT);
    return error_new(ERROR_INVALID, "helm: %s", text.length > 0 ? text.data : "failed");
}

Error *helm_run(Arena *arena, const Helm *helm, const char *folder, const Vector *arguments,
                Buffer *out) {
    const char *command = helm->command ? helm->command : "helm";
    AUTO_FREE char *absolute = strchr(command, '/') ? realpath(command, nullptr) : nullptr;
    Vector argv = {};
    vector_push(arena, &argv, absolute ? absolute : command);
    VECTOR_EACH (const char, argument, arguments)
        vector_push(arena, &argv, argument);
    vector_push(arena, &argv, nullptr);
    ChildOptions options = {
        .argv = (const char *const *)argv.items,
        .environment = make_environment(arena, helm, folder),
        .folder = folder,
        .timeout = HELM_TIMEOUT,
    };
    heartbeat();
    AUTO_CHILD_RESULT ChildResult result = {};
    TRY(child_run(&options, &result));
    if (result.status != 0)
        return describe_failure(&result);
    buffer_append(out, buffer_text(&result.output), result.output.length);
    return nullptr;
}

static Vector pull_arguments(Arena *arena, const Node *chart) {
    const char *repository = NODE_TEXT(chart, "repo");
    const char *name = NODE_TEXT(chart, "name");
    Vector arguments = {};
    vector_push(arena, &arguments, "pull");
    vector_push(arena, &arguments, "--untar");
    vector_push(arena, &arguments, "--untardir=pulled");
    if (*NODE_TEXT(chart, "version"))
        vector_push(arena, &arguments,
                    arena_format(arena, "--version=%s", NODE_TEXT(chart, "version")));
    if (node_bool(node_find(chart, "devel"), false))
        vector_push(arena, &arguments, "--devel");
    if (text_starts_with(repository, "oci://"))
        name = arena_format(arena, "%s%s%s", repository, text_ends_with(repository, "/") ? "" : "/",
                            name);
    else
        vector_push(arena, &arguments, arena_format(arena, "--repo=%s", repository));
    vector_push(arena, &arguments, "--");
    vector_push(arena, &arguments, name);
    return arguments;
}

const char *helm_pulled_folder(Arena *arena, const Helm *helm, const Node *chart) {
    AUTO_BUFFER Buffer question = {};
    Vector arguments = pull_arguments(arena, chart);
    VECTOR_EACH (const char, argument, &arguments)
        pack_text(&question, argument);
    Sha256 digest = digest_sha256(question.data, question.length);
    AUTO_BUFFER Buffer name = {};
    hex_encode(&name, digest.bytes, SHA256_SIZE / 2);
    return arena_format(arena, "%s/chart-%s", helm_folder(arena, helm->cache), name.data);
}

Error *helm_check_pull(const Node *chart) {
    const char *repository = NODE_TEXT(chart, "repo");
    const char *name = NODE_TEXT(chart, "name");
    if (!text_starts_with(repository, "https://") && !text_starts_with(repository, "http://") &&
        !text_starts_with(repository, "oci://"))
        return error_new(ERROR_INVALID, "repo must start with https://, http:// or oci://");
    if (name[0] == '.' || strchr(name, '/'))
        return error_new(ERROR_INVALID, "%s cannot be the name of a chart in a repository", name);
    const char *host = strstr(repository, "://") + strlen("://");
    if (memchr(host, '@', strcspn(host, "/")))
        return error_new(ERROR_INVALID, "repo may hold no credentials: every user of this host "
                                        "could read them in helm's arguments");
    return nullptr;
}

Error *helm_pull(Arena *arena, const Helm *helm, const Node *chart) {
    TRY(helm_check_pull(chart));
    AUTO_WORK_FOLDER const char *work = nullptr;
    TRY(helm_work_folder_make(arena, helm_folder(arena, helm->cache), &work));
    const char *name = NODE_TEXT(chart, "name");
    Vector arguments = pull_arguments(arena, chart);
    AUTO_BUFFER Buffer ignored = {};
    Error *error = helm_run(arena, helm, work, &arguments, &ignored);
    if (error)
        return error_wrap(error_as(error, ERROR_TRANSIENT), "cannot pull the chart %s from %s",
                          name, url_redact(arena, NODE_TEXT(chart, "repo")));

    /* The copy has to outlast a power cut: the site may be offline afterwards. */
    AUTO_CLOSE int descriptor = open(work, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || syncfs(descriptor) != 0)
        return error_from_errno("cannot write the chart %s", name);
    const char *pulled = arena_format(arena, "%s/pulled/%s", work, name);
    if (rename(pulled, helm_pulled_folder(arena, helm, chart)) != 0 && errno != ENOTEMPTY)
        return error_from_errno("cannot keep the chart %s", name);
    return nullptr;
}
