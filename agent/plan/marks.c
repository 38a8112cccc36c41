#include "agent/plan/marks.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "transform/base/digest.h"
#include "transform/base/text.h"

#define FLUX_PREFIX "kustomize.toolkit.fluxcd.io/"

/* An annotation's name has at most 63 characters after its slash. */
enum {
    LONGEST_PLAIN_NAME = 44
};

char *stamp_key_of(Arena *arena, const char *app) {
    size_t length = strlen(app);
    char *name = arena_copy(arena, app, length < LONGEST_PLAIN_NAME ? length : LONGEST_PLAIN_NAME);
    for (char *at = name; *at; at++)
        if (!isalnum((uint8_t)*at))
            *at = '-';
    if (text_equal(name, app) && !text_ends_with(name, "-"))
        return arena_format(arena, STAMP_PREFIX "%s", name);
    return arena_format(arena, STAMP_PREFIX "%s.%08" PRIx32, name,
                        (uint32_t)digest_quick(app, length));
}

void marks_add(Arena *arena, Node *object, const char *stamp_key, const char *commit) {
    Node *metadata = node_put_map(arena, object, "metadata");
    node_put_string(arena, node_put_map(arena, metadata, "labels"), MANAGED_LABEL, "true");
    node_put_string(arena, node_put_map(arena, metadata, "annotations"), stamp_key, commit);
}

bool node_is_top_metadata(const Node *node) {
    const Node *map = node->parent;
    const Node *metadata = map ? map->parent : nullptr;
    return metadata && metadata->parent && !metadata->parent->parent &&
           text_equal(metadata->key, "metadata") &&
           TEXT_IS_ONE_OF(map->key, "labels", "annotations");
}

bool node_is_mark(const Node *node) {
    return (text_equal(node->key, MANAGED_LABEL) || text_starts_with(node->key, STAMP_PREFIX)) &&
           node_is_top_metadata(node);
}

Node *object_stub(Arena *arena, const Node *object) {
    Node *stub = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, stub, "apiVersion", NODE_TEXT(object, "apiVersion"));
    node_put_string(arena, stub, "kind", NODE_TEXT(object, "kind"));
    Node *metadata = node_put_map(arena, stub, "metadata");
    /* Without the uid, an apply would re-create an object that has just been deleted. */
    static const char *const kept[] = {"name", "namespace", "uid", "resourceVersion"};
    for (size_t i = 0; i < ARRAY_LENGTH(kept); i++)
        node_put_string(arena, metadata, kept[i], node_text(NODE_GET(object, "metadata", kept[i])));
    return stub;
}

static const struct {
    const char *key;
    const char *value;
    unsigned bit;
} switch_table[] = {
    {"syncd/prune", "disabled", SWITCH_PRUNE_DISABLED},
    {"syncd/prune", "always", SWITCH_PRUNE_ALWAYS},
    {"syncd/force", "enabled", SWITCH_FORCE},
    {"syncd/force", "disabled", SWITCH_NO_FORCE},
    {FLUX_PREFIX "prune", "disabled", SWITCH_PRUNE_DISABLED},
    {FLUX_PREFIX "force", "enabled", SWITCH_FORCE},
    {FLUX_PREFIX "force", "disabled", SWITCH_NO_FORCE},
    {FLUX_PREFIX "reconcile", "disabled", SWITCH_IGNORE},
    {FLUX_PREFIX "ssa", "Ignore", SWITCH_IGNORE},
    {FLUX_PREFIX "ssa", "IfNotPresent", SWITCH_IF_NOT_PRESENT},
    {FLUX_PREFIX "ssa", "Merge", SWITCH_MERGE},
};

unsigned switches_of(const Node *object) {
    const Node *labels = NODE_GET(object, "metadata", "labels");
    const Node *annotations = NODE_GET(object, "metadata", "annotations");
    unsigned switches = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(switch_table); i++) {
        const char *key = switch_table[i].key;
        const char *value = switch_table[i].value;
        if (strcasecmp(NODE_TEXT(labels, key), value) == 0 ||
            strcasecmp(NODE_TEXT(annotations, key), value) == 0)
            switches |= switch_table[i].bit;
    }
    return switches;
}

bool group_is_builtin(const char *group) {
    return !strchr(group, '.') ||
           TEXT_IS_ONE_OF(group, "admissionregistration.k8s.io", "apiextensions.k8s.io",
                          "apiregistration.k8s.io", "certificates.k8s.io", "coordination.k8s.io",
                          "discovery.k8s.io", "events.k8s.io", "flowcontrol.apiserver.k8s.io",
                          "networking.k8s.io", "node.k8s.io", "rbac.authorization.k8s.io",
                          "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io");
}

bool object_is(const ObjectId *id, const char *group, const char *kind) {
    return text_equal(id->kind, kind) && text_equal(id->group, group);
}

bool object_is_crd(const ObjectId *id) {
    return object_is(id, "apiextensions.k8s.io", "CustomResourceDefinition");
}

bool object_is_namespace(const ObjectId *id) {
    return object_is(id, "", "Namespace");
}

bool object_is_precious(const ObjectId *id) {
    return object_is_namespace(id) || object_is_crd(id) || object_is(id, "", "PersistentVolume") ||
           object_is(id, "", "PersistentVolumeClaim");
}

bool object_is_admission(const ObjectId *id) {
    return text_equal(id->group, "admissionregistration.k8s.io");
}

bool object_rolls_out(const ObjectId *id) {
    return text_equal(id->group, "apps") &&
           TEXT_IS_ONE_OF(id->kind, "Deployment", "StatefulSet", "DaemonSet");
}

unsigned object_stage(const ObjectId *id) {
    if (object_is_namespace(id) || object_is_crd(id))
        return 0;
    /* These would call pods that cannot be running yet. */
    if (object_is_admission(id) || object_is(id, "apiregistration.k8s.io", "APIService"))
        return 3;
    bool is_needed_by_others =
        TEXT_IS_ONE_OF(id->kind, "ServiceAccount", "Role", "ClusterRole", "ResourceQuota",
                       "LimitRange", "ConfigMap", "Secret", "PersistentVolume");
    if (text_ends_with(id->kind, "Class") || (is_needed_by_others && group_is_builtin(id->group)))
        return 1;
    return 2;
}
