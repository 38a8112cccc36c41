#include "agent/plan/defaults.h"

#include <string.h>

#include "agent/plan/marks.h"
#include "transform/base/text.h"

static const struct {
    const char *parent; /* The key of the nearest map or list above it; nullptr: any. */
    const char *key;
    const char *value; /* nullptr: any. */
} default_values[] = {

    {nullptr, "terminationMessagePath", "/dev/termination-log"},
    {nullptr, "terminationMessagePolicy", "File"},
    {nullptr, "protocol", "TCP"},
    {nullptr, "defaultMode", "420"},
    {nullptr, "timeoutSeconds", "1"},
    {nullptr, "periodSeconds", "10"},
    {nullptr, "successThreshold", "1"},
    {nullptr, "failureThreshold", "3"},
    {"httpGet", "scheme", "HTTP"},
    {"httpGet", "path", "/"},
    {"fieldRef", "apiVersion", "v1"},
    {"resourceFieldRef", "divisor", "0"},
    {"hostPath", "type", ""},
    {"serviceAccountToken", "expirationSeconds", "3600"},
    {"spec", "dnsPolicy", "ClusterFirst"},
    {"spec", "restartPolicy", "Always"},
    {"spec", "schedulerName", "default-scheduler"},
    {"spec", "terminationGracePeriodSeconds", "30"},
    {"spec", "enableServiceLinks", "true"},
    {"spec", "serviceAccount", nullptr},
    {"spec", "replicas", "1"},
    {"spec", "progressDeadlineSeconds", "600"},
    {"spec", "revisionHistoryLimit", "10"},
    {"spec", "podManagementPolicy", "OrderedReady"},
    {"strategy", "type", "RollingUpdate"},
    {"updateStrategy", "type", "RollingUpdate"},
    {"rollingUpdate", "maxSurge", "25%"},
    {"rollingUpdate", "maxSurge", "0"},
    {"rollingUpdate", "maxUnavailable", "25%"},
    {"rollingUpdate", "maxUnavailable", "1"},
    {"rollingUpdate", "partition", "0"},
    {"persistentVolumeClaimRetentionPolicy", "whenDeleted", "Retain"},
    {"persistentVolumeClaimRetentionPolicy", "whenScaled", "Retain"},
    {"volumeClaimTemplates", "apiVersion", "v1"},
    {"volumeClaimTemplates", "kind", "PersistentVolumeClaim"},
    {"status", "phase", "Pending"},
    {"spec", "volumeMode", "Filesystem"},
    {"spec", "persistentVolumeReclaimPolicy", "Retain"},
    {"spec", "backoffLimit", "6"},
    {"spec", "completions", "1"},
    {"spec", "parallelism", "1"},
    {"spec", "completionMode", "NonIndexed"},
    {"spec", "manualSelector", "false"},
    {"spec", "podReplacementPolicy", "TerminatingOrFailed"},
    {"spec", "suspend", "false"},
    {"spec", "concurrencyPolicy", "Allow"},
    {"spec", "failedJobsHistoryLimit", "1"},
    {"spec", "successfulJobsHistoryLimit", "3"},
    {"spec", "minReplicas", "1"},
    {"spec", "type", "ClusterIP"},
    {"spec", "sessionAffinity", "None"},
    {"spec", "internalTrafficPolicy", "Cluster"},
    {"spec", "externalTrafficPolicy", "Cluster"},
    {"spec", "allocateLoadBalancerNodePorts", "true"},
    {"clientIP", "timeoutSeconds", "10800"},
    {"spec", "policyTypes", nullptr},
    {"", "type", "Opaque"},
    {"", "reclaimPolicy", "Delete"},
    {"", "volumeBindingMode", "Immediate"},
    {nullptr, "preemptionPolicy", "PreemptLowerPriority"},
    {"labels", "kubernetes.io/metadata.name", nullptr},
    {"subjects", "apiGroup", "rbac.authorization.k8s.io"},
    {"roleRef", "apiGroup", "rbac.authorization.k8s.io"},
    {"conversion", "strategy", "None"},
    {"names", "listKind", nullptr},
    {"names", "singular", nullptr},
    {"service", "port", "443"},
    {nullptr, "failurePolicy", "Fail"},
    {nullptr, "matchPolicy", "Equivalent"},
    {"webhooks", "reinvocationPolicy", "Never"},
    {"webhooks", "timeoutSeconds", "10"},
    {nullptr, "scope", "*"},
};

static const char *key_above(const Node *node) {
    for (node = node->parent; node; node = node->parent)
        if (node->key)
            return node->key;
    return "";
}

static bool is_in_table(const Node *node) {
    const char *parent = key_above(node);
    /* These hold the user's own keys. */
    if (TEXT_IS_ONE_OF(parent, "data", "binaryData", "annotations", "selector", "matchLabels"))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(default_values); i++) {
        const char *place = default_values[i].parent;
        const char *value = default_values[i].value;
        if (text_equal(default_values[i].key, node->key) && (!place || text_equal(place, parent)) &&
            (!value || text_equal(value, node_text(node))))
            return true;
    }
    return false;
}

static const char *default_pull_policy(const char *image) {
    const char *last_slash = strrchr(image, '/');
    const char *name = last_slash ? last_slash + 1 : image;
    bool is_latest =
        !strpbrk(name, ":@") || text_ends_with(name, ":latest") || strstr(name, ":latest@");
    return is_latest ? "Always" : "IfNotPresent";
}

bool node_is_default(const Node *node) {
    if (node->kind == NODE_NULL || is_in_table(node))
        return true;
    if (text_equal(node->key, "imagePullPolicy"))
        return text_equal(node_text(node), default_pull_policy(NODE_TEXT(node->parent, "image")));
    if (text_equal(node->key, "targetPort"))
        return node_equal(node, node_find(node->parent, "port"));
    if (!node_is_map(node) || !node->key)
        return false;
    if (node_count(node) == 0)
        return TEXT_IS_ONE_OF(node->key, "resources", "securityContext", "metadata", "spec",
                              "status", "objectSelector") ||
               (text_equal(node->key, "namespaceSelector") &&
                text_equal(key_above(node), "webhooks"));
    NODE_EACH (child, node)
        if (!node_is_default(child))
            return false;
    return true;
}

bool node_is_bookkeeping(const Node *node) {
    static const char *const prefixes[] = {
        "kustomize.toolkit.fluxcd.io/", "argocd.argoproj.io/",
        "applyset.kubernetes.io/",      "deployment.kubernetes.io/",
        "deprecated.daemonset.",        "pv.kubernetes.io/",
        "kubernetes.io/change-cause",   LAST_APPLIED,
    };
    /* Removing it from a pod template would restart the pods a second time. */
    if (text_equal(node->key, "kubectl.kubernetes.io/restartedAt"))
        return true;
    if (!node_is_top_metadata(node))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (text_starts_with(node->key, prefixes[i]))
            return true;
    return node_is_mark(node);
}

bool node_is_zero(const Node *node) {
    if (node_is_list(node))
        return node_count(node) == 0;
    NODE_EACH (child, node)
        if (!node_is_zero(child))
            return false;
    if (!node_text(node))
        return true;
    return node->kind == NODE_STRING ? node->length == 0 : TEXT_IS_ONE_OF(node->text, "false", "0");
}

bool node_is_injected(const Node *node) {
    if (text_equal(node->key, "caBundle"))
        return true;
    return text_equal(node->key, "rules") && node_find(node->parent, "aggregationRule");
}
