/* schema_builtin.c: the kinds of Kubernetes 1.21, which kustomize 5.8.1 has built in.
 * Newer kinds are missing on purpose: kustomize treats them as custom resources. */
#include <stdlib.h>
#include <string.h>

#include "transform/edit/schema.h"

static const SchemaField object_meta[] = {
    {"finalizers", nullptr, {""}},
    {"ownerReferences", nullptr, {"uid"}},
    {},
};

static const SchemaField webhook_configuration[] = {
    {"metadata", object_meta, {}},
    {"webhooks", nullptr, {"name"}},
    {},
};

static const SchemaField plain_object[] = {
    {"metadata", object_meta, {}},
    {},
};

static const SchemaField container[] = {
    {"env", nullptr, {"name"}},
    {"ports", nullptr, {"containerPort", "protocol"}},
    {"volumeDevices", nullptr, {"devicePath"}},
    {"volumeMounts", nullptr, {"mountPath"}},
    {},
};

static const SchemaField ephemeral_container[] = {
    {"env", nullptr, {"name"}},
    {"volumeDevices", nullptr, {"devicePath"}},
    {"volumeMounts", nullptr, {"mountPath"}},
    {},
};

static const SchemaField ephemeral_volume_source[] = {
    {"volumeClaimTemplate", plain_object, {}},
    {},
};

static const SchemaField volume[] = {
    {"ephemeral", ephemeral_volume_source, {}},
    {},
};

static const SchemaField pod_spec[] = {
    {"containers", container, {"name"}},
    {"ephemeralContainers", ephemeral_container, {"name"}},
    {"hostAliases", nullptr, {"ip"}},
    {"imagePullSecrets", nullptr, {"name"}},
    {"initContainers", container, {"name"}},
    {"topologySpreadConstraints", nullptr, {"topologyKey", "whenUnsatisfiable"}},
    {"volumes", volume, {"name"}},
    {},
};

static const SchemaField pod_template_spec[] = {
    {"metadata", object_meta, {}},
    {"spec", pod_spec, {}},
    {},
};

static const SchemaField workload_spec[] = {
    {"template", pod_template_spec, {}},
    {},
};

static const SchemaField status_with_conditions[] = {
    {"conditions", nullptr, {"type"}},
    {},
};

static const SchemaField workload[] = {
    {"metadata", object_meta, {}},
    {"spec", workload_spec, {}},
    {"status", status_with_conditions, {}},
    {},
};

static const SchemaField job_template[] = {
    {"metadata", object_meta, {}},
    {"spec", workload_spec, {}},
    {},
};

static const SchemaField cron_job_spec[] = {
    {"jobTemplate", job_template, {}},
    {},
};

static const SchemaField cron_job[] = {
    {"metadata", object_meta, {}},
    {"spec", cron_job_spec, {}},
    {},
};

static const SchemaField component_status[] = {
    {"conditions", nullptr, {"type"}},
    {"metadata", object_meta, {}},
    {},
};

static const SchemaField object_with_conditions[] = {
    {"metadata", object_meta, {}},
    {"status", status_with_conditions, {}},
    {},
};

static const SchemaField node_spec[] = {
    {"podCIDRs", nullptr, {""}},
    {},
};

static const SchemaField node_status[] = {
    {"addresses", nullptr, {"type"}},
    {"conditions", nullptr, {"type"}},
    {},
};

static const SchemaField node[] = {
    {"metadata", object_meta, {}},
    {"spec", node_spec, {}},
    {"status", node_status, {}},
    {},
};

static const SchemaField pod_status[] = {
    {"conditions", nullptr, {"type"}},
    {"podIPs", nullptr, {"ip"}},
    {},
};

static const SchemaField pod[] = {
    {"metadata", object_meta, {}},
    {"spec", pod_spec, {}},
    {"status", pod_status, {}},
    {},
};

static const SchemaField pod_template[] = {
    {"metadata", object_meta, {}},
    {"template", pod_template_spec, {}},
    {},
};

static const SchemaField service_spec[] = {
    {"ports", nullptr, {"port", "protocol"}},
    {},
};

static const SchemaField service[] = {
    {"metadata", object_meta, {}},
    {"spec", service_spec, {}},
    {"status", status_with_conditions, {}},
    {},
};

static const SchemaField service_account[] = {
    {"metadata", object_meta, {}},
    {"secrets", nullptr, {"name"}},
    {},
};

static const SchemaField csi_node_spec[] = {
    {"drivers", nullptr, {"name"}},
    {},
};

static const SchemaField csi_node[] = {
    {"metadata", object_meta, {}},
    {"spec", csi_node_spec, {}},
    {},
};

