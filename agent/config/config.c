#include "agent/config/config.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/config/app_fields.h"
#include "agent/config/config_fields.h"
#include "agent/config/link.h"
#include "agent/system/file.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/yaml.h"

#define DEFAULT_CONFIG_FILE "/etc/syncd/config.yaml"
#define SYSTEM_STATE_FOLDER "/var/lib/syncd"

enum {
    CONFIG_SIZE_LIMIT = 16 * 1024 * 1024,
    DERIVED_NAME_LIMIT = 63,
};

static const char *environment(const char *name) {
    const char *value = getenv(name);
    return text_is_empty(value) ? nullptr : value;
}

const char *config_path(const char *option) {
    const char *path = option ? option : environment("SYNCD_CONFIG");
    return path ? path : DEFAULT_CONFIG_FILE;
}

static const char *service_state_folder(Arena *arena) {
    const char *folders = environment("STATE_DIRECTORY");
    return folders ? arena_copy(arena, folders, strcspn(folders, ":")) : SYSTEM_STATE_FOLDER;
}

/* For the form with no file, which people also try from their own account. */
static const char *own_state_folder(Arena *arena) {
    if (geteuid() == 0 || environment("STATE_DIRECTORY"))
        return service_state_folder(arena);
    if (environment("XDG_STATE_HOME"))
        return arena_format(arena, "%s/syncd", environment("XDG_STATE_HOME"));
    if (environment("HOME"))
        return arena_format(arena, "%s/.local/state/syncd", environment("HOME"));
    return SYSTEM_STATE_FOLDER;
}

static Error *start_reading(Arena *arena, const char *folder, Reading *out_reading) {
    AUTO_FREE char *absolute = realpath(folder, nullptr);
    if (!absolute)
        return error_from_errno("cannot resolve %s", folder);
    *out_reading = (Reading){.arena = arena, .folder = arena_strdup(arena, absolute)};
    return nullptr;
}

/* No setting is a number, and a tag or a variable written as 1.10 must not become 1.1. */
static void keep_spelling(Arena *arena, Node *node, const Node *written) {
    if (node_text(node) && node->kind != NODE_BOOL && node_text(written))
        node_set_scalar(arena, node, NODE_STRING, written->text, written->length, nullptr);
    for (size_t i = 0; i < node_count(node); i++)
        keep_spelling(arena, node_at(node, i), node_at(written, i));
}

static Error *parse_file(Arena *arena, const char *path, Reading *out_reading, Node **out_root) {
    AUTO_BUFFER Buffer text = {};
    Error *error = file_read(path, CONFIG_SIZE_LIMIT, &text);
    if (error)
        return error_hint(error, "Name the configuration file with --config or SYNCD_CONFIG.");
    const char *slash = strrchr(path, '/');
    TRY(start_reading(arena, slash ? arena_copy(arena, path, (size_t)(slash - path) + 1) : ".",
                      out_reading));
    AUTO_ARENA Arena scratch = {};
    Node *written = nullptr;
    TRY(yaml_parse_one(arena, path, buffer_text(&text), text.length, 0, out_root));
    TRY(yaml_parse_one(&scratch, path, buffer_text(&text), text.length, YAML_AS_WRITTEN, &written));
    keep_spelling(arena, *out_root, written);
    return nullptr;
}

static Error *read_config(Config *config, const Reading *reading, const Node *root) {
    config->variables = node_new(&config->arena, NODE_MAP, nullptr);
    TRY(fields_read(reading, config_fields, root, config));
    if (!config->state_dir)
        config->state_dir = service_state_folder(&config->arena);
    return config_link(config, root);
}

static Error *load(Config *config, const char *path) {
    Reading reading;
    Node *root = nullptr;
    config->file = arena_strdup(&config->arena, path);
    TRY(parse_file(&config->arena, config->file, &reading, &root));
    /* A file cut to nothing must not be read as "every app was removed". */
    if (node_is_nothing(root))
        return error_hint(error_new(ERROR_USAGE, "%s is empty", config->file),
                          "To run with no apps, write `apps: {}`.");
    return read_config(config, &reading, root);
}

Error *config_load(const char *path, Config **out_config) {
    AUTO_CONFIG Config *config = NEW(Config);
    TRY(error_as(load(config, path), ERROR_USAGE));
    *out_config = TAKE(config);
    return nullptr;
}

