#include "agent/plan/health.h"

#include <inttypes.h>
#include <string.h>

#include "transform/base/text.h"

static const Health current = {HEALTH_CURRENT, ""};

static Health in_progress(const char *reason) {
    return (Health){HEALTH_IN_PROGRESS, reason};
}

/* The condition of this type, if it has this status. */
static const Node *condition(const Node *object, const char *type, const char *status) {
    NODE_EACH (item, NODE_GET(object, "status", "conditions"))
        if (text_equal(NODE_TEXT(item, "type"), type) &&
            text_equal(NODE_TEXT(item, "status"), status))
            return item;
    return nullptr;
}

static Health from_condition(Arena *arena, HealthState state, const Node *item) {
    const char *reason = NODE_TEXT(item, "reason");
    const char *message = NODE_TEXT(item, "message");
    if (!*reason)
        reason =
            arena_format(arena, "%s is %s", NODE_TEXT(item, "type"), NODE_TEXT(item, "status"));
    return (Health){state, arena_format(arena, "%s%s%s", reason, *message ? ": " : "", message)};
}

static int64_t status_count(const Node *object, const char *field) {
    return node_int(NODE_GET(object, "status", field), 0);
}

static int64_t wanted_replicas(const Node *object) {
    return node_int(NODE_GET(object, "spec", "replicas"), 1);
}

/* A field of `status` that must reach the wanted number of pods. Lists end with {}. */
typedef struct {
    const char *field;
    const char *adjective;
} Counter;

static Health check_counters(Arena *arena, const Node *object, int64_t wanted,
                             const Counter *counters) {
    for (const Counter *counter = counters; counter->field; counter++) {
        int64_t count = status_count(object, counter->field);
        if (count < wanted)
            return in_progress(arena_format(arena, "%" PRId64 " of %" PRId64 " replicas are %s",
                                            count, wanted, counter->adjective));
    }
    int64_t extra = status_count(object, "replicas") - wanted;
    if (extra > 0)
        return in_progress(arena_format(arena, "waiting for %" PRId64 " old replica%s to end",
                                        extra, extra == 1 ? "" : "s"));
    return current;
}

static Health deployment_health(Arena *arena, const Node *object) {
    static const Counter counters[] = {{"replicas", "created"},
                                       {"updatedReplicas", "updated"},
                                       {"readyReplicas", "ready"},
                                       {"availableReplicas", "available"},
                                       {}};
    const Node *stalled = condition(object, "Progressing", "False");
    if (text_equal(NODE_TEXT(stalled, "reason"), "ProgressDeadlineExceeded"))
        return from_condition(arena, HEALTH_FAILED, stalled);

    Health health = check_counters(arena, object, wanted_replicas(object), counters);
    if (health.state != HEALTH_CURRENT) {
        const Node *failure = condition(object, "ReplicaFailure", "True");
        return failure ? from_condition(arena, HEALTH_IN_PROGRESS, failure) : health;
    }
    /* With the largest deadline, the controller never writes the Progressing condition. */
    int64_t deadline = node_int(NODE_GET(object, "spec", "progressDeadlineSeconds"), INT32_MAX);
    const char *progress = NODE_TEXT(condition(object, "Progressing", "True"), "reason");
    if (deadline != INT32_MAX && !text_equal(progress, "NewReplicaSetAvailable"))
        return in_progress("the new ReplicaSet is not available yet");
    return condition(object, "Available", "True") ? current : in_progress("not available yet");
}

