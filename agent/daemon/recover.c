#include "agent/daemon/recover.h"

#include <string.h>

#include "agent/daemon/claim.h"
#include "agent/daemon/pass/pass.h"
#include "agent/plan/marks.h"
#include "transform/base/text.h"

static void recover_claim(App *app, const KubeKind *kind, const Node *metadata, const Node *entry) {
    AUTO_ARENA Arena arena = {};
    const char *api_version = NODE_TEXT(entry, "apiVersion");
    const char *slash = strchr(api_version, '/');
    ObjectRecord record = {
        .id = {kind->group, kind->kind, NODE_TEXT(metadata, "namespace"),
               NODE_TEXT(metadata, "name")},
        .version = slash ? slash + 1 : api_version,
        .uid = NODE_TEXT(metadata, "uid"),
        .revision = NODE_TEXT(metadata, "annotations", app->stamp_key),
        .standing = STANDING_RECOVERED,
    };
    if (text_is_commit(record.revision) && !map_get(&app->claims, object_key(&arena, &record.id)))
        claim_save(claim_new(app, &record));
}

/* Controllers copy labels and annotations, so only an entry in managedFields counts. */
static void on_object(void *context, const KubeKind *kind, Node *object) {
    const Cluster *cluster = context;
    const Node *metadata = node_find(object, "metadata");
    NODE_EACH (entry, node_find(metadata, "managedFields")) {
        const char *manager = NODE_TEXT(entry, "manager");
        if (!text_starts_with(manager, MANAGER_PREFIX))
            continue;
        App *app = daemon_app(cluster->daemon, manager + strlen(MANAGER_PREFIX));
        if (app && vector_contains(&cluster->surveyed_apps, app))
            recover_claim(app, kind, metadata, entry);
    }
}

static void on_surveyed(void *context, Error *error, bool complete, bool met_forbidden) {
    Cluster *cluster = context;
    cluster->survey = nullptr;
    cluster->is_restricted |= met_forbidden;
    bool needs_namespaces = met_forbidden && !cluster->survey_is_narrow;
    VECTOR_EACH (App, app, &cluster->surveyed_apps) {
        if (error)
            break;
        app->has_looked |= !needs_namespaces;
        /* What an unanswering API holds is looked for again at the next start. */
        app->record.surveyed = app->has_looked && (complete || met_forbidden);
        if (app->source && app->delays_fetch)
            source_fetch_now(app->source);
        app->delays_fetch = false;
    }
    vector_clear(&cluster->surveyed_apps);
    if (error)
        cluster_set_error(cluster, error);
    daemon_review(cluster->daemon);
}

static bool needs_survey(const App *app) {
    return app->config && !app->has_looked && !app->daemon->standby;
}

void recover_advance(Cluster *cluster) {
    if (cluster->survey)
        return;
    AUTO_ARENA Arena arena = {};
    SurveyQuery query = {.label_selector = MANAGED_SELECTOR};
    VECTOR_EACH (App, app, &cluster->daemon->apps) {
        if (app->cluster != cluster || !needs_survey(app))
            continue;
        /* Where listing is restricted, the app's render says which namespaces to try. */
        if (!cluster->is_restricted ||
            pass_namespaces(app->pass, &arena, &query.fallback_namespaces))
            vector_push(nullptr, &cluster->surveyed_apps, app);
    }
    if (cluster->surveyed_apps.count == 0)
        return;
    cluster->survey_is_narrow = cluster->is_restricted;
    cluster->survey =
        survey_start(cluster->client, cluster->discovery, &query, on_object, on_surveyed, cluster);
}

void recover_stop(Cluster *cluster) {
    survey_cancel(TAKE(cluster->survey));
    vector_clear(&cluster->surveyed_apps);
}

bool recover_stamped_commits(void *context, const GitSource *source, Arena *arena,
                             Vector *out_commits) {
    const Daemon *daemon = context;
    bool is_complete = true;
    VECTOR_EACH (App, app, &daemon->apps) {
        if (app->source != source)
            continue;
        app->delays_fetch = needs_survey(app) && !app->cluster->is_restricted;
        if (app->delays_fetch) {
            cluster_is_ready(app->cluster);
            is_complete = false;
        }
        AUTO_VECTOR Vector recovered = claims_in_standing(app, STANDING_RECOVERED);
        VECTOR_EACH (const Claim, claim, &recovered)
            if (!vector_contains_text(out_commits, claim->record.revision))
                vector_push(arena, out_commits, arena_strdup(arena, claim->record.revision));
    }
    return is_complete;
}
