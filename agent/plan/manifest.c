#include "agent/plan/manifest.h"

#include <string.h>

#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/origins.h"

/* Manifests exported from a cluster carry these. */
static const char *const server_metadata[] = {
    "creationTimestamp", "deletionGracePeriodSeconds",
    "deletionTimestamp", "generation",
    "managedFields",     "resourceVersion",
    "selfLink",          "uid",
};

static Error *check_identity(const Node *object) {
    const Node *name = NODE_GET(object, "metadata", "name");
    const char *kind = NODE_TEXT(object, "kind");
    if (!*kind || text_is_empty(node_text(name)))
        return error_at(&object->origin, "an object needs a kind and a metadata.name");
    if (!*NODE_TEXT(object, "apiVersion"))
        return error_at(&object->origin, "%s %s has no apiVersion", kind, name->text);
    if (strpbrk(name->text, "/%") || TEXT_IS_ONE_OF(name->text, ".", ".."))
        return error_at(&name->origin, "the name of this %s may not hold / or %%, or be . or ..",
                        kind);
    return nullptr;
}

static Error *trim_metadata(Node *metadata) {
    for (size_t i = 0; i < ARRAY_LENGTH(server_metadata); i++)
        node_remove(node_find(metadata, server_metadata[i]));
    node_remove(
        NODE_GET(metadata, "annotations", "kubectl.kubernetes.io/last-applied-configuration"));
    Node *maps[] = {node_find(metadata, "labels"), node_find(metadata, "annotations")};
    for (size_t i = 0; i < ARRAY_LENGTH(maps); i++) {
        if (!node_is_nothing(maps[i]) && !node_is_map(maps[i]))
            return error_at(&maps[i]->origin, "metadata.%s must be a map", maps[i]->key);
        if (node_count(maps[i]) == 0)
            node_remove(maps[i]);
    }
    return nullptr;
}

/* The server does so too, so the value that it accepts is the value sent. */
static void join_base64_lines(Arena *arena, Node *data) {
    NODE_EACH (value, data) {
        if (value->kind != NODE_STRING || !strpbrk(value->text, "\r\n"))
            continue;
        AUTO_BUFFER Buffer joined = {};
        for (const char *at = value->text; *at; at++)
            if (*at != '\r' && *at != '\n')
                buffer_append_char(&joined, *at);
        node_set_string(arena, value, buffer_text(&joined), nullptr);
    }
}

/* A key removed from stringData would stay in the live Secret. */
static Error *fold_string_data(Arena *arena, Node *secret) {
    Node *plain = node_find(secret, "stringData");
    Node *data = node_find(secret, "data");
    if (!node_is_nothing(plain) && !node_is_map(plain))
        return error_at(&plain->origin, "stringData must be a map");
    if (!node_is_nothing(data) && !node_is_map(data))
        return error_at(&data->origin, "data must be a map");
    NODE_EACH (value, plain) {
        if (value->kind != NODE_STRING && value->kind != NODE_NULL)
            return error_hint(error_at(&value->origin, "a value in stringData must be a string"),
                              "Put it in quotes.");
        AUTO_BUFFER Buffer encoded = {};
        base64_encode(&encoded, value->text, value->kind == NODE_NULL ? 0 : value->length);
        Node *entry = node_new_string(arena, buffer_text(&encoded), &value->origin);
        entry->flags = value->flags;
        data = node_ensure(arena, secret, "data", NODE_MAP, &plain->origin);
        node_put(arena, data, value->key, entry);
    }
    node_remove(plain);
    join_base64_lines(arena, data);
    NODE_EACH (value, data)
        node_mark_secret(value);
    return nullptr;
}

/* A port with an empty protocol gets a key that matches no live item, and fails its second apply.
 */
static void drop_empty_protocols(Node *node) {
    bool holds_ports = node_is_list(node) && text_equal(node->key, "ports");
    NODE_EACH (child, node) {
        Node *protocol = holds_ports ? node_find(child, "protocol") : nullptr;
        if (protocol && !*node_text_or_empty(protocol))
            node_remove(protocol);
        drop_empty_protocols(child);
    }
}

Error *manifest_normalise(Arena *arena, Node *object) {
    TRY(check_identity(object));
    TRY(trim_metadata(node_find(object, "metadata")));
    const char *api_version = NODE_TEXT(object, "apiVersion");
    const char *kind = NODE_TEXT(object, "kind");
    if (text_equal(api_version, "v1") && text_equal(kind, "Secret"))
        TRY(fold_string_data(arena, object));
    if (text_equal(api_version, "v1") && text_equal(kind, "ConfigMap"))
        join_base64_lines(arena, node_find(object, "binaryData"));
    if (TEXT_IS_ONE_OF(api_version, "v1", "apps/v1", "batch/v1"))
        drop_empty_protocols(node_find(object, "spec"));
    node_sort_keys(object);
    return nullptr;
}

static void pack_manifest(Buffer *out, Buffer *scratch, const Node *object) {
    pack_text(out, NODE_TEXT(object, "apiVersion"));
    pack_text(out, NODE_TEXT(object, "kind"));
    pack_text(out, NODE_TEXT(object, "metadata", "namespace"));
    pack_text(out, NODE_TEXT(object, "metadata", "name"));
    pack_text(out, object->origin.file ? object->origin.file : "");
    pack_number(out, object->origin.line);
    pack_number(out, node_holds_secret(object));
    buffer_set_length(scratch, 0);
    json_write(scratch, object, 0);
    pack_bytes(out, buffer_bytes(scratch));
    buffer_set_length(scratch, 0);
    origins_pack(scratch, object);
    pack_bytes(out, buffer_bytes(scratch));
}

Error *manifests_pack(Arena *arena, Buffer *out, const Vector *objects) {
    AUTO_BUFFER Buffer scratch = {};
    /* The count lets the reader tell an empty render from one that was cut short. */
    pack_number(out, objects->count);
    VECTOR_EACH (Node, object, objects) {
        TRY(manifest_normalise(arena, object));
        pack_manifest(out, &scratch, object);
    }
    return nullptr;
}

Error *manifests_unpack(Arena *arena, Bytes packed, Vector *out_manifests) {
    Unpacker in = {.rest = packed};
    for (uint64_t left = unpack_number(&in); left > 0 && !in.failed; left--) {
        Manifest *manifest = ARENA_NEW(arena, Manifest);
        manifest->api_version = unpack_text(&in);
        manifest->kind = unpack_text(&in);
        manifest->namespace = unpack_text(&in);
        manifest->name = unpack_text(&in);
        manifest->file = unpack_text(&in);
        manifest->line = (uint32_t)unpack_number(&in);
        manifest->has_secrets = unpack_number(&in);
        manifest->body = unpack_bytes(&in);
        manifest->origins = unpack_bytes(&in);
        vector_push(arena, out_manifests, manifest);
    }
    return in.failed ? error_new(ERROR_TRANSIENT, "the render's output was cut short") : nullptr;
}

Error *manifest_tree(Arena *arena, Bytes body, Bytes origins, Node **out_object) {
    Node *object = nullptr;
    TRY(error_as(json_parse(arena, body.data, body.length, &object), ERROR_CORRUPT));
    if (!origins_unpack(arena, origins, object))
        return error_new(ERROR_CORRUPT, "an object's origins do not fit its body");
    *out_object = object;
    return nullptr;
}
