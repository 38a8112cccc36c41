#include "agent/mapping/mapper.h"

#include <stdlib.h>
#include <string.h>

#include "agent/mapping/flow.h"
#include "agent/system/timer.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/edit/mapping.h"
#include "transform/tree/json.h"

typedef struct {
    Mapper *mapper;
    const char *role;
    const SyncEnd *config;
    KubeRemote *remote; /* nullptr unless it has a kubeconfig. */
    Follow **follow;    /* In the Flow. */
    char *namespace;
} End;

struct Mapper {
    Flow flow; /* First, so that a Flow leads back to its Mapper. */
    MapperOptions options;
    End source;
    End target;
    Timer review;
    Sha256 result_digest;
    bool has_news; /* The result has changed since `on_change` was last called. */
    bool in_cycle;
};

static Vector mappers;

static void review(void *context);

static void review_soon(void *context) {
    Mapper *mapper = context;
    timer_start(&mapper->review, 0, review, mapper);
}

static const char *describe_object(Arena *arena, const End *end) {
    const SyncEnd *config = end->config;
    const KubeKind *kind = *end->follow ? follow_kind(*end->follow) : nullptr;
    AUTO_BUFFER Buffer text = {};
    buffer_format(&text, "%s/", config->object.kind);
    if (end->namespace && (!kind || kind->namespaced))
        buffer_format(&text, "%s/", end->namespace);
    buffer_append_text(&text, config->object.name);
    if (config->cluster)
        buffer_format(&text, " (cluster %s)", config->cluster);
    else if (config->kubeconfig.name)
        buffer_format(&text, " (kubeconfig %s)", config->kubeconfig.name);
    return arena_strdup(arena, text.data);
}

static MapperState check_end(Arena *arena, const End *end, Error **out_error) {
    const Error *refusal = end->remote ? kube_remote_error(end->remote) : nullptr;
    const Error *error = refusal || !*end->follow ? refusal : follow_error(*end->follow);
    if (!error)
        return *end->follow && follow_is_known(*end->follow) ? MAPPER_READY : MAPPER_WAITING;
    *out_error = error_locate(error_wrap(error_copy(error), "cannot read the %s %s", end->role,
                                         describe_object(arena, end)),
                              &end->config->object.origin);
    if (error->kind == ERROR_TRANSIENT)
        return MAPPER_UNREACHABLE;
    return error->kind == ERROR_NOT_FOUND ? MAPPER_MISSING : MAPPER_FAILED;
}

static Error *make_body(Mapper *mapper, Arena *arena, Node **out_body) {
    const ResourceSync *sync = mapper->options.sync;
    MappingJob job = {
        .mappings = &sync->mappings,
        .source = follow_object(mapper->flow.source, arena),
        .source_name = describe_object(arena, &mapper->source),
        .source_is_secret = flow_is_fed_secrets(&mappers, &mapper->flow),
        .api_version = sync->target.object.api_version,
        .kind = sync->target.object.kind,
        .namespace =
            follow_kind(mapper->flow.target)->namespaced ? mapper->target.namespace : nullptr,
        .name = sync->target.object.name,
        .live_target = follow_object(mapper->flow.target, arena),
    };
    if (!job.source)
        return error_as(
            error_at(&sync->source.object.origin, "the source %s does not exist", job.source_name),
            ERROR_NOT_FOUND);
    return mappings_apply(arena, &job, out_body);
}

static MapperState evaluate(Mapper *mapper, Arena *arena, Node **out_body, Error **out_error) {
    MapperState source = check_end(arena, &mapper->source, out_error);
    if (*out_error)
        return source;
    MapperState target = check_end(arena, &mapper->target, out_error);
    if (target != MAPPER_READY || source != MAPPER_READY)
        return *out_error ? target : MAPPER_WAITING;
    const char *cycle = flow_find_cycle(arena, &mappers, &mapper->flow);
    if (cycle) {
        *out_error =
            error_at(&mapper->options.sync->origin, "the mappings form a cycle: %s", cycle);
        return MAPPER_CYCLE;
    }
    *out_error = make_body(mapper, arena, out_body);
    if (!*out_error)
        return MAPPER_READY;
    return (*out_error)->kind == ERROR_NOT_FOUND ? MAPPER_MISSING : MAPPER_FAILED;
}

