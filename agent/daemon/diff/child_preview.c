#include "agent/daemon/diff/child_preview.h"

#include "agent/daemon/expand/expansion.h"
#include "agent/daemon/expand/renderer.h"
#include "transform/base/text.h"
#include "transform/tree/parcel.h"

struct ChildPreview {
    const char *name;
    const AppConfig *config; /* nullptr if its document is gone. */
    const char *obstacle;
    App *root;
    App *running;  /* nullptr for a new child, ... */
    App *stand_in; /* ... which an app with no claims stands for. */
    GitSource *source;
};

static const Vector *copy_documents(Arena *arena, const Vector *documents) {
    Vector *copies = ARENA_NEW(arena, Vector);
    AUTO_ARENA Arena scratch = {};
    VECTOR_EACH (const Node, document, documents)
        vector_push(arena, copies, parcel_unwrap(arena, parcel_wrap(&scratch, document)));
    return copies;
}

static const char *find_obstacle(const ChildPreview *preview, const FamilyMember *member) {
    const App *running = preview->running;
    if (member->refusal)
        return member->refusal;
    if (!preview->source || (running && running->source != preview->source))
        return "its source is a new one, so nothing can be compared before a sync";
    const char *secret = member->config.kubeconfig.name;
    if (!text_equal(secret, running ? running->config->kubeconfig.name : nullptr))
        return "its cluster is a new one, so nothing can be compared before a sync";
    return nullptr;
}

static void add_preview(Arena *arena, App *root, const FamilyMember *member, Vector *previews) {
    App *running = daemon_app(root->daemon, member->config.name);
    if (running && !running->config)
        running = nullptr;
    if (running && app_config_equal(running->config, &member->config))
        return;
    ChildPreview *preview = ARENA_NEW(arena, ChildPreview);
    *preview = (ChildPreview){.name = member->config.name,
                              .config = &member->config,
                              .root = root,
                              .running = running,
                              .source = daemon_source(root->daemon, member->config.source)};
    preview->obstacle = find_obstacle(preview, member);
    vector_push(arena, previews, preview);
}

static bool has_children(const Daemon *daemon, const char *parent) {
    VECTOR_EACH (const App, app, &daemon->apps)
        if (text_equal(app->record.parent, parent))
            return true;
    return false;
}

Vector child_previews(Arena *arena, Daemon *daemon, Map *renders, const char *parent,
                      const Vector *documents) {
    Vector previews = {};
    App *root = expansion_root(daemon, parent);
    map_put(arena, renders, parent, copy_documents(arena, documents));
    if (!root || (documents->count == 0 && !has_children(daemon, parent)))
        return previews;

    Family family = expansion_foresee(arena, root, renders);
    Map members = {};
    VECTOR_EACH (const FamilyMember, member, &family.members) {
        map_put(arena, &members, member->config.name, member);
        if (text_equal(member->config.parent, parent))
            add_preview(arena, root, member, &previews);
    }
    VECTOR_EACH (App, app, &daemon->apps) {
        if (!app->config || app->record.is_mapping || !text_equal(app->record.parent, parent) ||
            map_get(&members, app->record.name))
            continue;
        ChildPreview *preview = ARENA_NEW(arena, ChildPreview);
        *preview = (ChildPreview){.name = app->record.name, .running = app, .source = app->source};
        vector_push(arena, &previews, preview);
    }
    return previews;
}

const char *child_preview_name(const ChildPreview *preview) {
    return preview->name;
}

const char *child_preview_obstacle(const ChildPreview *preview) {
    return preview->obstacle;
}

GitSource *child_preview_source(const ChildPreview *preview) {
    return preview->source;
}

static App *make_stand_in(const ChildPreview *preview) {
    AppDefinition definition = {.config = preview->config};
    renderer_choose(preview->root->daemon, &definition, nullptr);
    App *app =
        app_new_unlisted(preview->root->daemon, &(AppRecord){.name = must_strdup(preview->name)});
    app->config = preview->config;
    app->impersonate = app_impersonation(preview->config);
    app->cluster = preview->root->cluster;
    app->source = preview->source;
    app->renderer = definition.renderer;
    app->renderer_context = definition.renderer_context;
    return app;
}

Comparison *child_preview_compare(ChildPreview *preview, RenderOrder order, Arena *arena,
                                  Node *entry) {
    if (!preview->running && !preview->stand_in)
        preview->stand_in = make_stand_in(preview);
    order.is_preview = true;
    order.definition = (void *)preview->config;
    return comparison_start(preview->running ? preview->running : preview->stand_in, &order, arena,
                            entry);
}

void child_preview_end(ChildPreview *preview) {
    if (preview && preview->stand_in)
        app_free(TAKE(preview->stand_in));
}
