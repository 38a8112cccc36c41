#include "agent/config/link.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "transform/base/text.h"

/* A section of the file whose entries others refer to by name. */
typedef struct {
    const char *noun; /* Also the key that refers to an entry. */
    const Node *entries;
} Section;

static Error *check_reference(const Section *section, const char *name, const Origin *origin) {
    if (node_find(section->entries, name))
        return nullptr;
    NearMiss search = {.wanted = name};
    NODE_EACH (entry, section->entries)
        near_miss_offer(&search, entry->key);
    Error *error = error_at(origin, "there is no %s named \"%s\"", section->noun, name);
    return search.best ? error_hint(error, "Did you mean \"%s\"?", search.best) : error;
}

/* Checks the entry that `user` names, or picks the only one there is. */
static Error *choose(const Section *section, const Node *user, const char **name) {
    if (*name)
        return check_reference(section, *name, &node_find(user, section->noun)->origin);
    if (node_count(section->entries) == 0)
        return error_hint(
            error_at(&user->origin, "%s needs a %s, and none is defined", user->key, section->noun),
            "Add one under \"%ss\".", section->noun);
    if (node_count(section->entries) > 1)
        return error_at(&user->origin, "%s needs the key \"%s\", since there are several",
                        user->key, section->noun);
    *name = node_at(section->entries, 0)->key;
    return nullptr;
}

static Error *check_source(const SourceConfig *source, const Node *entry) {
    if (!source->url && !source->inbox)
        return error_at(&entry->origin, "%s: a source needs a url or an inbox", entry->key);
    return error_locate(error_wrap(source_config_check(source), "%s", entry->key), &entry->origin);
}

static void default_age_key(Arena *arena, Decryption *decryption) {
    if (!decryption->enabled || decryption->age_key.file || decryption->secret.name)
        return;
    const char *credentials = getenv("CREDENTIALS_DIRECTORY");
    const char *file = getenv("SOPS_AGE_KEY_FILE");
    const char *credential = credentials ? arena_format(arena, "%s/age-key", credentials) : nullptr;
    if (!text_is_empty(file))
        decryption->age_key.file = arena_strdup(arena, file);
    else if (credential && access(credential, F_OK) == 0)
        decryption->age_key.file = credential;
}

static Error *link_app(Config *config, const Node *root, AppConfig *app) {
    Section sources = {"source", node_find(root, "sources")};
    Section clusters = {"cluster", node_find(root, "clusters")};
    Section apps = {"app", node_find(root, "apps")};
    TRY(choose(&sources, app->definition, &app->source));
    TRY(choose(&clusters, app->definition, &app->cluster));
    VECTOR_EACH (const ObjectReference, dependency, &app->depends_on) {
        /* Children are not known until their parent is rendered. */
        const char *name = dependency->name;
        TRY(check_reference(&apps, arena_copy(&config->arena, name, strcspn(name, "/")),
                            &dependency->origin));
    }
    if (!app->namespace && *NODE_TEXT(app->definition, "targetNamespace"))
        app->namespace = NODE_TEXT(app->definition, "targetNamespace");
    app->covers_children = app->expand;
    app->remote_bases &= !config_source(config, app->source)->refuse_remote_bases;
    default_age_key(&config->arena, &app->decryption);
    return nullptr;
}

static Error *link_report(Config *config, const Node *root) {
    ReportConfig *report = &config->report;
    const Node *entry = node_find(root, "report");
    if (!report->enabled)
        return nullptr;
    if (report->source.url && report->source_name)
        return error_at(&entry->origin, "report takes either source or url, not both");
    if (report->source.url) {
        report->source.name = "report";
        return check_source(&report->source, entry);
    }
    TRY(choose(&(Section){"source", node_find(root, "sources")}, entry, &report->source_name));
    report->source = *config_source(config, report->source_name);
    if (!report->source.url)
        return error_at(&entry->origin, "source %s has no url to push the report to",
                        report->source_name);
    return nullptr;
}

static Error *link_leader_election(Config *config, const Node *root) {
    LeaderElectionConfig *election = &config->leader_election;
    if (!election->enabled)
        return nullptr;
    Section clusters = {"cluster", node_find(root, "clusters")};
    if (!election->cluster && config->clusters.count > 0)
        election->cluster = node_at(clusters.entries, 0)->key;
    else
        TRY(choose(&clusters, node_find(root, "leaderElection"), &election->cluster));
    if (!election->namespace)
        election->namespace = "kube-system";
    if (!election->name)
        election->name = "syncd";
    return nullptr;
}

Error *config_link(Config *config, const Node *root) {
    struct utsname host;
    if (!config->site)
        config->site = uname(&host) == 0 ? arena_strdup(&config->arena, host.nodename) : "site";
    VECTOR_EACH (const SourceConfig, source, &config->sources)
        TRY(check_source(source, NODE_GET(root, "sources", source->name)));
    VECTOR_EACH (AppConfig, app, &config->apps)
        TRY(link_app(config, root, app));
    TRY(app_configs_check_cycles(&config->apps, nullptr));
    TRY(link_report(config, root));
    return link_leader_election(config, root);
}
