#include <stdlib.h>
#include <unistd.h>

#include "agent/ctl/checklist.h"
#include "agent/ctl/output.h"
#include "agent/ctl/verbs.h"
#include "agent/worker/cluster_probe.h"
#include "agent/worker/fetch.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

static const char service_credentials[] = "/run/credentials/syncd.service";

static void check_source(Checklist *list, const SourceConfig *source) {
    const char *name = arena_format(list->arena, "source %s", source->name);
    AUTO_BUFFER Buffer summary = {};
    Error *error = fetch_check(source, &summary);
    if (error)
        checklist_fail(list, name, error);
    else
        checklist_pass(list, name, "%s", buffer_text(&summary));
}

static bool is_written_to(const Config *config, const ClusterConfig *cluster) {
    VECTOR_EACH (const AppConfig, app, &config->apps)
        if (text_equal(app->cluster, cluster->name) && !app->observe)
            return true;
    return false;
}

static void check_cluster(Checklist *list, const Config *config, const ClusterConfig *cluster) {
    const char *name = arena_format(list->arena, "cluster %s", cluster->name);
    Node *facts = nullptr;
    Error *error = probe_cluster(list->arena, cluster, &facts);
    if (error) {
        checklist_fail(list, name, error);
        return;
    }
    const char *found = arena_format(list->arena, "Kubernetes %s at %s",
                                     NODE_TEXT(facts, "version"), NODE_TEXT(facts, "server"));
    bool writes = is_written_to(config, cluster);
    if (node_bool(node_find(facts, writes ? "writes" : "reads"), false))
        checklist_pass(list, name, "%s", found);
    else
        checklist_warn(list, name,
                       "%s; the credentials may not %s every kind in every namespace. "
                       "`syncctl diff` shows whether they are enough.",
                       found, writes ? "write" : "watch");
}

static void check_everything(Checklist *list, const Config *config) {
    checklist_pass(list, "configuration", "%s", config->file);
    check_host(list, config);
    VECTOR_EACH (const SourceConfig, source, &config->sources)
        check_source(list, source);
    VECTOR_EACH (const ClusterConfig, cluster, &config->clusters)
        check_cluster(list, config, cluster);
}

Error *verb_check(Command *command) {
    /* Lets root find the keys that systemd has handed to the running service. */
    if (access(service_credentials, X_OK) == 0)
        setenv("CREDENTIALS_DIRECTORY", service_credentials, false);
    Checklist list = checklist_new(command->arena, !command->json);
    AUTO_CONFIG Config *config = nullptr;
    Error *error = config_load(config_path(command->options[OPTION_CONFIG]), &config);
    if (!error)
        check_everything(&list, config);
    else if (command->json)
        checklist_fail(&list, "configuration", error_copy(error));
    if (command->json)
        output_json(list.document, JSON_PRETTY);
    command->exit_status =
        node_bool(node_find(list.document, "ok"), false) ? EXIT_SUCCESS : EXIT_FAILURE;
    return error;
}