static void append_name_part(Buffer *name, const char *text, size_t length) {
    bool separate = name->length > 0;
    for (size_t i = 0; i < length; i++) {
        if (!isalnum((unsigned char)text[i])) {
            separate = name->length > 0;
            continue;
        }
        if (separate)
            buffer_append_char(name, '-');
        buffer_append_char(name, (char)tolower((unsigned char)text[i]));
        separate = false;
    }
}

/* "https://host/team/fleet.git" and "overlays/edge" give "fleet-overlays-edge". */
static const char *derive_name(Arena *arena, const char *url, const char *path) {
    AUTO_BUFFER Buffer location = {};
    buffer_append(&location, url, strcspn(url, "?"));
    while (text_ends_with(location.data, "/") || text_ends_with(location.data, ".git"))
        buffer_set_length(&location, location.length -
                                         (text_ends_with(location.data, "/") ? 1 : strlen(".git")));
    const char *base = buffer_text(&location) + location.length;
    while (base > buffer_text(&location) && !strchr("/:@", base[-1]))
        base--;

    AUTO_BUFFER Buffer name = {};
    append_name_part(&name, base, strlen(base));
    append_name_part(&name, path, strlen(path));
    if (name.length > DERIVED_NAME_LIMIT) {
        unsigned digest = (unsigned)digest_quick(name.data, name.length);
        buffer_set_length(&name, DERIVED_NAME_LIMIT - strlen("-12345678"));
        buffer_format(&name, "-%08x", digest);
    }
    return name.length > 0 ? arena_strdup(arena, name.data) : "app";
}

/* The configuration file that the options stand for. */
static Node *options_as_document(const Reading *reading, const ConfigOptions *options) {
    Arena *arena = reading->arena;
    const char *url = reading_git_url(reading, options->repository);
    Node *root = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, root, "stateDir",
                    options->state_dir ? options->state_dir : own_state_folder(arena));
    Node *cluster = node_put_map(arena, node_put_map(arena, root, "clusters"), "local");
    node_put_string(arena, cluster, "kubeconfig", options->kubeconfig);
    Node *sources = node_put_map(arena, root, "sources");
    node_put_string(arena, node_put_map(arena, sources, derive_name(arena, url, "")), "url", url);
    const char *name = derive_name(arena, url, options->path ? options->path : "");
    Node *app = node_put_map(arena, node_put_map(arena, root, "apps"), name);
    node_put_string(arena, app, "path", options->path);
    return root;
}

Error *config_from_options(const ConfigOptions *options, Config **out_config) {
    if (text_is_empty(options->repository))
        return error_new(ERROR_USAGE, "--repo needs the URL or path of a git repository");
    AUTO_CONFIG Config *config = NEW(Config);
    Reading reading = {};
    TRY(error_as(start_reading(&config->arena, ".", &reading), ERROR_USAGE));
    const Node *root = options_as_document(&reading, options);
    TRY(error_as(read_config(config, &reading, root), ERROR_USAGE));
    *out_config = TAKE(config);
    return nullptr;
}

void config_free(Config **config) {
    if (*config)
        arena_free(&(*config)->arena);
    free(TAKE(*config));
}

Error *config_find_state_dir(Arena *arena, const char *option, const char **out_folder) {
    if (!option && !environment("SYNCD_CONFIG") && access(DEFAULT_CONFIG_FILE, R_OK) != 0) {
        const char *own = own_state_folder(arena);
        *out_folder = access(own, F_OK) == 0 ? own : service_state_folder(arena);
        return nullptr;
    }
    Reading reading;
    Node *root = nullptr;
    TRY(error_as(parse_file(arena, config_path(option), &reading, &root), ERROR_USAGE));
    const char *folder = NODE_TEXT(root, "stateDir");
    *out_folder = *folder ? reading_path(&reading, folder) : service_state_folder(arena);
    return nullptr;
}

const ClusterConfig *config_cluster(const Config *config, const char *name) {
    VECTOR_EACH (const ClusterConfig, cluster, &config->clusters)
        if (text_equal(cluster->name, name))
            return cluster;
    return nullptr;
}

const SourceConfig *config_source(const Config *config, const char *name) {
    VECTOR_EACH (const SourceConfig, source, &config->sources)
        if (text_equal(source->name, name))
            return source;
    return nullptr;
}

const AppConfig *config_app(const Config *config, const char *name) {
    VECTOR_EACH (const AppConfig, app, &config->apps)
        if (text_equal(app->name, name))
            return app;
    return nullptr;
}

bool source_config_equal(const SourceConfig *left, const SourceConfig *right) {
    AUTO_ARENA Arena arena = {};
    return node_equal(source_config_to_node(&arena, left), source_config_to_node(&arena, right));
}
