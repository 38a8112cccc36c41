#include "transform/edit/resource.h"

#include <string.h>

#include "transform/base/text.h"

ResourceId resource_id(Render *render, Gvk gvk, const char *namespace, const char *name) {
    const char *scope = *namespace ? namespace : "default";
    if (schema_is_cluster_scoped(&render->schemas, &gvk))
        scope = RESOURCE_CLUSTER_SCOPE;
    return (ResourceId){.gvk = gvk, .name = name, .namespace = namespace, .scope = scope};
}

ResourceId resource_id_of_pattern(const Node *pattern) {
    const char *namespace = NODE_TEXT(pattern, "namespace");
    return (ResourceId){.gvk = gvk_of_pattern(pattern),
                        .name = NODE_TEXT(pattern, "name"),
                        .namespace = namespace,
                        .scope = *namespace ? namespace : "default"};
}

bool resource_id_equal(const ResourceId *left, const ResourceId *right) {
    return strcmp(left->name, right->name) == 0 && gvk_equal(&left->gvk, &right->gvk) &&
           strcmp(left->scope, right->scope) == 0;
}

bool resource_id_is_cluster_scoped(const ResourceId *id) {
    return *id->scope == '_' && strcmp(id->scope, RESOURCE_CLUSTER_SCOPE) == 0;
}

const char *resource_id_describe(Render *render, const ResourceId *id) {
    return ARENA_JOIN(render->arena, id->gvk.kind, *id->gvk.kind ? " " : "", id->namespace,
                      *id->namespace ? "/" : "", id->name);
}

Resource *resource_new(Render *render, Node *root) {
    Resource *resource = ARENA_NEW(render->arena, Resource);
    resource->root = root;
    resource_read_id(render, resource);
    return resource;
}

static bool has_gvk(const Node *root, const Gvk *gvk) {
    if (!text_equal(NODE_TEXT(root, "kind"), gvk->kind))
        return false;
    const char *api_version = NODE_TEXT(root, "apiVersion");
    const char *slash = strchr(api_version, '/');
    return (slash ? slash + 1 : api_version) == gvk->version; /* An edit makes new text. */
}

void resource_read_id(Render *render, Resource *resource) {
    ResourceId *id = &resource->id;
    const Node *metadata = node_find(resource->root, "metadata");
    const char *namespace = NODE_TEXT(metadata, "namespace");
    id->name = NODE_TEXT(metadata, "name");
    if (has_gvk(resource->root, &id->gvk)) {
        id->namespace = namespace;
        if (!resource_id_is_cluster_scoped(id))
            id->scope = *namespace ? namespace : "default";
        return;
    }
    ResourceId *earlier = id->earlier;
    *id = resource_id(render, gvk_of_object(render->arena, resource->root), namespace, id->name);
    for (id->earlier = earlier; earlier; earlier = earlier->earlier) {
        earlier->gvk.group = id->gvk.group;
        earlier->gvk.version = id->gvk.version;
    }
}

const ResourceId *resource_first_id(const Resource *resource) {
    const ResourceId *id = &resource->id;
    while (id->earlier)
        id = id->earlier;
    return id;
}

void resource_remember_id(Render *render, Resource *resource) {
    if (resource->id.earlier && resource_id_equal(&resource->id, resource->id.earlier)) {
        resource->id.earlier->repeats++;
        return;
    }
    ResourceId *kept = ARENA_NEW(render->arena, ResourceId);
    *kept = resource->id;
    kept->namespace = kept->scope;
    resource->id.earlier = kept;
}

const char *resource_describe(Render *render, const Resource *resource) {
    ResourceId shown = resource->id;
    if (node_holds_secret(NODE_GET(resource->root, "metadata", "name")))
        shown.name = "(secret)";
    if (node_holds_secret(NODE_GET(resource->root, "metadata", "namespace")))
        shown.namespace = "(secret)";
    return resource_id_describe(render, &shown);
}

bool resource_field_is_secret(const Resource *resource, const Node *field) {
    if (field->flags & NODE_SECRET)
        return true;
    while (field->parent && field->parent != resource->root)
        field = field->parent;
    return text_equal(resource->id.gvk.kind, "Secret") &&
           TEXT_IS_ONE_OF(field->key, "data", "stringData");
}
