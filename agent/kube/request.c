#include "agent/kube/request.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/json.h"

static void append_segment(Buffer *path, const char *segment) {
    buffer_append_char(path, '/');
    http_append_escaped(path, segment);
}

static void append_collection(Buffer *path, const KubeKind *kind, const char *namespace) {
    buffer_format(path, "/%s/%s", strchr(kind->api_version, '/') ? "apis" : "api",
                  kind->api_version);
    if (kind->namespaced && !text_is_empty(namespace)) {
        append_segment(path, "namespaces");
        append_segment(path, namespace);
    }
    append_segment(path, kind->plural);
}

char *kube_collection_path(Arena *arena, const KubeKind *kind, const char *namespace) {
    AUTO_BUFFER Buffer path = {};
    append_collection(&path, kind, namespace);
    return arena_strdup(arena, path.data);
}

/* The server decodes a path before it splits it, and reads no name as the whole collection. */
static bool is_one_segment(const char *name) {
    return !text_is_empty(name) && !strchr(name, '/') && !TEXT_IS_ONE_OF(name, ".", "..");
}

static bool append_object(Buffer *path, const KubeRef *object) {
    if (!is_one_segment(object->name) ||
        (object->kind->namespaced && !is_one_segment(object->namespace)))
        return false;
    append_collection(path, object->kind, object->namespace);
    append_segment(path, object->name);
    return true;
}

char *kube_object_path(Arena *arena, const KubeRef *object) {
    AUTO_BUFFER Buffer path = {};
    return append_object(&path, object) ? arena_strdup(arena, path.data) : nullptr;
}

KubeRequest kube_get_request(Arena *arena, const KubeRef *object) {
    return (KubeRequest){.path = kube_object_path(arena, object)};
}

static KubeRequest write_request(Arena *arena, const char *method, const char *content_type,
                                 const char *target, const KubeWrite *write) {
    KubeRequest request = {
        .method = method,
        .content_type = content_type,
        .body = write->body,
        .body_length = write->body_length ? write->body_length : strlen(write->body),
    };
    if (!target)
        return request;
    AUTO_BUFFER Buffer path = {};
    buffer_append_text(&path, target);
    if (write->subresource)
        append_segment(&path, write->subresource);
    buffer_append_text(&path, "?fieldValidation=Strict");
    if (write->manager) {
        buffer_append_text(&path, "&fieldManager=");
        http_append_escaped(&path, write->manager);
    }
    if (write->force)
        buffer_append_text(&path, "&force=true");
    if (write->dry_run)
        buffer_append_text(&path, "&dryRun=All");
    request.path = arena_strdup(arena, path.data);
    return request;
}

KubeRequest kube_apply_request(Arena *arena, const KubeRef *object, const KubeWrite *write) {
    return write_request(arena, "PATCH", "application/apply-patch+yaml",
                         kube_object_path(arena, object), write);
}

KubeRequest kube_json_patch_request(Arena *arena, const KubeRef *object, const KubeWrite *write) {
    return write_request(arena, "PATCH", "application/json-patch+json",
                         kube_object_path(arena, object), write);
}

KubeRequest kube_create_request(Arena *arena, const KubeRef *object, const KubeWrite *write) {
    return write_request(arena, "POST", "application/json",
                         kube_collection_path(arena, object->kind, object->namespace), write);
}

KubeRequest kube_update_request(Arena *arena, const KubeRef *object, const KubeWrite *write) {
    return write_request(arena, "PUT", "application/json", kube_object_path(arena, object), write);
}

KubeRequest kube_delete_request(Arena *arena, const KubeRef *object, const KubeDelete *options) {
    Node *body = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, body, "apiVersion", "v1");
    node_put_string(arena, body, "kind", "DeleteOptions");
    node_put_string(arena, body, "propagationPolicy",
                    options->propagation ? options->propagation : "Background");
    Node *preconditions = node_put_map(arena, body, "preconditions");
    node_put_string(arena, preconditions, "uid", options->uid);
    node_put_string(arena, preconditions, "resourceVersion", options->resource_version);
    const char *path = kube_object_path(arena, object);
    if (options->dry_run) {
        /* The server obeys the body; the query shows it to audit logs and proxies. */
        node_append_string(arena, node_put_list(arena, body, "dryRun"), "All");
        path = path ? arena_format(arena, "%s?dryRun=All", path) : nullptr;
    }
    const char *text = json_text(arena, body, 0);
    return (KubeRequest){
        .method = "DELETE",
        .path = path,
        .content_type = "application/json",
        .body = text,
        .body_length = strlen(text),
    };
}
