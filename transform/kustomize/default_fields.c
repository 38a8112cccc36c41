/* default_fields.c: the field specs that are built into kustomize 5.8.1, slips included. */
#include "transform/kustomize/field_config.h"

// clang-format off
#define RBAC "rbac.authorization.k8s.io"
#define ADMISSION "admissionregistration.k8s.io"
/* A kind is (group, version, kind), in parentheses so that it passes through macros whole. */
#define ANY (nullptr, nullptr, nullptr)
#define KIND(name) (nullptr, nullptr, name)
#define CORE(name) (nullptr, "v1", name)
#define IN(group, name) (group, nullptr, name)
#define GVK(group, version, kind) {group, version, kind}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are initialisers and string literals.
#define FIELD(owner, text) {.gvk = GVK owner, .path = text}
#define CREATE(owner, text) {.gvk = GVK owner, .path = text, .create = true}
#define REFERENCE(owner, text, named) {.gvk = GVK owner, .path = text, .referent = GVK named}

#define POD_DATA_REFERENCES(owner, pod) \
    REFERENCE(owner, pod "volumes/configMap/name", CORE("ConfigMap")), \
    REFERENCE(owner, pod "volumes/projected/sources/configMap/name", CORE("ConfigMap")), \
    REFERENCE(owner, pod "volumes/secret/secretName", CORE("Secret")), \
    REFERENCE(owner, pod "volumes/projected/sources/secret/name", CORE("Secret")), \
    REFERENCE(owner, pod "imagePullSecrets/name", CORE("Secret")), \
    REFERENCE(owner, pod "containers/env/valueFrom/configMapKeyRef/name", CORE("ConfigMap")), \
    REFERENCE(owner, pod "containers/envFrom/configMapRef/name", CORE("ConfigMap")), \
    REFERENCE(owner, pod "containers/env/valueFrom/secretKeyRef/name", CORE("Secret")), \
    REFERENCE(owner, pod "containers/envFrom/secretRef/name", CORE("Secret")), \
    REFERENCE(owner, pod "initContainers/env/valueFrom/configMapKeyRef/name", CORE("ConfigMap")), \
    REFERENCE(owner, pod "initContainers/envFrom/configMapRef/name", CORE("ConfigMap")), \
    REFERENCE(owner, pod "initContainers/env/valueFrom/secretKeyRef/name", CORE("Secret")), \
    REFERENCE(owner, pod "initContainers/envFrom/secretRef/name", CORE("Secret"))

#define POD_OTHER_REFERENCES(owner, pod) \
    REFERENCE(owner, pod "serviceAccountName", CORE("ServiceAccount")), \
    REFERENCE(owner, pod "volumes/persistentVolumeClaim/claimName", CORE("PersistentVolumeClaim")), \
    REFERENCE(owner, pod "priorityClassName", ("scheduling.k8s.io", "v1", "PriorityClass"))

#define POD_VARIABLES(owner, pod) \
    FIELD(owner, pod "containers/args"), \
    FIELD(owner, pod "containers/command"), \
    FIELD(owner, pod "containers/env/value"), \
    FIELD(owner, pod "containers/volumeMounts/mountPath"), \
    FIELD(owner, pod "initContainers/args"), \
    FIELD(owner, pod "initContainers/command"), \
    FIELD(owner, pod "initContainers/env/value"), \
    FIELD(owner, pod "initContainers/volumeMounts/mountPath")

#define POD_SELECTORS(owner, pod) \
    FIELD(owner, pod "topologySpreadConstraints/labelSelector/matchLabels"), \
    FIELD(owner, pod "affinity/podAffinity/" \
        "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels"), \
    FIELD(owner, pod "affinity/podAffinity/" \
        "requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels"), \
    FIELD(owner, pod "affinity/podAntiAffinity/" \
        "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels"), \
    FIELD(owner, pod "affinity/podAntiAffinity/" \
        "requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels")
// NOLINTEND(bugprone-macro-parentheses)

static const FieldSpec names[] = {
    FIELD(ANY, "metadata/name"),
};

static const FieldSpec namespaces[] = {
    CREATE(KIND("Namespace"), "metadata/name"),
    CREATE(IN("apiregistration.k8s.io", "APIService"), "spec/service/namespace"),
    FIELD(IN("apiextensions.k8s.io", "CustomResourceDefinition"),
          "spec/conversion/webhook/clientConfig/service/namespace"),
};

