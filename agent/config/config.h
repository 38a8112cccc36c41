/* config.h: the agent's configuration, from its file or from the command line.
 * A Config owns everything that it points to. nullptr means "not set", paths are absolute and
 * durations are microseconds. Loading opens no key, token or kubeconfig: those are read at each
 * use. Every Error here is ERROR_USAGE. */
#pragma once

#include "agent/config/app.h"

typedef struct {
    const char *name;
    const char *kubeconfig; /* nullptr: where kubectl would look. */
    const char *context;
} ClusterConfig;

typedef struct {
    const char *url;
    Credential token; /* Sent as a bearer token. */
    Credential ca;
} NotificationConfig;

typedef struct {
    bool enabled;
    const char *source_name;
    SourceConfig source; /* Where to push: a copy of the named source, or the given url. */
    const char *ref;     /* nullptr: the default for the site. */
} ReportConfig;

typedef struct {
    bool enabled;
    const char *cluster; /* Always set when enabled, as are the Lease's namespace and name. */
    const char *namespace;
    const char *name;
    const char *identity;
    uint64_t lease_duration; /* 0: the default. */
} LeaderElectionConfig;

typedef struct {
    Arena arena;
    const char *file;      /* nullptr for the form with no file. */
    const char *state_dir; /* Always set. */
    const char *site;      /* Always set; the host's name by default. */
    Vector clusters;       /* ClusterConfig, in the file's order */
    Vector sources;        /* SourceConfig */
    Vector apps;           /* AppConfig */
    const Node *variables; /* A map of scalars. */

    const char *listen;
    Credential webhook_secret;
    Vector notifications; /* NotificationConfig */
    bool events;
    ReportConfig report;
    LeaderElectionConfig leader_election;
} Config;

/* The file to read: `option` (from --config) if given, else $SYNCD_CONFIG, else the default. */
const char *config_path(const char *option);
[[nodiscard]] Error *config_load(const char *path, Config **out_config);

/* The command line of the form with no file. Only `repository` is required. */
typedef struct {
    const char *repository;
    const char *path;
    const char *kubeconfig;
    const char *state_dir;
} ConfigOptions;

[[nodiscard]] Error *config_from_options(const ConfigOptions *options, Config **out_config);

/* Frees *config, which may be nullptr, and sets it to nullptr. */
void config_free(Config **config);
#define AUTO_CONFIG CLEANUP(config_free)

/* Finds the state folder, and judges nothing else in the file, so that `status` still works after
 * a bad edit. `option` is as for config_path(). If nothing names a file and the default one is
 * absent or closed to this user, the result is the default folder. */
[[nodiscard]] Error *config_find_state_dir(Arena *arena, const char *option,
                                           const char **out_folder);

/* These return nullptr for an unknown name. */
const ClusterConfig *config_cluster(const Config *config, const char *name);
const SourceConfig *config_source(const Config *config, const char *name);
const AppConfig *config_app(const Config *config, const char *name);

/* For a reload; see also app_config_equal(). */
bool source_config_equal(const SourceConfig *left, const SourceConfig *right);