static Health stateful_set_health(Arena *arena, const Node *object) {
    static const Counter running[] = {{"replicas", "created"}, {"readyReplicas", "ready"}, {}};
    static const Counter rolled_out[] = {{"currentReplicas", "updated"}, {}};
    const Node *strategy = NODE_GET(object, "spec", "updateStrategy");
    if (text_equal(NODE_TEXT(strategy, "type"), "OnDelete"))
        return current;

    int64_t wanted = wanted_replicas(object);
    Health health = check_counters(arena, object, wanted, running);
    if (health.state != HEALTH_CURRENT)
        return health;

    const Node *partition = NODE_GET(strategy, "rollingUpdate", "partition");
    if (partition) {
        int64_t missing = wanted - node_int(partition, 0) - status_count(object, "updatedReplicas");
        if (missing <= 0)
            return current;
        return in_progress(arena_format(arena, "replicas still to be updated: %" PRId64, missing));
    }
    if (!text_equal(NODE_TEXT(object, "status", "currentRevision"),
                    NODE_TEXT(object, "status", "updateRevision")))
        return in_progress("the new revision is still rolling out");
    return check_counters(arena, object, wanted, rolled_out);
}

static Health daemon_set_health(Arena *arena, const Node *object) {
    static const Counter counters[] = {{"currentNumberScheduled", "scheduled"},
                                       {"updatedNumberScheduled", "updated"},
                                       {"numberReady", "ready"},
                                       {"numberAvailable", "available"},
                                       {}};
    const Node *desired = NODE_GET(object, "status", "desiredNumberScheduled");
    if (!desired || !NODE_GET(object, "status", "observedGeneration"))
        return in_progress("its controller has not seen it yet");
    return check_counters(arena, object, node_int(desired, 0), counters);
}

static Health replica_set_health(Arena *arena, const Node *object) {
    static const Counter counters[] = {{"fullyLabeledReplicas", "created"},
                                       {"readyReplicas", "ready"},
                                       {"availableReplicas", "available"},
                                       {}};
    const Node *failure = condition(object, "ReplicaFailure", "True");
    if (failure)
        return from_condition(arena, HEALTH_IN_PROGRESS, failure);
    return check_counters(arena, object, wanted_replicas(object), counters);
}

/* An unschedulable pod stays in progress, where kstatus consults the clock: a node may come. */
static Health pod_health(Arena *arena, const Node *object) {
    const char *phase = NODE_TEXT(object, "status", "phase");
    if (TEXT_IS_ONE_OF(phase, "Succeeded", "Failed"))
        return current;
    if (text_equal(phase, "Running") && condition(object, "Ready", "True"))
        return current;
    NODE_EACH (container, NODE_GET(object, "status", "containerStatuses"))
        if (text_equal(NODE_TEXT(container, "state", "waiting", "reason"), "CrashLoopBackOff"))
            return (Health){HEALTH_FAILED,
                            arena_format(arena, "container %s is in CrashLoopBackOff",
                                         NODE_TEXT(container, "name"))};
    const Node *unscheduled = condition(object, "PodScheduled", "False");
    if (unscheduled)
        return from_condition(arena, HEALTH_IN_PROGRESS, unscheduled);
    return in_progress(text_equal(phase, "Running") ? "running, but not ready" : "not running yet");
}

/* As in Flux, a Job that has only started is not enough: what follows may need its result. */
static Health job_health(Arena *arena, const Node *object) {
    const Node *failure = condition(object, "Failed", "True");
    if (failure)
        return from_condition(arena, HEALTH_FAILED, failure);
    return condition(object, "Complete", "True") ? current : in_progress("not complete yet");
}

static Health claim_health([[maybe_unused]] Arena *arena, const Node *object) {
    bool bound = text_equal(NODE_TEXT(object, "status", "phase"), "Bound");
    return bound ? current : in_progress("not bound to a volume");
}

static Health service_health([[maybe_unused]] Arena *arena, const Node *object) {
    if (text_equal(NODE_TEXT(object, "spec", "type"), "LoadBalancer") &&
        !*NODE_TEXT(object, "spec", "clusterIP"))
        return in_progress("it has no cluster IP yet");
    return current;
}

