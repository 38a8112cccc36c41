#include "agent/daemon/expand/mapping_app.h"

#include <stdlib.h>

#include "agent/daemon/drift/drift.h"
#include "agent/daemon/expand/remote_cluster.h"
#include "agent/plan/manifest.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/parcel.h"

static const uint64_t longest_echo = 1 * SECONDS;

typedef struct {
    MappingApp *mapping; /* nullptr once the app has been redefined. */
    bool renders_nothing;
    bool is_pass;
    Timer timer;
    RenderCallback *callback;
    void *context;
} Job;

static void cancel(void *handle) {
    Job *job = handle;
    if (job->mapping)
        vector_remove(&job->mapping->jobs, job);
    timer_stop(&job->timer);
    free(job);
}

static void answer(Job *job, Error *error, Rendering *rendering) {
    RenderCallback *callback = job->callback;
    void *context = job->context;
    cancel(job);
    if (error)
        rendering_free(&rendering);
    /* The mapper says when to try again, so no error is one that passes by itself. */
    callback(context, error_as(error, ERROR_INVALID), rendering);
}

static Error *add_manifest(Arena *scratch, Node *body, Rendering *rendering) {
    Vector objects = {};
    vector_push(scratch, &objects, body);
    AUTO_BUFFER Buffer packed = {};
    TRY(manifests_pack(scratch, &packed, &objects));
    Bytes kept = {arena_copy(&rendering->arena, packed.data, packed.length), packed.length};
    return manifests_unpack(&rendering->arena, kept, &rendering->manifests);
}

/* Returns whether the result is a finding, under which the target stays as it is. */
static bool publish_finding(MappingApp *mapping, const MapperResult *result) {
    bool is_missing = result->state == MAPPER_MISSING;
    /* With nothing applied yet, an unreachable source is a failure, as it is for git. */
    bool is_away = result->state == MAPPER_UNREACHABLE && mapping->app->claims.count > 0;
    AUTO_ARENA Arena arena = {};
    Vector findings = {};
    const ObjectReference *target = &mapping->sync.target.object;
    ObjectId id = {"", target->kind, target->namespace ? target->namespace : "", target->name};
    Finding finding = {
        .type = is_missing ? FINDING_SOURCE_MISSING : FINDING_SOURCE_UNREACHABLE,
        .file = mapping->sync.origin.file,
        .line = mapping->sync.origin.line,
    };
    if (is_missing || is_away) {
        finding.object = object_label(&arena, &id);
        finding.message =
            arena_format(&arena, "%s; the target is left as it is", result->error->message);
        vector_push(&arena, &findings, &finding);
    }
    app_set_input_findings(mapping->app, &findings);
    return findings.count > 0;
}

static void try_job(void *context) {
    Job *job = context;
    MappingApp *mapping = job->mapping;
    if (job->renders_nothing) {
        answer(job, nullptr, NEW(Rendering));
        return;
    }
    if (!mapping || mapping->refusal) {
        answer(job,
               mapping ? error_copy(mapping->refusal)
                       : error_new(ERROR_INVALID, "the app has been redefined"),
               nullptr);
        return;
    }
    AUTO_ARENA Arena arena = {};
    MapperResult result = mapper_evaluate(mapping->mapper, &arena);
    if (result.state == MAPPER_WAITING)
        return;
    Rendering *rendering = NEW(Rendering);
    rendering->subject = "Follow the source object";
    if (job->is_pass) {
        mapping->target_seen = mapping->has_news = false;
        rendering->unchanged = publish_finding(mapping, &result);
    }
    if (rendering->unchanged)
        error_clear(&result.error);
    else if (result.body)
        result.error = add_manifest(&arena, result.body, rendering);
    answer(job, result.error, rendering);
}

static void *start(App *app, const RenderOrder *order, RenderCallback *callback, void *context) {
    MappingApp *mapping = order->is_preview ? order->definition : app->renderer_context;
    Job *job = NEW(Job);
    *job = (Job){mapping, .renders_nothing = !mapping, .is_pass = order->is_pass,
                 .callback = callback, .context = context};
    if (mapping)
        vector_push(nullptr, &mapping->jobs, job);
    timer_start(&job->timer, 0, try_job, job);
    return job;
}

static void release(App *app) {
    mapping_app_free(app->renderer_context);
}

const Renderer mapping_renderer = {start, cancel, release};

static void on_change(void *context) {
    MappingApp *mapping = context;
    bool pass_will_see_it = false;
    VECTOR_EACH (Job, job, &mapping->jobs) {
        timer_start(&job->timer, 0, try_job, job);
        pass_will_see_it |= job->is_pass;
    }
    if (pass_will_see_it || !mapping->app)
        return;
    mapping->has_news = true;
    app_request_pass(mapping->app);
}

static void on_echo_over(void *context) {
    MappingApp *mapping = context;
    daemon_review(mapping->app->daemon);
}

void mapping_app_report_target(const MappingApp *mapping) {
    AUTO_ARENA Arena arena = {};
    Node *target = nullptr;
    MapperState state =
        mapping->mapper ? mapper_read_target(mapping->mapper, &arena, &target) : MAPPER_FAILED;
    MAP_EACH (slot, &mapping->app->claims) {
        Claim *claim = slot->value;
        if (state == MAPPER_READY)
            drift_note_object(claim, target);
        else if (state != MAPPER_WAITING && !claim->verified)
            claim_doubt(claim);
    }
    daemon_review(mapping->app->daemon);
}

