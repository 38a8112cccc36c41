#include "agent/kube/credentials.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "agent/kube/plugin.h"
#include "agent/system/timer.h"
#include "transform/base/digest.h"

static const uint64_t file_check_interval = 100 * MILLISECONDS;
/* The least time between two runs of a failing plugin. */
static const uint64_t plugin_rest = 2 * SECONDS;

struct Credentials {
    Arena source_arena;
    KubeconfigSource source;
    void (*on_ready)(void *context);
    void *context;
    unsigned edition;

    Arena config_arena;
    Kubeconfig config;
    bool loaded;
    Vector files;
    uint64_t files_stamp;
    uint64_t next_file_check;

    Child *plugin;
    Arena grant_arena;
    Kubeconfig granted; /* `config`, with the plugin's token or certificate. */
    Error *plugin_error;
    uint64_t plugin_result_expiry;
};

static uint64_t stamp_of(const Vector *files) {
    uint64_t stamp = 0;
    VECTOR_EACH (const char, path, files) {
        struct stat file;
        if (stat(path, &file) != 0)
            file = (struct stat){};
        uint64_t facts[] = {stamp, file.st_ino, (uint64_t)file.st_size,
                            (uint64_t)file.st_ctim.tv_sec, (uint64_t)file.st_ctim.tv_nsec};
        stamp = digest_quick(facts, sizeof facts);
    }
    return stamp;
}

static bool files_changed(Credentials *credentials) {
    uint64_t now = monotonic_now();
    if (now < credentials->next_file_check)
        return false;
    credentials->next_file_check = now + file_check_interval;
    return stamp_of(&credentials->files) != credentials->files_stamp;
}

static void forget_plugin_result(Credentials *credentials) {
    error_clear(&credentials->plugin_error);
    arena_free(&credentials->grant_arena);
    credentials->plugin_result_expiry = 0;
}

static Error *load(Credentials *credentials) {
    Arena arena = {};
    Kubeconfig config;
    Vector files = {};
    Error *error = kubeconfig_load(&arena, &credentials->source, &config, &files);
    if (error) {
        arena_free(&arena);
        return error;
    }
    arena_free(&credentials->config_arena);
    credentials->config_arena = arena;
    credentials->config = config;
    credentials->files = files;
    credentials->files_stamp = stamp_of(&files);
    credentials->loaded = true;
    credentials->edition++;
    forget_plugin_result(credentials);
    return nullptr;
}

Error *credentials_config(Credentials *credentials, const Kubeconfig **out) {
    /* A file may be caught half written, so what was loaded serves until it is refused. */
    if (!credentials->loaded)
        TRY(load(credentials));
    else if (!credentials->plugin && files_changed(credentials))
        error_free(load(credentials));
    *out = &credentials->config;
    return nullptr;
}

static void on_plugin_ended(void *context, Error *error, ChildResult *result) {
    Credentials *credentials = context;
    credentials->plugin = nullptr;
    forget_plugin_result(credentials);
    credentials->granted = credentials->config;
    uint64_t lifetime = 0;
    if (!error)
        error = plugin_read(&credentials->grant_arena, result, &credentials->granted, &lifetime);
    credentials->plugin_error = plugin_explain(error, &credentials->config.exec);
    credentials->plugin_result_expiry = monotonic_now() + (error ? plugin_rest : lifetime);
    credentials->edition++;
    credentials->on_ready(credentials->context);
}

Error *credentials_get(Credentials *credentials, const Kubeconfig **out) {
    TRY(credentials_config(credentials, out));
    if (credentials->config.exec.argv.count == 0)
        return nullptr;
    if (monotonic_now() < credentials->plugin_result_expiry) {
        *out = &credentials->granted;
        return error_copy(credentials->plugin_error);
    }
    if (!credentials->plugin)
        credentials->plugin = plugin_start(&credentials->config.exec, on_plugin_ended, credentials);
    *out = nullptr;
    return nullptr;
}

unsigned credentials_edition(const Credentials *credentials) {
    return credentials->edition;
}

void credentials_refused(Credentials *credentials, unsigned edition) {
    if (edition == credentials->edition && !credentials->plugin)
        credentials->loaded = false;
}

void credentials_set_source(Credentials *credentials, const KubeconfigSource *source) {
    Arena *arena = &credentials->source_arena;
    arena_free(arena);
    credentials->source = (KubeconfigSource){
        .path = arena_strdup(arena, source->path),
        .context = arena_strdup(arena, source->context),
        .text = arena_strdup(arena, source->text),
        .label = arena_strdup(arena, source->label),
    };
    child_cancel(TAKE(credentials->plugin));
    credentials->loaded = false;
}

Credentials *credentials_new(const KubeconfigSource *source, void (*on_ready)(void *context),
                             void *context) {
    Credentials *credentials = NEW(Credentials);
    credentials->on_ready = on_ready;
    credentials->context = context;
    credentials_set_source(credentials, source);
    return credentials;
}

void credentials_free(Credentials *credentials) {
    child_cancel(credentials->plugin);
    forget_plugin_result(credentials);
    arena_free(&credentials->config_arena);
    arena_free(&credentials->source_arena);
    free(credentials);
}
