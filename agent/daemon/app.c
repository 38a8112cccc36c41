/* app.c: an app's life in the daemon: defined, redefined, retired. */
#include "agent/daemon/app.h"

#include <stdlib.h>
#include <string.h>

#include "agent/daemon/diff/diff.h"
#include "agent/daemon/drift/drift.h"
#include "agent/daemon/pass/pass.h"
#include "agent/daemon/pass/recall.h"
#include "agent/daemon/prune/prune.h"
#include "agent/plan/marks.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"

RenderRequest app_render_request(Arena *arena, const App *app, const RenderOrder *order) {
    const Config *config = app->daemon->config;
    return (RenderRequest){
        .app = app->config,
        .source = source_config(app->source),
        .mirror = source_mirror(app->source),
        .commit = order->commit,
        .folder = order->folder,
        .previous_commit = order->is_pass ? app->record.revision : nullptr,
        .cache = arena_format(arena, "%s/cache", config->state_dir),
        .site_variables = config->variables,
        .memo = app->memo,
        .need_objects = !order->is_pass,
    };
}

static void *start_plain_render(App *app, const RenderOrder *order, RenderCallback *callback,
                                void *context) {
    AUTO_ARENA Arena arena = {};
    RenderRequest request = app_render_request(&arena, app, order);
    return render_start(&request, callback, context);
}

static void cancel_plain_render(void *job) {
    render_cancel(job);
}

static const Renderer plain_renderer = {start_plain_render, cancel_plain_render, nullptr};

App *app_new_unlisted(Daemon *daemon, AppRecord *record) {
    AUTO_ARENA Arena arena = {};
    App *app = NEW(App);
    app->daemon = daemon;
    app->record = *record;
    app->manager = must_format(MANAGER_PREFIX "%s", record->name);
    app->stamp_key = must_strdup(stamp_key_of(&arena, record->name));
    app->was_known = record->revision != nullptr;
    app->has_looked = record->surveyed;
    app->renderer = &plain_renderer;
    return app;
}

App *app_new(Daemon *daemon, AppRecord *record) {
    App *app = app_new_unlisted(daemon, record);
    vector_push(nullptr, &daemon->apps, app);
    map_put(nullptr, &daemon->apps_by_name, app->record.name, app);
    return app;
}

void app_stop_work(App *app) {
    pass_stop(app);
    prune_stop(app);
    recall_stop(app);
    drift_stop(app);
    VECTOR_EACH (Diff, diff, &app->daemon->diffs)
        diff_forget_app(diff, app);
}

static void set_renderer(App *app, const Renderer *renderer, void *context) {
    if (app->renderer == renderer && app->renderer_context == context)
        return;
    if (app->renderer->release)
        app->renderer->release(app);
    app->renderer = renderer;
    app->renderer_context = context;
}

void app_move_to(App *app, Cluster *cluster) {
    if (app->cluster == cluster)
        return;
    app_stop_work(app);
    if (app->cluster) {
        vector_remove(&app->cluster->surveyed_apps, app);
        app->cluster->watches_outdated = true;
    }
    MAP_EACH (slot, &app->claims)
        claim_unlink(slot->value);
    app->cluster = cluster;
    MAP_EACH (slot, &app->claims) {
        claim_link(slot->value);
        ((Claim *)slot->value)->verified = false;
    }
}

static void free_claims(App *app) {
    AUTO_VECTOR Vector claims = {};
    MAP_EACH (slot, &app->claims)
        vector_push(nullptr, &claims, slot->value);
    VECTOR_EACH (Claim, claim, &claims) {
        claim->doubted = false;
        claim_free(claim);
    }
    map_clear(&app->claims);
    vector_clear(&app->doubted);
}

void app_free(App *app) {
    app_stop_work(app);
    set_renderer(app, &plain_renderer, nullptr);
    app_move_to(app, nullptr);
    free_claims(app);
    if (vector_remove(&app->daemon->apps, app))
        map_remove(&app->daemon->apps_by_name, app->record.name);
    Timer *timers[] = {&app->errand_timer, &app->repair_timer, &app->retry_timer, &app->hold_timer};
    for (size_t i = 0; i < ARRAY_LENGTH(timers); i++)
        timer_stop(timers[i]);
    void *owned[] = {app->manager,      app->stamp_key,   app->impersonate, app->started_for,
                     app->rendered_for, app->applied_for, app->ready_for,   app->wanted};
    for (size_t i = 0; i < ARRAY_LENGTH(owned); i++)
        free(owned[i]);
    error_free(app->pass_error);
    error_free(app->prune_error);
    render_memo_free(&app->memo);
    vector_clear(&app->errands);
    arena_free(&app->input_arena);
    app_record_clear(&app->record);
    free(app);
}

static App *find_or_add(Daemon *daemon, const AppDefinition *definition) {
    const AppConfig *config = definition->config;
    App *app = daemon_app(daemon, config->name);
    if (app)
        return app;
    /* The ledger that knows a parent would know the child too, had it ever run. */
    const App *parent = config->parent ? daemon_app(daemon, config->parent) : nullptr;
    AppRecord record = {
        .name = must_strdup(config->name),
        .surveyed =
            definition->is_mapping || (parent && parent->was_known && parent->record.surveyed),
    };
    app = app_new(daemon, &record);
    app->was_known = record.surveyed;
    app->awake = parent && parent->awake;
    return app;
}

