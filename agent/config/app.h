/* app.h: what an app renders, and how it is rolled out.
 * Everything is borrowed from the arena that its definition was read into.
 * nullptr means "not set", and durations are microseconds. */
#pragma once

#include "agent/config/source.h"
#include "transform/base/vector.h"

/* Names an object of the cluster. Only `name` is always set. */
typedef struct {
    const char *api_version;
    const char *kind;
    const char *namespace;
    const char *name;
    const char *key; /* One key of a Secret. */
    bool optional;   /* It may be absent. */
    Origin origin;
} ObjectReference;

typedef struct {
    /* Strings: JSON pointers (they start with "/") or field paths. All are well formed. */
    Vector paths;
    const Node *target; /* A kustomize selector; nullptr: every object. */
    Origin origin;
} IgnoreRule;

typedef struct {
    bool enabled;
    Credential age_key;
    ObjectReference secret;
} Decryption;

typedef struct {
    const char *name;
    const char *parent;    /* The app whose render defines this one, or nullptr. */
    const char *namespace; /* Where the objects that it names are, unless they say otherwise. */
    const char *source;    /* Always set, as are the next two. */
    const char *cluster;
    const char *path; /* Inside the source, without "./"; "." for its root. */

    /* The rollout. */
    bool observe; /* mode: observe */
    bool prune;
    bool suspend;
    bool force;
    bool wait;
    bool rollback;
    bool exclusive;
    uint64_t timeout;        /* Of the health wait; never 0. */
    uint64_t interval;       /* Only gives a child its default timeout, as in Flux. */
    uint64_t retry_interval; /* The longest wait before a failed render is retried; 0: default. */
    Vector health_checks;    /* ObjectReference; a namespaced one may lack `namespace`. */
    Vector depends_on;       /* ObjectReference, whose `name` is the full name of an app. */
    bool covers_children;    /* An app that depends on it waits for its children too. */
    Vector ignore;           /* IgnoreRule */
    const char *service_account; /* In `namespace`. */
    ObjectReference kubeconfig;  /* A child's Secret that leads to another cluster. */

    /* The render. Edits such as `patches` are read from `definition`, for their origins. */
    bool expand;
    bool helm;
    bool remote_bases;
    Vector substitute_from; /* ObjectReference */
    Decryption decryption;
    const char *source_ignore; /* The patterns of its GitRepository's `ignore`. */

    const Node *definition; /* Its entry in the configuration file, or its Flux `spec`. */
    Origin origin;
} AppConfig;

/* An app with every default, and no name, source or cluster. */
AppConfig app_config_defaults(void);
/* Whether the apps behave alike. Where they are defined does not count. */
bool app_config_equal(const AppConfig *left, const AppConfig *right);
/* Refuses a cycle of `dependsOn` among the AppConfigs, by name. Unknown names are passed over.
 * `out_culprit`, which may be nullptr, gets an app in the cycle. */
[[nodiscard]] Error *app_configs_check_cycles(const Vector *apps, const AppConfig **out_culprit);
