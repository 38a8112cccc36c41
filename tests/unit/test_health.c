#include "agent/plan/health.h"
#include "tests/support/unit.h"
#include "transform/base/text.h"

#define APPS(kind) "apiVersion: apps/v1\nkind: " kind "\n"
#define CORE(kind) "apiVersion: v1\nkind: " kind "\n"
#define JOB "apiVersion: batch/v1\nkind: Job\n"
#define CRD "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
#define WIDGET "apiVersion: example.com/v1\nkind: Widget\n"
#define TWO_REPLICAS "spec: {replicas: 2, progressDeadlineSeconds: 600}\n"
#define ALL_UP "replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2"
#define AVAILABLE "{type: Available, status: 'True'}"
#define ROLLED_OUT "{type: Progressing, status: 'True', reason: NewReplicaSetAvailable}"
#define CONDITION(fields) "status: {conditions: [{" fields "}]}"

static const struct {
    const char *name;
    const char *object;
    HealthState state;
    const char *reason;
} cases[] = {
    {"a new Deployment", APPS("Deployment") TWO_REPLICAS, HEALTH_IN_PROGRESS, "0 of 2"},
    {"a rolled-out Deployment",
     APPS("Deployment") TWO_REPLICAS "status: {" ALL_UP ", conditions: [" AVAILABLE ", " ROLLED_OUT
                                     "]}",
     HEALTH_CURRENT, ""},
    {"the status of an earlier generation",
     APPS("Deployment") TWO_REPLICAS
     "metadata: {generation: 2}\nstatus: {observedGeneration: 1, " ALL_UP
     ", conditions: [" AVAILABLE ", " ROLLED_OUT "]}",
     HEALTH_IN_PROGRESS, "latest change"},
    {"a Deployment whose ReplicaSet is new",
     APPS("Deployment") TWO_REPLICAS "status: {" ALL_UP ", conditions: [" AVAILABLE "]}",
     HEALTH_IN_PROGRESS, "ReplicaSet"},
    {"an old pod that is still there", APPS("Deployment") "status: {" ALL_UP "}",
     HEALTH_IN_PROGRESS, "1 old replica to end"},
    {"a missed deadline",
     APPS("Deployment")
         CONDITION("type: Progressing, status: 'False', reason: ProgressDeadlineExceeded"),
     HEALTH_FAILED, "ProgressDeadlineExceeded"},
    {"pods that a quota refuses",
     APPS("Deployment") CONDITION("type: ReplicaFailure, status: 'True', message: quota"),
     HEALTH_IN_PROGRESS, "quota"},
    {"a StatefulSet updated by hand",
     APPS("StatefulSet") "spec: {updateStrategy: {type: OnDelete}}", HEALTH_CURRENT, ""},
    {"a StatefulSet between revisions",
     APPS("StatefulSet") TWO_REPLICAS "status: {" ALL_UP ", currentRevision: a, updateRevision: b}",
     HEALTH_IN_PROGRESS, "revision"},
    {"a finished StatefulSet",
     APPS("StatefulSet") TWO_REPLICAS "status: {" ALL_UP ", currentReplicas: 2}", HEALTH_CURRENT,
     ""},
    {"a partition that is reached",
     APPS("StatefulSet") "spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}}\n"
                         "status: {replicas: 2, readyReplicas: 2, updatedReplicas: 1}",
     HEALTH_CURRENT, ""},
    {"a partition that is not",
     APPS("StatefulSet") "spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 0}}}\n"
                         "status: {replicas: 2, readyReplicas: 2, updatedReplicas: 1}",
     HEALTH_IN_PROGRESS, "updated: 1"},
    {"an unseen DaemonSet", APPS("DaemonSet") "status: {desiredNumberScheduled: 0}",
     HEALTH_IN_PROGRESS, "not seen"},
    {"a DaemonSet with no node",
     APPS("DaemonSet") "status: {desiredNumberScheduled: 0, observedGeneration: 1}", HEALTH_CURRENT,
     ""},
    {"a ReplicaSet",
     APPS("ReplicaSet") TWO_REPLICAS "status: {" ALL_UP ", fullyLabeledReplicas: 2}",
     HEALTH_CURRENT, ""},
    {"a started Job", JOB "status: {startTime: now}", HEALTH_IN_PROGRESS, "not complete"},
    {"a complete Job", JOB CONDITION("type: Complete, status: 'True'"), HEALTH_CURRENT, ""},
    {"a failed Job", JOB CONDITION("type: Failed, status: 'True', reason: BackoffLimitExceeded"),
     HEALTH_FAILED, "BackoffLimit"},
    {"a finished Pod", CORE("Pod") "status: {phase: Failed}", HEALTH_CURRENT, ""},
    {"a crashing Pod",
     CORE("Pod") "status: {containerStatuses: [{name: app, state: {waiting: {reason: "
                 "CrashLoopBackOff}}}]}",
     HEALTH_FAILED, "container app"},
    {"a pending claim", CORE("PersistentVolumeClaim") "status: {phase: Pending}",
     HEALTH_IN_PROGRESS, "not bound"},
    {"a load balancer with no address",
     CORE("Service") "spec: {type: LoadBalancer, clusterIP: 10.0.0.1}", HEALTH_CURRENT, ""},
    {"an established CRD", CRD CONDITION("type: Established, status: 'True'"), HEALTH_CURRENT, ""},
    {"a CRD whose names are taken", CRD CONDITION("type: NamesAccepted, status: 'False'"),
     HEALTH_FAILED, "NamesAccepted is False"},
    {"a resource with no status", WIDGET, HEALTH_CURRENT, ""},
    {"an unready resource",
     WIDGET CONDITION("type: Ready, status: Unknown, reason: Wait, message: soon"),
     HEALTH_IN_PROGRESS, "Wait: soon"},
    {"a stalled resource", WIDGET CONDITION("type: Stalled, status: 'True'"), HEALTH_FAILED,
     "Stalled"},
    {"another group's Deployment", "apiVersion: example.com/v1\nkind: Deployment", HEALTH_CURRENT,
     ""},
    {"a deleted object", CORE("ConfigMap") "metadata: {deletionTimestamp: now}", HEALTH_TERMINATING,
     "deleted"},
};

static void test_health([[maybe_unused]] void **state) {
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_ARENA Arena arena = {};
        Health health = health_of(&arena, tree_of(&arena, cases[i].object));
        if (health.state != cases[i].state || !text_contains(health.reason, cases[i].reason))
            fail_msg("%s: %s, %s", cases[i].name, health_state_name(health.state), health.reason);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_health)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