/* In these three, the rows for one kind are in kustomize's order, which shows in their quoting. */
static const FieldSpec selector_labels[] = {
    POD_SELECTORS(IN("apps", "Deployment"), "spec/template/spec/"),
    POD_SELECTORS(IN("apps", "StatefulSet"), "spec/template/spec/"),
    CREATE(CORE("Service"), "spec/selector"),
    CREATE(IN("apps", "StatefulSet"), "spec/selector/matchLabels"),
    FIELD(IN("batch", "Job"), "spec/selector/matchLabels"),
    FIELD(IN("batch", "CronJob"), "spec/jobTemplate/spec/selector/matchLabels"),
    FIELD(IN("policy", "PodDisruptionBudget"), "spec/selector/matchLabels"),
    FIELD(IN("networking.k8s.io", "NetworkPolicy"), "spec/podSelector/matchLabels"),
    FIELD(IN("networking.k8s.io", "NetworkPolicy"), "spec/ingress/from/podSelector/matchLabels"),
    FIELD(IN("networking.k8s.io", "NetworkPolicy"), "spec/egress/to/podSelector/matchLabels"),
    CREATE(CORE("ReplicationController"), "spec/template/metadata/labels"),
    CREATE(KIND("Deployment"), "spec/template/metadata/labels"),
    CREATE(KIND("ReplicaSet"), "spec/template/metadata/labels"),
    CREATE(KIND("DaemonSet"), "spec/template/metadata/labels"),
    CREATE(IN("apps", "StatefulSet"), "spec/template/metadata/labels"),
    CREATE(IN("apps", "StatefulSet"), "spec/volumeClaimTemplates[]/metadata/labels"),
    CREATE(IN("batch", "Job"), "spec/template/metadata/labels"),
    CREATE(IN("batch", "CronJob"), "spec/jobTemplate/metadata/labels"),
    CREATE(IN("batch", "CronJob"), "spec/jobTemplate/spec/template/metadata/labels"),
    CREATE(CORE("ReplicationController"), "spec/selector"),
    CREATE(KIND("Deployment"), "spec/selector/matchLabels"),
    CREATE(KIND("ReplicaSet"), "spec/selector/matchLabels"),
    CREATE(KIND("DaemonSet"), "spec/selector/matchLabels"),
    CREATE(ANY, "metadata/labels"),
};

static const FieldSpec template_labels[] = {
    CREATE(CORE("ReplicationController"), "spec/template/metadata/labels"),
    CREATE(KIND("Deployment"), "spec/template/metadata/labels"),
    CREATE(KIND("ReplicaSet"), "spec/template/metadata/labels"),
    CREATE(KIND("DaemonSet"), "spec/template/metadata/labels"),
    CREATE(IN("apps", "StatefulSet"), "spec/template/metadata/labels"),
    CREATE(IN("apps", "StatefulSet"), "spec/volumeClaimTemplates[]/metadata/labels"),
    CREATE(IN("batch", "Job"), "spec/template/metadata/labels"),
    CREATE(IN("batch", "CronJob"), "spec/jobTemplate/metadata/labels"),
    CREATE(IN("batch", "CronJob"), "spec/jobTemplate/spec/template/metadata/labels"),
    CREATE(ANY, "metadata/labels"),
};

static const FieldSpec annotations[] = {
    CREATE(CORE("ReplicationController"), "spec/template/metadata/annotations"),
    CREATE(KIND("Deployment"), "spec/template/metadata/annotations"),
    CREATE(KIND("ReplicaSet"), "spec/template/metadata/annotations"),
    CREATE(KIND("DaemonSet"), "spec/template/metadata/annotations"),
    CREATE(KIND("StatefulSet"), "spec/template/metadata/annotations"),
    CREATE(IN("batch", "Job"), "spec/template/metadata/annotations"),
    CREATE(IN("batch", "CronJob"), "spec/jobTemplate/metadata/annotations"),
    CREATE(IN("batch", "CronJob"), "spec/jobTemplate/spec/template/metadata/annotations"),
    CREATE(ANY, "metadata/annotations"),
};

static const FieldSpec images[] = {
    CREATE(ANY, "spec/containers[]/image"),
    CREATE(ANY, "spec/initContainers[]/image"),
    CREATE(ANY, "spec/volumes[]/image/reference"),
    CREATE(ANY, "spec/template/spec/containers[]/image"),
    CREATE(ANY, "spec/template/spec/initContainers[]/image"),
    CREATE(ANY, "spec/template/spec/volumes[]/image/reference"),
};

static const FieldSpec replicas[] = {
    CREATE(KIND("Deployment"), "spec/replicas"),
    CREATE(KIND("ReplicationController"), "spec/replicas"),
    CREATE(KIND("ReplicaSet"), "spec/replicas"),
    CREATE(KIND("StatefulSet"), "spec/replicas"),
};