static Health definition_health(Arena *arena, const Node *object) {
    const Node *refusal = condition(object, "NamesAccepted", "False");
    if (refusal)
        return from_condition(arena, HEALTH_FAILED, refusal);
    refusal = condition(object, "Established", "False");
    if (refusal && !text_equal(NODE_TEXT(refusal, "reason"), "Installing"))
        return from_condition(arena, HEALTH_FAILED, refusal);
    return condition(object, "Established", "True") ? current : in_progress("not established yet");
}

static Health ready_condition_health(Arena *arena, const Node *object) {
    const Node *unready = condition(object, "Ready", "False");
    if (!unready)
        unready = condition(object, "Ready", "Unknown");
    return unready ? from_condition(arena, HEALTH_IN_PROGRESS, unready) : current;
}

typedef struct {
    const char *group;
    const char *kind;
    Health (*judge)(Arena *arena, const Node *object); /* nullptr: current once it exists. */
} KindRule;

static const KindRule kind_rules[] = {
    {"apps", "Deployment", deployment_health},
    {"apps", "StatefulSet", stateful_set_health},
    {"apps", "DaemonSet", daemon_set_health},
    {"apps", "ReplicaSet", replica_set_health},
    {"batch", "Job", job_health},
    {"", "Pod", pod_health},
    {"", "PersistentVolumeClaim", claim_health},
    {"", "Service", service_health},
    {"apiextensions.k8s.io", "CustomResourceDefinition", definition_health},
    {"", "ConfigMap", nullptr},
    {"", "Secret", nullptr},
    {"", "ServiceAccount", nullptr},
    {"batch", "CronJob", nullptr},
    {"policy", "PodDisruptionBudget", nullptr},
    {"rbac.authorization.k8s.io", "Role", nullptr},
    {"rbac.authorization.k8s.io", "RoleBinding", nullptr},
    {"rbac.authorization.k8s.io", "ClusterRole", nullptr},
    {"rbac.authorization.k8s.io", "ClusterRoleBinding", nullptr},
};

static const KindRule *rule_for(const char *group, const char *kind) {
    static const KindRule other_kinds = {.judge = ready_condition_health};
    for (size_t i = 0; i < ARRAY_LENGTH(kind_rules); i++)
        if (text_equal(kind_rules[i].kind, kind) && text_equal(kind_rules[i].group, group))
            return &kind_rules[i];
    return &other_kinds;
}

Health health_of(Arena *arena, const Node *object) {
    if (*NODE_TEXT(object, "metadata", "deletionTimestamp"))
        return (Health){HEALTH_TERMINATING, "it is being deleted"};

    const char *api_version = NODE_TEXT(object, "apiVersion");
    const char *slash = strchr(api_version, '/');
    const char *group = slash ? arena_copy(arena, api_version, (size_t)(slash - api_version)) : "";
    const KindRule *rule = rule_for(group, NODE_TEXT(object, "kind"));
    if (!rule->judge)
        return current;

    int64_t generation = node_int(NODE_GET(object, "metadata", "generation"), -1);
    int64_t observed = node_int(NODE_GET(object, "status", "observedGeneration"), generation);
    if (generation >= 0 && observed != generation)
        return in_progress("its controller has not seen the latest change");
    const Node *reconciling = condition(object, "Reconciling", "True");
    if (reconciling)
        return from_condition(arena, HEALTH_IN_PROGRESS, reconciling);
    const Node *stalled = condition(object, "Stalled", "True");
    if (stalled)
        return from_condition(arena, HEALTH_FAILED, stalled);
    return rule->judge(arena, object);
}

bool health_depends_on_status(const char *group, const char *kind) {
    return rule_for(group, kind)->judge != nullptr;
}

const char *health_state_name(HealthState state) {
    static const char *const names[] = {
        [HEALTH_CURRENT] = "Current",
        [HEALTH_IN_PROGRESS] = "InProgress",
        [HEALTH_FAILED] = "Failed",
        [HEALTH_TERMINATING] = "Terminating",
    };
    return names[state];
}