MapperResult mapper_evaluate(Mapper *mapper, Arena *arena) {
    MapperResult result = {};
    result.state = evaluate(mapper, arena, &result.body, &result.error);
    AUTO_BUFFER Buffer text = {};
    buffer_format(&text, "%d %s", result.state, result.error ? result.error->message : "");
    if (result.body)
        json_write(&text, result.body, JSON_SORTED);
    Sha256 digest = digest_sha256(text.data, text.length);
    mapper->has_news |= memcmp(&digest, &mapper->result_digest, sizeof digest) != 0;
    mapper->result_digest = digest;

    /* The others in a cycle may see no event of their own. */
    if ((result.state == MAPPER_CYCLE) != mapper->in_cycle)
        VECTOR_EACH (Mapper, other, &mappers)
            review_soon(other);
    mapper->in_cycle = result.state == MAPPER_CYCLE;
    return result;
}

MapperState mapper_read_target(const Mapper *mapper, Arena *arena, Node **out_object) {
    AUTO_ERROR Error *error = nullptr;
    MapperState state = check_end(arena, &mapper->target, &error);
    if (state == MAPPER_READY)
        *out_object = follow_object(mapper->flow.target, arena);
    return state;
}

static void review(void *context) {
    Mapper *mapper = context;
    AUTO_ARENA Arena arena = {};
    error_free(mapper_evaluate(mapper, &arena).error);
    if (!mapper->has_news)
        return;
    mapper->has_news = false;
    mapper->options.on_change(mapper->options.context);
}

static void on_end_changed(void *context) {
    End *end = context;
    Mapper *mapper = end->mapper;
    review_soon(mapper);
    if (end == &mapper->target)
        mapper->options.on_target_seen(mapper->options.context);
}

static void follow_end(End *end, const KubeAccess *cluster, const char *impersonate) {
    const ObjectReference *object = &end->config->object;
    const char *namespace =
        object->namespace ? object->namespace : kube_client_namespace(cluster->client);
    if (*end->follow && text_equal(namespace, end->namespace))
        return;
    text_replace(&end->namespace, namespace);
    follow_stop(*end->follow);
    FollowTarget target = {object->api_version, object->kind, end->namespace, object->name,
                           impersonate};
    *end->follow = follow_start(cluster->follower, &target, on_end_changed, end);
}

static void on_remote_changed(void *context) {
    End *end = context;
    if (kube_remote_is_ready(end->remote))
        follow_end(end, kube_remote_access(end->remote), nullptr);
    else
        follow_stop(TAKE(*end->follow));
    on_end_changed(end);
}

static void open_end(End *end, const KubeAccess *cluster) {
    const MapperOptions *options = &end->mapper->options;
    const ObjectReference *kubeconfig = &end->config->kubeconfig;
    if (!kubeconfig->name) {
        follow_end(end, cluster, options->impersonate);
        return;
    }
    KubeRemoteSecret secret = {kubeconfig->namespace, kubeconfig->name, kubeconfig->key,
                               .asker = options->sync->namespace,
                               .impersonate = options->impersonate};
    end->remote = kube_remote_open(cluster->follower, &secret, on_remote_changed, end);
}

static void close_end(End *end) {
    follow_stop(*end->follow);
    kube_remote_close(end->remote);
    free(end->namespace);
}

Mapper *mapper_start(const MapperOptions *options) {
    const ResourceSync *sync = options->sync;
    Mapper *mapper = NEW(Mapper);
    mapper->options = *options;
    mapper->flow = (Flow){
        .name = options->name,
        .mappings = &sync->mappings,
        .reads_secret = text_equal(sync->source.object.kind, "Secret"),
    };
    mapper->source = (End){mapper, "source", &sync->source, .follow = &mapper->flow.source};
    mapper->target = (End){mapper, "target", &sync->target, .follow = &mapper->flow.target};
    open_end(&mapper->source, &options->source_cluster);
    open_end(&mapper->target, &options->target_cluster);
    if (!options->is_preview)
        vector_push(nullptr, &mappers, mapper);
    return mapper;
}

void mapper_stop(Mapper *mapper) {
    if (!mapper)
        return;
    vector_remove(&mappers, mapper);
    VECTOR_EACH (Mapper, other, &mappers)
        if (other->in_cycle)
            other->options.on_change(other->options.context);
    if (mappers.count == 0)
        vector_clear(&mappers);
    close_end(&mapper->source);
    close_end(&mapper->target);
    timer_stop(&mapper->review);
    free(mapper);
}