static const FieldSpec variables[] = {
    POD_VARIABLES(KIND("CronJob"), "spec/jobTemplate/spec/template/spec/"),
    POD_VARIABLES(KIND("DaemonSet"), "spec/template/spec/"),
    POD_VARIABLES(KIND("Deployment"), "spec/template/spec/"),
    POD_VARIABLES(KIND("Job"), "spec/template/spec/"),
    POD_VARIABLES(KIND("Pod"), "spec/"),
    POD_VARIABLES(KIND("ReplicaSet"), "spec/template/spec/"),
    POD_VARIABLES(KIND("StatefulSet"), "spec/template/spec/"),
    FIELD(KIND("CronJob"), "spec/jobTemplate/spec/template/volumes/nfs/server"),
    FIELD(KIND("DaemonSet"), "spec/template/spec/volumes/nfs/server"),
    FIELD(KIND("Deployment"), "spec/template/spec/volumes/nfs/server"),
    FIELD(KIND("Deployment"), "spec/template/metadata/annotations"),
    FIELD(KIND("Ingress"), "spec/rules/host"),
    FIELD(KIND("Ingress"), "spec/tls/hosts"),
    FIELD(KIND("Ingress"), "spec/tls/secretName"),
    FIELD(KIND("Job"), "spec/template/spec/volumes/nfs/server"),
    FIELD(KIND("Pod"), "spec/volumes/nfs/server"),
    FIELD(KIND("ReplicaSet"), "spec/template/spec/volumes/nfs/server"),
    FIELD(KIND("Service"), "spec/ports/port"),
    FIELD(KIND("Service"), "spec/ports/targetPort"),
    FIELD(KIND("StatefulSet"), "spec/volumeClaimTemplates/spec/nfs/server"),
    FIELD(KIND("PersistentVolume"), "spec/nfs/server"),
    FIELD(ANY, "metadata/labels"),
    FIELD(ANY, "metadata/annotations"),
};

