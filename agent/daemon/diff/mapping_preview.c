#include "agent/daemon/diff/mapping_preview.h"

#include <stdlib.h>

#include "agent/daemon/expand/mapping_app.h"
#include "transform/base/text.h"
#include "transform/flux/documents.h"

struct MappingPreview {
    Daemon *daemon;
    char *name;
    MappingApp *mapping; /* nullptr if its document is gone. */
    Cluster *cluster;
    App *stand_in; /* An app with no claims, for a mapping that is new to its cluster. */
};

static MappingPreview *preview_new(const App *parent, const char *name, MappingApp *mapping) {
    MappingPreview *preview = NEW(MappingPreview);
    *preview =
        (MappingPreview){parent->daemon, must_strdup(name), mapping, .cluster = parent->cluster};
    if (!mapping)
        return preview;
    Cluster *cluster = daemon_cluster(parent->daemon, mapping->config.cluster);
    if (cluster)
        preview->cluster = cluster;
    else if (!mapping->refusal)
        mapping->refusal = error_at(&mapping->sync.target.object.origin,
                                    "this target's cluster is first contacted by a sync, so "
                                    "nothing in it can be compared yet");
    mapping_app_follow_ends(mapping, true);
    return preview;
}

Vector mapping_previews(Arena *arena, const App *parent, const Vector *documents) {
    Vector previews = {};
    Map defined = {};
    VECTOR_EACH (const Node, document, documents) {
        if (document_type(document) != DOCUMENT_RESOURCE_SYNC)
            continue;
        MappingApp *mapping = mapping_app_new(parent, document);
        map_put(arena, &defined, arena_strdup(arena, mapping->config.name), parent);
        if (mapping_app_is_running(mapping, parent))
            mapping_app_free(mapping);
        else
            vector_push(arena, &previews, preview_new(parent, mapping->config.name, mapping));
    }
    VECTOR_EACH (const App, app, &parent->daemon->apps)
        if (mapping_app_of(app) && text_equal(app->record.parent, parent->record.name) &&
            !map_get(&defined, app->record.name))
            vector_push(arena, &previews, preview_new(parent, app->record.name, nullptr));
    return previews;
}

const char *mapping_preview_name(const MappingPreview *preview) {
    return preview->name;
}

static App *app_to_compare(MappingPreview *preview) {
    App *app = daemon_app(preview->daemon, preview->name);
    if (mapping_app_of(app) && (!preview->mapping || app->cluster == preview->cluster))
        return app;
    if (!preview->stand_in) {
        static const AppConfig no_settings;
        AppRecord record = {.name = must_strdup(preview->name), .is_mapping = true};
        preview->stand_in = app_new_unlisted(preview->daemon, &record);
        preview->stand_in->config = preview->mapping ? &preview->mapping->config : &no_settings;
        preview->stand_in->impersonate = app_impersonation(preview->stand_in->config);
        preview->stand_in->cluster = preview->cluster;
        preview->stand_in->renderer = &mapping_renderer;
    }
    return preview->stand_in;
}

Comparison *mapping_preview_compare(MappingPreview *preview, RenderOrder order, Arena *arena,
                                    Node *entry) {
    order.is_preview = true;
    order.definition = preview->mapping;
    return comparison_start(app_to_compare(preview), &order, arena, entry);
}

void mapping_preview_free(MappingPreview *preview) {
    if (!preview)
        return;
    if (preview->stand_in)
        app_free(preview->stand_in);
    mapping_app_free(preview->mapping);
    free(preview->name);
    free(preview);
}
