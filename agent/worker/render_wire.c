#include "agent/worker/render_wire.h"

#include <stdlib.h>
#include <string.h>

#include "agent/git/url.h"
#include "agent/plan/manifest.h"
#include "agent/system/timer.h"
#include "agent/worker/bases.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/parcel.h"

/* From the last heartbeat, which comes before each run of sops or helm. */
#define RENDER_TIMEOUT (2 * MINUTES)

/* The keys of an app's definition that its render reads. */
static const char *const rendered_keys[] = {
    "targetNamespace", "namePrefix",     "nameSuffix", "patches",
    "images",          "components",     "postBuild",  "ignoreMissingComponents",
    "buildMetadata",   "commonMetadata", nullptr,
};

static void put_parcel(Arena *arena, Node *body, const char *key, const Node *node) {
    if (node)
        node_put(arena, body, key, parcel_wrap(arena, node));
}

static void put_app(Arena *arena, Node *body, const AppConfig *app) {
    node_put_string(arena, body, "name", app->name);
    node_put_string(arena, body, "parent", app->parent);
    node_put_string(arena, body, "path", app->path);
    node_put_bool(arena, body, "expand", app->expand);
    node_put_bool(arena, body, "helm", app->helm);
    node_put_bool(arena, body, "remoteBases", app->remote_bases);
    node_put_bool(arena, body, "decrypts", app->decryption.enabled);
    node_put_string(arena, body, "keyFile", app->decryption.age_key.file);
    node_put_string(arena, body, "sourceIgnore", app->source_ignore);
    Node *definition = node_new(arena, NODE_MAP, nullptr);
    NODE_EACH (value, app->definition)
        if (text_in(value->key, rendered_keys))
            node_put(arena, definition, value->key, node_clone(arena, value));
    put_parcel(arena, body, "definition", definition);
}

static const char *optional_text(const Node *body, const char *key) {
    return node_text(node_find(body, key));
}

static const AppConfig *app_from_node(Arena *arena, const Node *body) {
    AppConfig *app = ARENA_NEW(arena, AppConfig);
    *app = (AppConfig){
        .name = optional_text(body, "name"),
        .parent = optional_text(body, "parent"),
        .path = optional_text(body, "path"),
        .expand = node_bool(node_find(body, "expand"), false),
        .helm = node_bool(node_find(body, "helm"), false),
        .remote_bases = node_bool(node_find(body, "remoteBases"), false),
        .decryption = {.enabled = node_bool(node_find(body, "decrypts"), false),
                       .age_key.file = optional_text(body, "keyFile")},
        .source_ignore = optional_text(body, "sourceIgnore"),
        .definition = parcel_unwrap(arena, node_find(body, "definition")),
    };
    return app;
}

static Node *settings_to_node(Arena *arena, const RenderRequest *request) {
    const SourceConfig *source = request->source;
    SourceConfig harmless = {
        .name = source->name,
        .url = source->url ? url_redact(arena, source->url) : nullptr,
        .skip_submodules = source->skip_submodules,
        .refuse_remote_bases = source->refuse_remote_bases,
        .untrusted = source->untrusted,
    };
    Node *body = node_new(arena, NODE_MAP, nullptr);
    put_app(arena, body, request->app);
    node_put(arena, body, "source", source_config_to_node(arena, &harmless));
    node_put_string(arena, body, "mirror", request->mirror);
    node_put_string(arena, body, "folder", request->folder);
    node_put_string(arena, body, "cache", request->cache);
    put_parcel(arena, body, "siteVariables", request->site_variables);
    put_parcel(arena, body, "variables", request->variables);
    node_put_string(arena, body, "ageKeys", request->age_keys);
    return body;
}

RenderRequest render_request_from_node(Arena *arena, const Node *body) {
    SourceConfig *source = ARENA_NEW(arena, SourceConfig);
    *source = source_config_from_node(node_find(body, "source"));
    return (RenderRequest){
        .app = app_from_node(arena, body),
        .source = source,
        .mirror = optional_text(body, "mirror"),
        .commit = optional_text(body, "commit"),
        .folder = optional_text(body, "folder"),
        .previous_commit = optional_text(body, "previousCommit"),
        .cache = optional_text(body, "cache"),
        .site_variables = parcel_unwrap(arena, node_find(body, "siteVariables")),
        .variables = parcel_unwrap(arena, node_find(body, "variables")),
        .age_keys = optional_text(body, "ageKeys"),
    };
}

static void put_memo(RenderTicket *ticket, const char *key, const Buffer *bytes) {
    AUTO_BUFFER Buffer encoded = {};
    base64_encode(&encoded, buffer_text(bytes), bytes->length);
    if (bytes->length > 0)
        node_put_string(&ticket->arena, ticket->body, key, encoded.data);
}

Bytes render_request_memo(Arena *arena, const Node *body, const char *key) {
    const Node *encoded = node_find(body, key);
    AUTO_BUFFER Buffer bytes = {};
    if (!encoded || !base64_decode(&bytes, encoded->text, encoded->length))
        return (Bytes){"", 0};
    return (Bytes){arena_copy(arena, buffer_text(&bytes), bytes.length), bytes.length};
}