static const FieldSpec references[] = {
    POD_DATA_REFERENCES(CORE("Pod"), "spec/"),
    POD_DATA_REFERENCES(KIND("PodTemplate"), "template/spec/"),
    POD_DATA_REFERENCES(KIND("Deployment"), "spec/template/spec/"),
    POD_DATA_REFERENCES(KIND("ReplicaSet"), "spec/template/spec/"),
    POD_DATA_REFERENCES(KIND("DaemonSet"), "spec/template/spec/"),
    POD_DATA_REFERENCES(KIND("StatefulSet"), "spec/template/spec/"),
    POD_DATA_REFERENCES(KIND("Job"), "spec/template/spec/"),
    POD_DATA_REFERENCES(KIND("CronJob"), "spec/jobTemplate/spec/template/spec/"),
    POD_OTHER_REFERENCES(KIND("Pod"), "spec/"),
    POD_OTHER_REFERENCES(KIND("StatefulSet"), "spec/template/spec/"),
    POD_OTHER_REFERENCES(KIND("Deployment"), "spec/template/spec/"),
    POD_OTHER_REFERENCES(KIND("ReplicationController"), "spec/template/spec/"),
    POD_OTHER_REFERENCES(KIND("CronJob"), "spec/jobTemplate/spec/template/spec/"),
    POD_OTHER_REFERENCES(KIND("Job"), "spec/template/spec/"),
    POD_OTHER_REFERENCES(KIND("DaemonSet"), "spec/template/spec/"),
    REFERENCE(KIND("HorizontalPodAutoscaler"), "spec/scaleTargetRef/name", KIND("Deployment")),
    REFERENCE(KIND("HorizontalPodAutoscaler"), "spec/scaleTargetRef/name",
              KIND("ReplicationController")),
    REFERENCE(KIND("HorizontalPodAutoscaler"), "spec/scaleTargetRef/name", KIND("ReplicaSet")),
    REFERENCE(KIND("HorizontalPodAutoscaler"), "spec/scaleTargetRef/name", KIND("StatefulSet")),
    REFERENCE(KIND("Node"), "spec/configSource/configMap", CORE("ConfigMap")),
    REFERENCE(KIND("Role"), "rules/resourceNames", CORE("ConfigMap")),
    REFERENCE(KIND("ClusterRole"), "rules/resourceNames", CORE("ConfigMap")),
    REFERENCE(KIND("Ingress"),
              "metadata/annotations/nginx.ingress.kubernetes.io\\/fastcgi-params-configmap",
              CORE("ConfigMap")),
    REFERENCE(KIND("Ingress"), "spec/tls/secretName", CORE("Secret")),
    REFERENCE(KIND("Ingress"), "metadata/annotations/ingress.kubernetes.io\\/auth-secret",
              CORE("Secret")),
    REFERENCE(KIND("Ingress"), "metadata/annotations/nginx.ingress.kubernetes.io\\/auth-secret",
              CORE("Secret")),
    REFERENCE(KIND("Ingress"),
              "metadata/annotations/nginx.ingress.kubernetes.io\\/auth-tls-secret", CORE("Secret")),
    /* kustomize lists this twice, so the field follows a second rename too. */
    REFERENCE(KIND("Ingress"), "spec/tls/secretName", CORE("Secret")),
    REFERENCE(KIND("ServiceAccount"), "imagePullSecrets/name", CORE("Secret")),
    REFERENCE(KIND("StorageClass"), "parameters/secretName", CORE("Secret")),
    REFERENCE(KIND("StorageClass"), "parameters/adminSecretName", CORE("Secret")),
    REFERENCE(KIND("StorageClass"), "parameters/userSecretName", CORE("Secret")),
    REFERENCE(KIND("StorageClass"), "parameters/secretRef", CORE("Secret")),
    REFERENCE(KIND("Role"), "rules/resourceNames", CORE("Secret")),
    REFERENCE(KIND("ClusterRole"), "rules/resourceNames", CORE("Secret")),
    REFERENCE(("serving.knative.dev", "v1", "Service"),
              "spec/template/spec/containers/env/valueFrom/secretKeyRef/name", CORE("Secret")),
    REFERENCE(KIND("PersistentVolume"), "spec/azureFile/secretName", CORE("Secret")),
    REFERENCE(IN("apps", "StatefulSet"), "spec/serviceName", CORE("Service")),
    REFERENCE(KIND("Ingress"), "spec/rules/http/paths/backend/serviceName", CORE("Service")),
    REFERENCE(KIND("Ingress"), "spec/backend/serviceName", CORE("Service")),
    REFERENCE(KIND("Ingress"), "spec/rules/http/paths/backend/service/name", CORE("Service")),
    REFERENCE(KIND("Ingress"), "spec/defaultBackend/service/name", CORE("Service")),
    REFERENCE(IN("apiregistration.k8s.io", "APIService"), "spec/service/name", CORE("Service")),
    REFERENCE(IN(ADMISSION, "ValidatingWebhookConfiguration"), "webhooks/clientConfig/service",
              CORE("Service")),
    REFERENCE(IN(ADMISSION, "MutatingWebhookConfiguration"), "webhooks/clientConfig/service",
              CORE("Service")),
    REFERENCE(IN(RBAC, "RoleBinding"), "roleRef/name", IN(RBAC, "Role")),
    REFERENCE(IN(RBAC, "RoleBinding"), "roleRef/name", IN(RBAC, "ClusterRole")),
    REFERENCE(IN(RBAC, "ClusterRoleBinding"), "roleRef/name", IN(RBAC, "ClusterRole")),
    REFERENCE(IN(RBAC, "RoleBinding"), "subjects", CORE("ServiceAccount")),
    REFERENCE(IN(RBAC, "ClusterRoleBinding"), "subjects", CORE("ServiceAccount")),
    REFERENCE(KIND("PersistentVolumeClaim"), "spec/volumeName", CORE("PersistentVolume")),
    REFERENCE(KIND("ClusterRole"), "rules/resourceNames", CORE("PersistentVolume")),
    REFERENCE(KIND("PersistentVolume"), "spec/storageClassName",
              ("storage.k8s.io", "v1", "StorageClass")),
    REFERENCE(KIND("PersistentVolumeClaim"), "spec/storageClassName",
              ("storage.k8s.io", "v1", "StorageClass")),
    REFERENCE(KIND("StatefulSet"), "spec/volumeClaimTemplates/spec/storageClassName",
              ("storage.k8s.io", "v1", "StorageClass")),
    REFERENCE(KIND("Ingress"), "spec/ingressClassName",
              ("networking.k8s.io", "v1/v1", "IngressClass")),
    REFERENCE(IN(ADMISSION, "ValidatingAdmissionPolicyBinding"), "spec/policyName",
              IN(ADMISSION, "ValidatingAdmissionPolicy")),
};

#define TABLE(rows) {rows, ARRAY_LENGTH(rows)}

const FieldTable default_fields[FIELD_USE_COUNT] = {
    [FIELDS_PREFIX] = TABLE(names),
    [FIELDS_SUFFIX] = TABLE(names),
    [FIELDS_NAMESPACE] = TABLE(namespaces),
    [FIELDS_SELECTOR_LABELS] = TABLE(selector_labels),
    [FIELDS_TEMPLATE_LABELS] = TABLE(template_labels),
    [FIELDS_ANNOTATIONS] = TABLE(annotations),
    [FIELDS_IMAGES] = TABLE(images),
    [FIELDS_REPLICAS] = TABLE(replicas),
    [FIELDS_VARIABLES] = TABLE(variables),
    [FIELDS_REFERENCES] = TABLE(references),
};
// clang-format on
