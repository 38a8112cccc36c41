#include "agent/config/config_fields.h"

#include <ctype.h>
#include <string.h>

#include "agent/config/app_fields.h"
#include "transform/base/text.h"

#define CONFIG(member) .offset = offsetof(Config, member)
#define SOURCE(member) .offset = offsetof(SourceConfig, member)
#define LEASE(member) .offset = offsetof(LeaderElectionConfig, member)

enum {
    NAME_LIMIT = 63
};

const char *reading_git_url(const Reading *reading, const char *url) {
    /* As for git, a colon before any slash starts a scheme's "//" or follows an ssh host. */
    bool is_remote = url[strcspn(url, ":/")] == ':';
    return is_remote ? url : reading_path(reading, url);
}

static Error *read_git_url(const Reading *reading, const Field *field, const Node *value,
                           void *slot) {
    TRY(check_text(reading, field, value, nullptr));
    *(const char **)slot = value->length > 0 ? reading_git_url(reading, value->text) : nullptr;
    return nullptr;
}

static Error *read_http_url(const Reading *reading, const Field *field, const Node *value,
                            void *slot) {
    TRY(read_text(reading, field, value, slot));
    if (text_starts_with(value->text, "https://") || text_starts_with(value->text, "http://"))
        return nullptr;
    return error_at(&value->origin, "%s must start with https:// or http://", field->key);
}

/* Names become folders, field managers and metric labels. */
static Error *check_name(const Node *entry) {
    const char *name = entry->key;
    bool valid = isalnum((unsigned char)name[0]) && strlen(name) <= NAME_LIMIT;
    for (const char *at = name; *at; at++)
        valid = valid && (isalnum((unsigned char)*at) || strchr("-_.", *at));
    if (valid)
        return nullptr;
    return error_hint(error_at(&entry->origin, "\"%s\" cannot be a name", name),
                      "Use up to %d letters, digits, \"-\", \"_\" and \".\", and start with a "
                      "letter or a digit.",
                      NAME_LIMIT);
}

typedef void *EntryMaker(Arena *arena, const Node *entry);

static Error *read_entries(const Reading *reading, const Field *field, const Node *map,
                           Vector *entries, EntryMaker *make) {
    TRY(field_expect(map, NODE_MAP));
    NODE_EACH (entry, map) {
        TRY(check_name(entry));
        void *target = make(reading->arena, entry);
        TRY(fields_read(reading, field->fields, entry, target));
        vector_push(reading->arena, entries, target);
    }
    return nullptr;
}

static void *make_cluster(Arena *arena, const Node *entry) {
    ClusterConfig *cluster = ARENA_NEW(arena, ClusterConfig);
    cluster->name = entry->key;
    return cluster;
}

static void *make_source(Arena *arena, const Node *entry) {
    SourceConfig *source = ARENA_NEW(arena, SourceConfig);
    source->name = entry->key;
    return source;
}

static void *make_app(Arena *arena, const Node *entry) {
    AppConfig *app = ARENA_NEW(arena, AppConfig);
    *app = app_config_defaults();
    app->name = entry->key;
    app->definition = entry;
    app->origin = entry->origin;
    return app;
}

static Error *read_clusters(const Reading *reading, const Field *field, const Node *value,
                            void *slot) {
    return read_entries(reading, field, value, slot, make_cluster);
}

static Error *read_sources(const Reading *reading, const Field *field, const Node *value,
                           void *slot) {
    return read_entries(reading, field, value, slot, make_source);
}

static Error *read_apps(const Reading *reading, const Field *field, const Node *value, void *slot) {
    return read_entries(reading, field, value, slot, make_app);
}

static Error *read_variables(const Reading *reading, const Field *field, const Node *value,
                             void *slot) {
    *(const Node **)slot = value;
    return check_variables(reading, field, value, nullptr);
}

/* A section whose struct starts with `enabled`: true, false, or a map that turns it on. */
static Error *read_feature(const Reading *reading, const Field *field, const Node *value,
                           void *slot) {
    if (!node_is_map(value))
        return read_bool(reading, field, value, slot);
    *(bool *)slot = true;
    return read_map(reading, field, value, slot);
}

static const Field cluster_fields[] = {
    {"kubeconfig", read_credential_path, .offset = offsetof(ClusterConfig, kubeconfig)},
    {"context", read_text, .offset = offsetof(ClusterConfig, context)},
    {},
};