/* Sorted by kind, group and version. */
static const SchemaKind kinds[] = {
    {{"apiregistration.k8s.io", "v1", "APIService"}, object_with_conditions, true},
    {{"apiregistration.k8s.io", "v1beta1", "APIService"}, object_with_conditions, true},
    {{"", "v1", "Binding"}, plain_object, false},
    {{"storage.k8s.io", "v1", "CSIDriver"}, plain_object, true},
    {{"storage.k8s.io", "v1beta1", "CSIDriver"}, plain_object, true},
    {{"storage.k8s.io", "v1", "CSINode"}, csi_node, true},
    {{"storage.k8s.io", "v1beta1", "CSINode"}, csi_node, true},
    {{"storage.k8s.io", "v1beta1", "CSIStorageCapacity"}, plain_object, false},
    {{"certificates.k8s.io", "v1", "CertificateSigningRequest"}, plain_object, true},
    {{"certificates.k8s.io", "v1beta1", "CertificateSigningRequest"}, plain_object, true},
    {{"rbac.authorization.k8s.io", "v1", "ClusterRole"}, plain_object, true},
    {{"rbac.authorization.k8s.io", "v1beta1", "ClusterRole"}, plain_object, true},
    {{"rbac.authorization.k8s.io", "v1", "ClusterRoleBinding"}, plain_object, true},
    {{"rbac.authorization.k8s.io", "v1beta1", "ClusterRoleBinding"}, plain_object, true},
    {{"", "v1", "ComponentStatus"}, component_status, true},
    {{"", "v1", "ConfigMap"}, plain_object, false},
    {{"apps", "v1", "ControllerRevision"}, plain_object, false},
    {{"batch", "v1", "CronJob"}, cron_job, false},
    {{"batch", "v1beta1", "CronJob"}, cron_job, false},
    {{"apiextensions.k8s.io", "v1", "CustomResourceDefinition"}, plain_object, true},
    {{"apiextensions.k8s.io", "v1beta1", "CustomResourceDefinition"}, plain_object, true},
    {{"apps", "v1", "DaemonSet"}, workload, false},
    {{"apps", "v1", "Deployment"}, workload, false},
    {{"discovery.k8s.io", "v1", "EndpointSlice"}, plain_object, false},
    {{"discovery.k8s.io", "v1beta1", "EndpointSlice"}, plain_object, false},
    {{"", "v1", "Endpoints"}, plain_object, false},
    {{"", "v1", "Event"}, plain_object, false},
    {{"events.k8s.io", "v1", "Event"}, plain_object, false},
    {{"events.k8s.io", "v1beta1", "Event"}, plain_object, false},
    {{"policy", "v1beta1", "Eviction"}, plain_object, false},
    {{"flowcontrol.apiserver.k8s.io", "v1beta1", "FlowSchema"}, plain_object, true},
    {{"autoscaling", "v1", "HorizontalPodAutoscaler"}, plain_object, false},
    {{"autoscaling", "v2beta1", "HorizontalPodAutoscaler"}, plain_object, false},
    {{"autoscaling", "v2beta2", "HorizontalPodAutoscaler"}, plain_object, false},
    {{"extensions", "v1beta1", "Ingress"}, plain_object, false},
    {{"networking.k8s.io", "v1", "Ingress"}, plain_object, false},
    {{"networking.k8s.io", "v1beta1", "Ingress"}, plain_object, false},
    {{"networking.k8s.io", "v1", "IngressClass"}, plain_object, true},
    {{"networking.k8s.io", "v1beta1", "IngressClass"}, plain_object, true},
    {{"batch", "v1", "Job"}, workload, false},
    {{"coordination.k8s.io", "v1", "Lease"}, plain_object, false},
    {{"coordination.k8s.io", "v1beta1", "Lease"}, plain_object, false},
    {{"", "v1", "LimitRange"}, plain_object, false},
    {{"authorization.k8s.io", "v1", "LocalSubjectAccessReview"}, plain_object, false},
    {{"authorization.k8s.io", "v1beta1", "LocalSubjectAccessReview"}, plain_object, false},
    {{"admissionregistration.k8s.io", "v1", "MutatingWebhookConfiguration"},
     webhook_configuration,
     true},
    {{"admissionregistration.k8s.io", "v1beta1", "MutatingWebhookConfiguration"},
     webhook_configuration,
     true},
    {{"", "v1", "Namespace"}, object_with_conditions, true},
    {{"networking.k8s.io", "v1", "NetworkPolicy"}, plain_object, false},
    {{"", "v1", "Node"}, node, true},
    {{"", "v1", "NodeProxyOptions"}, nullptr, true},
    {{"", "v1", "PersistentVolume"}, plain_object, true},
    {{"", "v1", "PersistentVolumeClaim"}, object_with_conditions, false},
    {{"", "v1", "Pod"}, pod, false},
    {{"policy", "v1", "PodDisruptionBudget"}, object_with_conditions, false},
    {{"policy", "v1beta1", "PodDisruptionBudget"}, object_with_conditions, false},
    {{"policy", "v1beta1", "PodSecurityPolicy"}, plain_object, true},
    {{"", "v1", "PodTemplate"}, pod_template, false},
    {{"scheduling.k8s.io", "v1", "PriorityClass"}, plain_object, true},
    {{"scheduling.k8s.io", "v1beta1", "PriorityClass"}, plain_object, true},
    {{"flowcontrol.apiserver.k8s.io", "v1beta1", "PriorityLevelConfiguration"}, plain_object, true},
    {{"apps", "v1", "ReplicaSet"}, workload, false},
    {{"", "v1", "ReplicationController"}, workload, false},
    {{"", "v1", "ResourceQuota"}, plain_object, false},
    {{"rbac.authorization.k8s.io", "v1", "Role"}, plain_object, false},
    {{"rbac.authorization.k8s.io", "v1beta1", "Role"}, plain_object, false},
    {{"rbac.authorization.k8s.io", "v1", "RoleBinding"}, plain_object, false},
    {{"rbac.authorization.k8s.io", "v1beta1", "RoleBinding"}, plain_object, false},
    {{"node.k8s.io", "v1", "RuntimeClass"}, plain_object, true},
    {{"node.k8s.io", "v1beta1", "RuntimeClass"}, plain_object, true},
    {{"autoscaling", "v1", "Scale"}, plain_object, false},
    {{"", "v1", "Secret"}, plain_object, false},
    {{"authorization.k8s.io", "v1", "SelfSubjectAccessReview"}, plain_object, false},
    {{"authorization.k8s.io", "v1beta1", "SelfSubjectAccessReview"}, plain_object, false},
    {{"authorization.k8s.io", "v1", "SelfSubjectRulesReview"}, plain_object, false},
    {{"authorization.k8s.io", "v1beta1", "SelfSubjectRulesReview"}, plain_object, false},
    {{"", "v1", "Service"}, service, false},
    {{"", "v1", "ServiceAccount"}, service_account, false},
    {{"apps", "v1", "StatefulSet"}, workload, false},
    {{"storage.k8s.io", "v1", "StorageClass"}, plain_object, true},
    {{"storage.k8s.io", "v1beta1", "StorageClass"}, plain_object, true},
    {{"authorization.k8s.io", "v1", "SubjectAccessReview"}, plain_object, false},
    {{"authorization.k8s.io", "v1beta1", "SubjectAccessReview"}, plain_object, false},
    {{"authentication.k8s.io", "v1", "TokenRequest"}, plain_object, false},
    {{"authentication.k8s.io", "v1", "TokenReview"}, plain_object, false},
    {{"authentication.k8s.io", "v1beta1", "TokenReview"}, plain_object, false},
    {{"admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration"},
     webhook_configuration,
     true},
    {{"admissionregistration.k8s.io", "v1beta1", "ValidatingWebhookConfiguration"},
     webhook_configuration,
     true},
    {{"storage.k8s.io", "v1", "VolumeAttachment"}, plain_object, true},
    {{"storage.k8s.io", "v1beta1", "VolumeAttachment"}, plain_object, true},
};