void render_ticket_make(RenderTicket *ticket, const RenderRequest *request) {
    Arena *arena = &ticket->arena;
    ticket->source = source_config_from_node(source_config_to_node(arena, request->source));
    ticket->body = settings_to_node(arena, request);
    const char *settings = json_text(arena, ticket->body, 0);
    ticket->settings = digest_sha256(settings, strlen(settings));

    node_put_string(arena, ticket->body, "commit", request->commit);
    node_put_string(arena, ticket->body, "previousCommit", request->previous_commit);
    const RenderMemo *memo = request->memo;
    if (!memo)
        return;
    put_memo(ticket, "results", &memo->results);
    if (!request->need_objects && !request->folder &&
        memcmp(&memo->settings, &ticket->settings, sizeof(Sha256)) == 0)
        put_memo(ticket, "inputs", &memo->inputs);
}

WorkerRequest render_ticket_request(const RenderTicket *ticket) {
    return (WorkerRequest){.name = "render", .body = ticket->body, .timeout = RENDER_TIMEOUT};
}

static void unpack_texts(Arena *arena, Unpacker *in, Vector *out_texts) {
    for (uint64_t left = unpack_number(in); left > 0 && !in->failed; left--)
        vector_push(arena, out_texts, unpack_text(in));
}

static void unpack_buffer(Unpacker *in, Buffer *out) {
    Bytes bytes = unpack_bytes(in);
    buffer_append(out, bytes.data, bytes.length);
}

static Error *unpack_objects(const RenderTicket *ticket, Unpacker *in, Rendering *rendering) {
    Arena *arena = &rendering->arena;
    rendering->memo = NEW(RenderMemo);
    rendering->memo->settings = ticket->settings;
    unpack_buffer(in, &rendering->memo->inputs);
    unpack_buffer(in, &rendering->memo->results);
    rendering->skipped_flux = unpack_number(in);
    unpack_texts(arena, in, &rendering->warnings);
    Vector documents = {};
    unpack_texts(arena, in, &documents);
    VECTOR_EACH (const char, text, &documents) {
        Node *parcel = nullptr;
        TRY(json_parse(arena, text, strlen(text), &parcel));
        vector_push(arena, &rendering->documents, parcel_unwrap(arena, parcel));
    }
    return manifests_unpack(arena, in->rest, &rendering->manifests);
}

static Error *unpack_rendering(const RenderTicket *ticket, Bytes packed, bool unchanged,
                               Rendering **out_rendering) {
    AUTO_RENDERING Rendering *rendering = NEW(Rendering);
    Unpacker in = {
        .rest = {arena_copy(&rendering->arena, packed.data, packed.length), packed.length}};
    rendering->unchanged = unchanged;
    rendering->subject = unpack_text(&in);
    for (uint64_t left = unpack_number(&in); left > 0 && !in.failed; left--) {
        PruneTrailer *trailer = ARENA_NEW(&rendering->arena, PruneTrailer);
        trailer->app = unpack_text(&in);
        trailer->commit = unpack_text(&in);
        vector_push(&rendering->arena, &rendering->prune_trailers, trailer);
    }
    if (!unchanged)
        TRY(unpack_objects(ticket, &in, rendering));
    if (in.failed)
        return error_new(ERROR_TRANSIENT, "the render worker's answer was cut short");
    *out_rendering = TAKE(rendering);
    return nullptr;
}

static Error *request_chart(RenderTicket *ticket, const char *entry, WorkerRequest *out_fetch) {
    static const char *const network_variables[] = {
        "HTTP_PROXY", "HTTPS_PROXY",   "NO_PROXY",     "http_proxy", "https_proxy",
        "no_proxy",   "SSL_CERT_FILE", "SSL_CERT_DIR", nullptr,
    };
    Node *body = node_new(&ticket->arena, NODE_MAP, nullptr);
    Node *chart = nullptr;
    TRY(json_parse(&ticket->arena, entry, strlen(entry), &chart));
    node_put(&ticket->arena, body, "chart", chart);
    node_put_string(&ticket->arena, body, "cache", optional_text(ticket->body, "cache"));
    *out_fetch = (WorkerRequest){
        .name = "chart", .body = body, .timeout = RENDER_TIMEOUT, .variables = network_variables};
    return nullptr;
}

Error *render_ticket_read(RenderTicket *ticket, Bytes answer, Rendering **out_rendering,
                          WorkerRequest *out_fetch) {
    Unpacker in = {.rest = answer};
    AnswerType type = (AnswerType)unpack_number(&in);
    if (type == ANSWER_RENDERED || type == ANSWER_UNCHANGED)
        return unpack_rendering(ticket, in.rest, type == ANSWER_UNCHANGED, out_rendering);

    const char *missing = arena_strdup(&ticket->arena, unpack_text(&in));
    if (vector_contains_text(&ticket->fetched, missing))
        return error_new(ERROR_SYSTEM, "a base or chart that was fetched is not in the cache");
    vector_push(&ticket->arena, &ticket->fetched, missing);
    if (type == ANSWER_NEEDS_CHART)
        return request_chart(ticket, missing, out_fetch);
    *out_fetch = bases_fetch_request(&ticket->arena, optional_text(ticket->body, "cache"),
                                     &ticket->source, missing);
    return nullptr;
}

void render_memo_free(RenderMemo **memo) {
    if (*memo) {
        buffer_clear(&(*memo)->inputs);
        buffer_clear(&(*memo)->results);
    }
    free(TAKE(*memo));
}

void rendering_free(Rendering **rendering) {
    if (*rendering) {
        render_memo_free(&(*rendering)->memo);
        arena_free(&(*rendering)->arena);
    }
    free(TAKE(*rendering));
}