const Field source_ref_fields[] = {
    {"branch", read_text, .offset = offsetof(SourceRef, branch)},
    {"tag", read_text, .offset = offsetof(SourceRef, tag)},
    {"semver", read_text, .offset = offsetof(SourceRef, semver)},
    {"commit", read_text, .offset = offsetof(SourceRef, commit)},
    {"name", read_text, .offset = offsetof(SourceRef, name)},
    {},
};

static const Field auth_fields[] = {
    {"username", read_text, SOURCE(username)},
    {"passwordFile", read_credential_path, SOURCE(password.file)},
    {"tokenFile", read_credential_path, SOURCE(token.file)},
    {"certFile", read_credential_path, SOURCE(certificate.file)},
    {"keyFile", read_credential_path, SOURCE(key.file)},
    {"sshKeyFile", read_credential_path, SOURCE(ssh_key.file)},
    {"knownHostsFile", read_credential_path, SOURCE(known_hosts.file)},
    {},
};

static const Field verify_fields[] = {
    {"allowedSigners", read_credential_path, SOURCE(allowed_signers.file)},
    {"keyring", read_credential_path, SOURCE(keyring.file)},
    {},
};

static const Field source_fields[] = {
    {"url", read_git_url, SOURCE(url)},
    {"inbox", read_path, SOURCE(inbox)},
    {"ref", read_map, SOURCE(ref), .fields = source_ref_fields},
    {"interval", read_duration, SOURCE(interval)},
    {"timeout", read_duration, SOURCE(timeout)},
    {"auth", read_map, .fields = auth_fields},
    {"caFile", read_credential_path, SOURCE(ca.file)},
    {"proxy", read_text, SOURCE(proxy)},
    {"verify", read_map, .fields = verify_fields},
    {"allowRewind", read_bool, SOURCE(allow_rewind)},
    {"submodules", read_negated_bool, SOURCE(skip_submodules)},
    {"remoteBases", read_negated_bool, SOURCE(refuse_remote_bases)},
    {},
};

static const Field webhook_fields[] = {
    {"secretFile", read_credential_path, CONFIG(webhook_secret.file), .required = true},
    {},
};

static const Field notification_fields[] = {
    {"url", read_http_url, offsetof(NotificationConfig, url), .required = true},
    {"tokenFile", read_credential_path, .offset = offsetof(NotificationConfig, token.file)},
    {"caFile", read_credential_path, .offset = offsetof(NotificationConfig, ca.file)},
    {},
};

static const Field report_fields[] = {
    {"source", read_text, .offset = offsetof(ReportConfig, source_name)},
    {"ref", read_text, .offset = offsetof(ReportConfig, ref)},
    {"url", read_git_url, .offset = offsetof(ReportConfig, source.url)},
    {"auth", read_map, offsetof(ReportConfig, source), .fields = auth_fields},
    {"caFile", read_credential_path, .offset = offsetof(ReportConfig, source.ca.file)},
    {"proxy", read_text, .offset = offsetof(ReportConfig, source.proxy)},
    {},
};

static const Field leader_election_fields[] = {
    {"cluster", read_text, LEASE(cluster)},
    {"namespace", read_text, LEASE(namespace)},
    {"name", read_text, LEASE(name)},
    {"identity", read_text, LEASE(identity)},
    {"leaseDuration", read_duration, LEASE(lease_duration)},
    {},
};

const Field config_fields[] = {
    {"stateDir", read_path, CONFIG(state_dir)},
    {"site", read_text, CONFIG(site)},
    {"clusters", read_clusters, CONFIG(clusters), .fields = cluster_fields},
    {"sources", read_sources, CONFIG(sources), .fields = source_fields},
    {"apps", read_apps, CONFIG(apps), .fields = configured_app_fields},
    {"variables", read_variables, CONFIG(variables)},
    {"listen", read_text, CONFIG(listen)},
    {"webhook", read_map, .fields = webhook_fields},
    {"notifications", read_list, CONFIG(notifications), .fields = notification_fields,
     .item_size = sizeof(NotificationConfig)},
    {"events", read_bool, CONFIG(events)},
    {"report", read_feature, CONFIG(report), .fields = report_fields},
    {"leaderElection", read_feature, CONFIG(leader_election), .fields = leader_election_fields},
    {},
};