static void on_target_seen(void *context) {
    MappingApp *mapping = context;
    if (mapping->app)
        mapping_app_report_target(mapping);
    mapping->target_seen = true;
    if (timer_is_running(&mapping->echo))
        timer_start(&mapping->echo, MILLISECONDS, on_echo_over, mapping);
}

void mapping_app_note_write(MappingApp *mapping) {
    timer_start(&mapping->echo, mapping->target_seen ? MILLISECONDS : longest_echo, on_echo_over,
                mapping);
}

static Error *find_cluster(const App *parent, const SyncEnd *end, Cluster **out_cluster) {
    if (!end->cluster) {
        *out_cluster = parent->cluster;
        return nullptr;
    }
    if (!config_cluster(parent->daemon->config, end->cluster))
        return error_at(&end->object.origin, "the configuration has no cluster named \"%s\"",
                        end->cluster);
    *out_cluster = daemon_cluster(parent->daemon, end->cluster);
    return nullptr;
}

static Error *read_document(MappingApp *mapping, const App *parent, const Node *document) {
    TRY(sinker_read(&mapping->arena, parent->config, document, &mapping->sync));
    TRY(find_cluster(parent, &mapping->sync.source, &mapping->source_cluster));
    return find_cluster(parent, &mapping->sync.target, &mapping->target_cluster);
}

static const char *cluster_to_write(MappingApp *mapping, const App *parent) {
    const SyncEnd *target = &mapping->sync.target;
    if (!mapping->refusal && target->kubeconfig.name)
        return remote_cluster_name(&mapping->arena, parent->cluster, &target->kubeconfig,
                                   parent->config);
    if (!mapping->refusal)
        return mapping->target_cluster->name;
    /* A broken document leaves the app where its target is. */
    const App *known = daemon_app(parent->daemon, mapping->config.name);
    return known ? known->record.cluster : parent->cluster->name;
}

static uint64_t digest_of(const Node *document) {
    AUTO_ARENA Arena arena = {};
    AUTO_BUFFER Buffer text = {};
    json_write(&text, parcel_wrap(&arena, document), 0);
    return digest_quick(text.data, text.length);
}

MappingApp *mapping_app_new(const App *parent, const Node *document) {
    MappingApp *mapping = NEW(MappingApp);
    Arena *arena = &mapping->arena;
    mapping->refusal = read_document(mapping, parent, document);
    mapping->digest = digest_of(document);
    mapping->reader = arena_strdup(arena, parent->impersonate);
    AppConfig *config = &mapping->config;
    *config = app_config_defaults();
    config->name = sinker_app_name(arena, parent->record.name, document);
    config->parent = arena_strdup(arena, parent->record.name);
    config->namespace = mapping->sync.namespace;
    config->source = arena_strdup(arena, parent->config->source);
    config->cluster = arena_strdup(arena, cluster_to_write(mapping, parent));
    config->path = ".";
    config->observe = parent->config->observe;
    config->prune = parent->config->prune && !mapping->sync.keep_target;
    config->origin = mapping->sync.origin;
    /* Behind a kubeconfig, it is the kubeconfig's user who writes. */
    if (!mapping->sync.target.kubeconfig.name)
        config->service_account = arena_strdup(arena, parent->config->service_account);
    return mapping;
}

bool mapping_app_is_running(const MappingApp *mapping, const App *parent) {
    const MappingApp *running = mapping_app_of(daemon_app(parent->daemon, mapping->config.name));
    return running && running->app->source == parent->source &&
           running->digest == mapping->digest && running->config.prune == mapping->config.prune &&
           app_config_equal(&running->config, &mapping->config) &&
           text_equal(running->reader, mapping->reader) &&
           running->source_cluster == mapping->source_cluster &&
           running->target_cluster == mapping->target_cluster;
}

static KubeAccess access_to(const Cluster *cluster) {
    return (KubeAccess){cluster->client, cluster->discovery, cluster->follower};
}

void mapping_app_follow_ends(MappingApp *mapping, bool is_preview) {
    if (!mapping->refusal)
        mapping->mapper = mapper_start(&(MapperOptions){
            .name = mapping->config.name,
            .sync = &mapping->sync,
            .source_cluster = access_to(mapping->source_cluster),
            .target_cluster = access_to(mapping->target_cluster),
            .impersonate = mapping->reader,
            .is_preview = is_preview,
            .on_change = on_change,
            .on_target_seen = on_target_seen,
            .context = mapping,
        });
}

void mapping_app_install(MappingApp *mapping, const App *parent, Cluster *cluster) {
    /* Before the former definition goes, so that the watches of both ends carry on. */
    mapping_app_follow_ends(mapping, false);
    AppDefinition definition = {&mapping->config,  cluster, parent->source,
                                &mapping_renderer, mapping, .is_mapping = true};
    mapping->app = app_put(parent->daemon, &definition);
    mapping->app->record.keeps_target = !mapping->config.prune;
    mapping->app->record.forces_removal = mapping->sync.force_removal;
    app_set_input_findings(mapping->app, &(Vector){});
}

void mapping_app_free(MappingApp *mapping) {
    if (!mapping)
        return;
    VECTOR_EACH (Job, job, &mapping->jobs) {
        job->mapping = nullptr;
        timer_start(&job->timer, 0, try_job, job);
    }
    vector_clear(&mapping->jobs);
    mapper_stop(mapping->mapper);
    timer_stop(&mapping->echo);
    error_free(mapping->refusal);
    arena_free(&mapping->arena);
    free(mapping);
}

MappingApp *mapping_app_of(const App *app) {
    return app && app->renderer == &mapping_renderer ? app->renderer_context : nullptr;
}
