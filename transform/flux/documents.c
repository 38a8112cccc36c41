#include "transform/flux/documents.h"

#include <strings.h>

#include "transform/base/text.h"

static const struct {
    const char *group_prefix;
    const char *kind;
    DocumentType type;
} runnable_kinds[] = {
    {"kustomize.toolkit.fluxcd.io/", "Kustomization", DOCUMENT_KUSTOMIZATION},
    {"source.toolkit.fluxcd.io/", "GitRepository", DOCUMENT_GIT_REPOSITORY},
    {"sinker.influxdata.io/", "ResourceSync", DOCUMENT_RESOURCE_SYNC},
};

/* People put Flux's label on their own monitors and alerts too, so the kind counts as well. */
static bool is_flux_component(const Node *object) {
    return text_equal(NODE_TEXT(object, "metadata", "labels", "app.kubernetes.io/part-of"),
                      "flux") &&
           TEXT_IS_ONE_OF(NODE_TEXT(object, "kind"), "CustomResourceDefinition", "Deployment",
                          "Service", "ServiceAccount", "ClusterRole", "ClusterRoleBinding",
                          "NetworkPolicy", "ResourceQuota");
}

DocumentType document_type(const Node *object) {
    for (size_t i = 0; i < ARRAY_LENGTH(runnable_kinds); i++)
        if (text_equal(NODE_TEXT(object, "kind"), runnable_kinds[i].kind) &&
            text_starts_with(NODE_TEXT(object, "apiVersion"), runnable_kinds[i].group_prefix))
            return runnable_kinds[i].type;
    return is_flux_component(object) ? DOCUMENT_FLUX_COMPONENT : DOCUMENT_ORDINARY;
}

bool flux_switch_is_disabled(const Node *object, const char *key) {
    return strcasecmp(NODE_TEXT(object, "metadata", "labels", key), "disabled") == 0 ||
           strcasecmp(NODE_TEXT(object, "metadata", "annotations", key), "disabled") == 0;
}
