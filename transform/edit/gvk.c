#include "transform/edit/gvk.h"

#include <string.h>

#include "transform/base/text.h"

static const char *const early_kinds[] = {
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
};

Gvk gvk_of_object(Arena *arena, const Node *object) {
    const char *api_version = NODE_TEXT(object, "apiVersion");
    const char *slash = strchr(api_version, '/');
    return (Gvk){
        .group = slash ? arena_copy(arena, api_version, (size_t)(slash - api_version)) : "",
        .version = slash ? slash + 1 : api_version,
        .kind = NODE_TEXT(object, "kind"),
    };
}

Gvk gvk_of_pattern(const Node *pattern) {
    return (Gvk){NODE_TEXT(pattern, "group"), NODE_TEXT(pattern, "version"),
                 NODE_TEXT(pattern, "kind")};
}

static const char *part_or(const char *part, const char *fallback) {
    return part && *part ? part : fallback;
}

static bool same_part(const char *left, const char *right) {
    left = part_or(left, "");
    right = part_or(right, "");
    return *left == *right && strcmp(left, right) == 0;
}

bool gvk_equal(const Gvk *left, const Gvk *right) {
    return same_part(left->kind, right->kind) && same_part(left->group, right->group) &&
           same_part(left->version, right->version);
}

static bool part_selected(const char *part, const char *pattern) {
    return !pattern || !*pattern || same_part(part, pattern);
}

bool gvk_selected_by(const Gvk *gvk, const Gvk *pattern) {
    return part_selected(gvk->kind, pattern->kind) && part_selected(gvk->group, pattern->group) &&
           part_selected(gvk->version, pattern->version);
}

int gvk_default_rank(const char *kind) {
    for (size_t i = 0; i < ARRAY_LENGTH(early_kinds); i++)
        if (same_part(kind, early_kinds[i]))
            return (int)i - (int)ARRAY_LENGTH(early_kinds);
    if (text_equal(kind, "MutatingWebhookConfiguration"))
        return 1;
    return text_equal(kind, "ValidatingWebhookConfiguration") ? 2 : 0;
}

const char *gvk_sort_text(Arena *arena, const Gvk *gvk) {
    return ARENA_JOIN(arena, part_or(gvk->group, "~G"), "_", part_or(gvk->version, "~V"), "_",
                      part_or(gvk->kind, "~K"));
}

int gvk_compare(const Gvk *left, const Gvk *right) {
    if (gvk_equal(left, right))
        return 0;
    int by_rank = gvk_default_rank(left->kind) - gvk_default_rank(right->kind);
    AUTO_ARENA Arena arena = {};
    return by_rank ? by_rank : strcmp(gvk_sort_text(&arena, left), gvk_sort_text(&arena, right));
}
