#include "agent/worker/fetch_wire.h"

#include "agent/system/timer.h"

/* The worker finds a stalled transfer itself, and says more about it than its parent could. */
#define HANG_MARGIN (15 * SECONDS)

static const char *const network_variables[] = {
    "http_proxy", "https_proxy",   "HTTPS_PROXY",  "all_proxy",     "ALL_PROXY", "no_proxy",
    "NO_PROXY",   "SSL_CERT_FILE", "SSL_CERT_DIR", "SSH_AUTH_SOCK", nullptr,
};

WorkerRequest fetch_wire_request(Arena *arena, const char *name, const SourceConfig *source,
                                 Node **out_body) {
    *out_body = node_new(arena, NODE_MAP, nullptr);
    node_put(arena, *out_body, "source", source_config_to_node(arena, source));
    return (WorkerRequest){
        .name = name,
        .body = *out_body,
        .timeout = source_timeout(source) + HANG_MARGIN,
        .variables = network_variables,
    };
}

SourceConfig fetch_wire_source(const Node *body) {
    return source_config_from_node(node_find(body, "source"));
}

static void put_texts(Arena *arena, Node *map, const char *key, const Vector *texts) {
    Node *list = node_put_list(arena, map, key);
    VECTOR_EACH (const char, text, texts)
        node_append_string(arena, list, text);
}

static Vector get_texts(Arena *arena, const Node *map, const char *key) {
    Vector texts = {};
    NODE_EACH (item, node_find(map, key))
        vector_push(arena, &texts, node_text_or_empty(item));
    return texts;
}

void fetch_request_to_node(Arena *arena, const FetchRequest *request, Node *body) {
    node_put_string(arena, body, "mirror", request->mirror);
    node_put_string(arena, body, "accepted", request->accepted);
    put_texts(arena, body, "stamped", &request->stamped);
    put_texts(arena, body, "keep", &request->keep);
    node_put_bool(arena, body, "damaged", request->damaged);
    node_put_bool(arena, body, "dry", request->dry);
    node_put_bool(arena, body, "bundle", request->bundle != nullptr);
    node_put_string(arena, body, "bundleName", request->bundle_name);
    node_put_string(arena, body, "revision", request->revision);
    node_put_bool(arena, body, "onlyReached", request->only_reached);
}

FetchRequest fetch_request_from_node(Arena *arena, const Node *body) {
    static const int bundle = WORKER_DESCRIPTOR;
    SourceConfig *source = ARENA_NEW(arena, SourceConfig);
    *source = fetch_wire_source(body);
    return (FetchRequest){
        .source = source,
        .mirror = NODE_TEXT(body, "mirror"),
        .accepted = node_text(node_find(body, "accepted")),
        .stamped = get_texts(arena, body, "stamped"),
        .keep = get_texts(arena, body, "keep"),
        .damaged = node_bool(node_find(body, "damaged"), false),
        .dry = node_bool(node_find(body, "dry"), false),
        .bundle = node_bool(node_find(body, "bundle"), false) ? &bundle : nullptr,
        .bundle_name = node_text(node_find(body, "bundleName")),
        .revision = node_text(node_find(body, "revision")),
        .only_reached = node_bool(node_find(body, "onlyReached"), false),
    };
}

Node *fetch_result_to_node(Arena *arena, const FetchResult *result) {
    Node *node = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, node, "commit", result->commit);
    node_put_string(arena, node, "subject", result->subject);
    node_put_string(arena, node, "ref", result->ref);
    put_texts(arena, node, "notes", &result->notes);
    node_put_bool(arena, node, "rebuilt", result->rebuilt);
    node_put_int(arena, node, "bytesReceived", (int64_t)result->bytes_received);
    return node;
}

FetchResult fetch_result_from_node(Arena *arena, const Node *node) {
    return (FetchResult){
        .commit = NODE_TEXT(node, "commit"),
        .subject = NODE_TEXT(node, "subject"),
        .ref = NODE_TEXT(node, "ref"),
        .notes = get_texts(arena, node, "notes"),
        .rebuilt = node_bool(node_find(node, "rebuilt"), false),
        .bytes_received = (uint64_t)node_int(node_find(node, "bytesReceived"), 0),
    };
}