/* New settings can change what is done about the findings, and about ignored leaves. */
static void doubt_unusual_claims(App *app) {
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        if (claim->finding_types || (claim->record.flags & OBJECT_NEEDS_CARE))
            claim_doubt(claim);
    }
}

char *app_impersonation(const AppConfig *config) {
    if (!config->service_account)
        return nullptr;
    return must_format("system:serviceaccount:%s:%s",
                       config->namespace ? config->namespace : "default", config->service_account);
}

App *app_put(Daemon *daemon, const AppDefinition *definition) {
    const AppConfig *config = definition->config;
    const Renderer *renderer = definition->renderer ? definition->renderer : &plain_renderer;
    App *app = find_or_add(daemon, definition);
    bool is_same = app->config && app_config_equal(app->config, config) &&
                   app->cluster == definition->cluster && app->source == definition->source &&
                   app->renderer == renderer &&
                   app->renderer_context == definition->renderer_context;
    if (!is_same) {
        app_stop_work(app);
        if (app->config)
            doubt_unusual_claims(app);
        if (app->config && app->config->observe != config->observe)
            render_memo_free(&app->memo);
        app->pass_wanted = true;
        definition->cluster->watches_outdated = true;
    }
    app_move_to(app, definition->cluster);
    set_renderer(app, renderer, definition->renderer_context);
    app->config = config;
    app->source = definition->source;
    app->retired = false;
    app->record.is_mapping = definition->is_mapping;
    text_replace(&app->record.parent, config->parent);
    text_replace(&app->record.source, source_config(app->source)->name);
    text_replace(&app->record.cluster, app->cluster->name);
    free(app->impersonate);
    app->impersonate = app_impersonation(config);
    daemon_review(daemon);
    return app;
}

static void withdraw_everything(App *app) {
    AUTO_VECTOR Vector claims = {};
    MAP_EACH (slot, &app->claims)
        vector_push(nullptr, &claims, slot->value);
    VECTOR_EACH (Claim, claim, &claims) {
        Standing standing = claim->record.standing;
        if (standing == STANDING_RECOVERED || (standing == STANDING_ENFORCED && !claim->record.uid))
            claim_forget(claim);
        else if (standing == STANDING_ENFORCED || standing == STANDING_INTENDED)
            prune_withdraw(claim, 0);
    }
    prune_reconsider(app);
}

void app_undefine(App *app) {
    app_stop_work(app);
    set_renderer(app, &plain_renderer, nullptr);
    render_memo_free(&app->memo);
    error_clear(&app->pass_error);
    app_set_input_findings(app, &(Vector){});
    app->config = nullptr;
    app->source = nullptr;
    app->wanted_count = 0;
    if (app->cluster)
        app->cluster->watches_outdated = true;
}

void app_retire(App *app) {
    if (app->retired)
        return;
    app->retired = true;
    VECTOR_EACH (App, other, &app->daemon->apps)
        if (text_equal(other->record.parent, app->record.name))
            app_retire(other);
    app_undefine(app);
    withdraw_everything(app);
}

bool app_is_within(const App *app, const App *ancestor) {
    for (size_t depth = 0; app && depth <= ancestor->daemon->apps.count; depth++) {
        if (app == ancestor)
            return true;
        app = app->record.parent ? daemon_app(app->daemon, app->record.parent) : nullptr;
    }
    return false;
}

void app_request_pass(App *app) {
    app->pass_wanted = true;
    daemon_review(app->daemon);
}

void app_set_input_findings(App *app, const Vector *findings) {
    Arena arena = {};
    Vector copies = {};
    VECTOR_EACH (const Finding, finding, findings) {
        Finding *copy = ARENA_NEW(&arena, Finding);
        *copy = *finding;
        copy->object = arena_strdup(&arena, finding->object);
        copy->path = arena_strdup(&arena, finding->path);
        copy->message = arena_strdup(&arena, finding->message);
        copy->file = arena_strdup(&arena, finding->file);
        vector_push(&arena, &copies, copy);
    }
    arena_free(&app->input_arena);
    app->input_arena = arena;
    app->input_findings = copies;
    daemon_review(app->daemon);
}

static int compare_hashes(const void *left, const void *right) {
    uint64_t first = *(const uint64_t *)left;
    uint64_t second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

void app_set_wanted(App *app, const Map *by_key) {
    app->wanted = must_realloc(app->wanted, by_key->count * sizeof *app->wanted);
    app->wanted_count = 0;
    MAP_EACH (slot, by_key)
        app->wanted[app->wanted_count++] = digest_quick(slot->key, strlen(slot->key));
    qsort(app->wanted, app->wanted_count, sizeof *app->wanted, compare_hashes);
}

bool app_wants(const App *app, const char *key) {
    uint64_t hash = digest_quick(key, strlen(key));
    return app->wanted_count > 0 &&
           bsearch(&hash, app->wanted, app->wanted_count, sizeof hash, compare_hashes);
}

void app_report_progress(App *app, const char *format, ...) {
    AUTO_BUFFER Buffer text = {};
    BUFFER_FORMAT_ARGUMENTS(&text, format);
    DAEMON_NOTIFY(app->daemon, progress, app, buffer_text(&text));
}
