/* The workers behind render.h. Only the one that pulls a chart has a network. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/git/tree.h"
#include "agent/plan/manifest.h"
#include "agent/render/app_build.h"
#include "agent/render/helm_program.h"
#include "agent/render/inputs.h"
#include "agent/system/file.h"
#include "agent/system/landlock.h"
#include "agent/worker/render_wire.h"
#include "transform/tree/json.h"
#include "transform/tree/parcel.h"

static Error *allow_helm(Arena *arena, const char *cache, Confinement *confinement) {
    static const char *const system_paths[] = {"/usr", "/bin", "/lib", "/lib64",
                                               "/etc/ld.so.cache"};
    for (size_t i = 0; i < ARRAY_LENGTH(system_paths); i++)
        vector_push(arena, &confinement->runnable, system_paths[i]);
    char *rest = arena_strdup(arena, getenv("PATH"));
    for (const char *folder = strsep(&rest, ":"); folder; folder = strsep(&rest, ":"))
        vector_push(arena, &confinement->runnable, arena_format(arena, "%s/helm", folder));
    vector_push(arena, &confinement->writable, "/dev/null");
    vector_push(arena, &confinement->writable, helm_folder(arena, cache));
    return folder_make(helm_folder(arena, cache), S_IRWXU);
}

static Error *confine(Arena *arena, const RenderRequest *request) {
    Confinement confinement = {};
    vector_push(arena, &confinement.readable, request->folder ? request->folder : request->mirror);
    if (request->cache)
        vector_push(arena, &confinement.readable, request->cache);
#ifdef __SANITIZE_ADDRESS__
    vector_push(arena, &confinement.readable, "/proc"); /* For the leak check at exit. */
#endif
    if (request->app->helm)
        TRY(allow_helm(arena, request->cache, &confinement));
    return landlock_confine(&confinement);
}

/* The files to render: a commit of a mirror, or a folder. */
typedef struct {
    Arena *arena;
    Mirror *mirror;
    Source *source;
    const char *subject;
    Map trailers; /* A Vector of PruneTrailer for each previous commit. */
} Revision;

static void revision_close(Revision *revision) {
    source_clear(&revision->source);
    mirror_close(&revision->mirror);
}

/* In the sandbox, libgit2's start also skips its slowest step: reading the host's certificates. */
static Error *revision_open(Revision *revision, const RenderRequest *request) {
    TRY(confine(revision->arena, request));
    if (request->folder) {
        revision->subject = "";
        return source_open_folder(request->folder, &revision->source);
    }
    TRY(mirror_open(request->mirror, &revision->mirror));
    TRY(mirror_subject(revision->mirror, revision->arena, request->commit, &revision->subject));
    return tree_source_open(revision->mirror, request->commit, !request->source->skip_submodules,
                            &revision->source);
}

static void pack_texts(Buffer *out, const Vector *texts) {
    pack_number(out, texts->count);
    VECTOR_EACH (const char, text, texts)
        pack_text(out, text);
}

static Error *pack_commit(Buffer *out, AnswerType type, Revision *revision,
                          const RenderRequest *request) {
    Arena *arena = revision->arena;
    const char *since = request->previous_commit;
    Vector *trailers = map_get(&revision->trailers, since ? since : "");
    if (!trailers) {
        trailers = ARENA_NEW(arena, Vector);
        if (revision->mirror)
            TRY(mirror_prune_trailers(revision->mirror, arena, since, request->commit, trailers));
        map_put(arena, &revision->trailers, since ? since : "", trailers);
    }
    pack_number(out, type);
    pack_text(out, revision->subject);
    pack_number(out, trailers->count);
    VECTOR_EACH (const PruneTrailer, trailer, trailers) {
        pack_text(out, trailer->app);
        pack_text(out, trailer->commit);
    }
    return nullptr;
}

static Error *pack_objects(Buffer *out, const AppBuild *build, const Buffer *inputs) {
    pack_bytes(out, buffer_bytes(inputs));
    pack_bytes(out, buffer_bytes(&build->results->kept));
    pack_number(out, build->skipped_flux);
    pack_texts(out, &build->warnings);
    pack_number(out, build->documents.count);
    VECTOR_EACH (const Node, document, &build->documents)
        pack_text(out, json_text(build->arena, parcel_wrap(build->arena, document), 0));
    return manifests_pack(build->arena, out, &build->objects);
}

/* Takes the failure of a build. If something is only missing from the cache, asks for that. */
static Error *pack_need(Buffer *out, const AppBuild *build, Error *error) {
    if (build->bases.missing) {
        pack_number(out, ANSWER_NEEDS_BASE);
        pack_text(out, build->bases.missing);
    } else if (build->helm.missing) {
        pack_number(out, ANSWER_NEEDS_CHART);
        pack_text(out, json_text(build->arena, build->helm.missing, 0));
    } else {
        return error;
    }
    error_free(error);
    return nullptr;
}

static void results_clear(Results *results) {
    buffer_clear(&results->kept);
}

static Error *render(Arena *arena, const Node *body, Buffer *answer) {
    RenderRequest request = render_request_from_node(arena, body);
    CLEANUP(results_clear)
    Results results = {.earlier = render_request_memo(arena, body, "results")};
    CLEANUP(revision_close) Revision revision = {.arena = arena};
    AUTO_BUFFER Buffer inputs = {};
    AUTO_SOURCE Source *recorder = nullptr;
    AUTO_APP_BUILD AppBuild build = {.arena = arena, .request = &request, .results = &results};

    const Decryption *decryption = &request.app->decryption;
    if (decryption->enabled)
        TRY(keyholder_start(decryption->age_key.file, request.age_keys, &build.keyholder));
    TRY(revision_open(&revision, &request));
    if (inputs_match(revision.source, render_request_memo(arena, body, "inputs")))
        return pack_commit(answer, ANSWER_UNCHANGED, &revision, &request);

    if (revision.mirror)
        recorder = inputs_record(revision.source, &inputs);
    Error *error = app_build(&build, recorder ? recorder : revision.source);
    if (error)
        return pack_need(answer, &build, error);
    TRY(pack_commit(answer, ANSWER_RENDERED, &revision, &request));
    return pack_objects(answer, &build, &inputs);
}

static Error *compare(Arena *arena, const Node *body, Buffer *answer) {
    CLEANUP(revision_close) Revision revision = {.arena = arena};
    NODE_EACH (app, node_find(body, "apps")) {
        RenderRequest request = render_request_from_node(arena, app);
        if (!revision.source)
            TRY(revision_open(&revision, &request));
        AUTO_BUFFER Buffer unchanged = {};
        if (inputs_match(revision.source, render_request_memo(arena, app, "inputs")))
            TRY(pack_commit(&unchanged, ANSWER_UNCHANGED, &revision, &request));
        pack_bytes(answer, buffer_bytes(&unchanged));
    }
    return nullptr;
}

static Error *pull_chart(Arena *arena, const Node *body, [[maybe_unused]] Buffer *answer) {
    return helm_pull(arena, &(Helm){.cache = NODE_TEXT(body, "cache")}, node_find(body, "chart"));
}

const WorkerType render_worker = {"render", render};
const WorkerType compare_worker = {"compare", compare};
const WorkerType chart_worker = {"chart", pull_chart};
