/* The verb images. It renders one app after another, and finds each again by name, since apps may
 * come and go meanwhile. */
#include "agent/daemon/control/call_verbs.h"
#include "agent/plan/manifest.h"
#include "agent/view/images.h"
#include "transform/base/text.h"

typedef struct {
    Call *call;
    Vector names; /* Of the apps still to do; the first is in hand. */
    Map commits;  /* By source name: what a lookup found. */
    const char *source_name;
    const char *commit;
    SourceLookup *lookup;
    const Renderer *renderer;
    void *render;
} Search;

static void advance(Search *search);

static void cancel_search(void *job) {
    Search *search = job;
    source_lookup_cancel(TAKE(search->lookup));
    if (search->render)
        search->renderer->cancel(TAKE(search->render));
}

static void fail(Search *search, Error *error) {
    call_answer(search->call, error_wrap(error, "%s", (const char *)search->names.items[0]),
                nullptr);
}

static Error *add_images(Search *search, const Rendering *rendering) {
    Arena *arena = &search->call->arena;
    Node *entry = node_append_map(arena, node_find(search->call->memo, "apps"));
    node_put_string(arena, entry, "name", search->names.items[0]);
    node_put_string(arena, entry, "revision", search->commit);
    node_put_list(arena, entry, "images");
    VECTOR_EACH (const Manifest, manifest, &rendering->manifests) {
        AUTO_ARENA Arena scratch = {};
        Node *object = nullptr;
        TRY(manifest_tree(&scratch, manifest->body, manifest->origins, &object));
        image_list_add(arena, entry, object);
        image_list_add(arena, search->call->memo, object);
    }
    return nullptr;
}

static void on_rendered(void *context, Error *error, Rendering *rendering) {
    Search *search = context;
    search->render = nullptr;
    if (!error)
        error = add_images(search, rendering);
    rendering_free(&rendering);
    if (error) {
        fail(search, error);
        return;
    }
    vector_remove(&search->names, search->names.items[0]);
    advance(search);
}

static void on_looked_up(void *context, Error *error, const char *commit) {
    Search *search = context;
    search->lookup = nullptr;
    if (error) {
        fail(search, error);
        return;
    }
    Arena *arena = &search->call->arena;
    map_put(arena, &search->commits, search->source_name, arena_strdup(arena, commit));
    advance(search);
}

/* A child on another source than its ancestor's does not share that one's revision or folder. */
static bool takes_options(const App *app) {
    const App *top = app;
    while (top && top->record.parent)
        top = daemon_app(app->daemon, top->record.parent);
    return top && top->source == app->source;
}

static void start_app(Search *search, App *app) {
    Call *call = search->call;
    bool is_steered = takes_options(app) || text_equal(call->app, app->record.name);
    const char *revision = is_steered ? call_text(call, "revision") : nullptr;
    RenderOrder order = {.folder = is_steered ? call_text(call, "local") : nullptr};
    search->source_name = arena_strdup(&call->arena, source_config(app->source)->name);
    if (!revision && !order.folder)
        order.commit =
            app->record.pinned_revision ? app->record.pinned_revision : source_commit(app->source);
    if (!order.commit && !order.folder)
        order.commit = map_get(&search->commits, search->source_name);
    if (!order.commit && !order.folder) {
        search->lookup = source_look_up(app->source, revision, on_looked_up, search);
        return;
    }
    search->commit = arena_strdup(&call->arena, order.commit);
    search->renderer = app->renderer;
    search->render = app->renderer->start(app, &order, on_rendered, search);
}

static void advance(Search *search) {
    Call *call = search->call;
    while (search->names.count > 0) {
        const char *name = search->names.items[0];
        App *app = daemon_app(call->daemon, name);
        if (app && app->config && app->source) {
            start_app(search, app);
            return;
        }
        node_append_string(&call->arena, node_find(call->memo, "skipped"), name);
        vector_remove(&search->names, name);
    }
    call_answer(call, nullptr, call->memo);
}

Error *call_images(Call *call) {
    Arena *arena = &call->arena;
    call->memo = node_new(arena, NODE_MAP, nullptr);
    node_put_list(arena, call->memo, "images");
    node_put_list(arena, call->memo, "apps");
    node_put_list(arena, call->memo, "skipped");
    Search *search = ARENA_NEW(arena, Search);
    search->call = call;
    VECTOR_EACH (const App, app, &call->daemon->apps)
        if (call_concerns(call, app) && !app->retired && !app->record.is_mapping)
            vector_push(arena, &search->names, arena_strdup(arena, app->record.name));
    call->job = search;
    call->cancel = cancel_search;
    advance(search);
    return nullptr;
}