static const SchemaField named_types[] = {
    {"io.k8s.api.apps.v1.Deployment", workload, {}},
    {"io.k8s.api.apps.v1.DeploymentSpec", workload_spec, {}},
    {"io.k8s.api.apps.v1.StatefulSetSpec", workload_spec, {}},
    {"io.k8s.api.apps.v1.DaemonSetSpec", workload_spec, {}},
    {"io.k8s.api.batch.v1.JobSpec", workload_spec, {}},
    {"io.k8s.api.batch.v1.JobTemplateSpec", job_template, {}},
    {"io.k8s.api.core.v1.Container", container, {}},
    {"io.k8s.api.core.v1.EphemeralContainer", ephemeral_container, {}},
    {"io.k8s.api.core.v1.PodSpec", pod_spec, {}},
    {"io.k8s.api.core.v1.PodTemplateSpec", pod_template_spec, {}},
    {"io.k8s.api.core.v1.ServiceSpec", service_spec, {}},
    {"io.k8s.api.core.v1.Volume", volume, {}},
    {"io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta", object_meta, {}},
};

const SchemaField *schema_builtin_type(const char *name) {
    for (size_t i = 0; i < ARRAY_LENGTH(named_types); i++)
        if (strcmp(named_types[i].name, name) == 0)
            return named_types[i].type;
    return nullptr;
}

static int compare_kinds(const void *wanted, const void *row) {
    const Gvk *left = wanted;
    const Gvk *right = &((const SchemaKind *)row)->gvk;
    int order = strcmp(left->kind, right->kind);
    if (order == 0)
        order = strcmp(left->group, right->group);
    return order == 0 ? strcmp(left->version, right->version) : order;
}

const SchemaKind *schema_builtin_kind(const Gvk *gvk) {
    return bsearch(gvk, kinds, ARRAY_LENGTH(kinds), sizeof(SchemaKind), compare_kinds);
}
