/* The answers here have the form that kube-apiserver 1.34 gives. */
#include "agent/kube/fault.h"
#include "tests/support/unit.h"
#include "transform/base/text.h"

#define CAUSE(field, message) "{details: {causes: [{field: '" field "', message: '" message "'}]}}"

typedef struct {
    const char *name;
    int status;
    const char *body;
    KubeFault fault;
    const char *path;
} FaultCase;

static const FaultCase fault_cases[] = {
    {"a missing object", 404, "{details: {name: a, kind: configmaps}}", KUBE_NOT_FOUND, nullptr},
    {"a 404 with no Status is never 'gone'", 404, nullptr, KUBE_KIND_NOT_SERVED, nullptr},
    {"an unknown built-in resource", 404, "{details: {}}", KUBE_KIND_NOT_SERVED, nullptr},
    {"an apply into a missing namespace", 404, "{details: {name: n, kind: namespaces}}",
     KUBE_NAMESPACE_MISSING, "/api/v1/namespaces/n/configmaps/a"},
    {"a missing Namespace itself", 404, "{details: {name: n, kind: namespaces}}", KUBE_NOT_FOUND,
     "/api/v1/namespaces/n?fieldManager=a/b"},
    {"RBAC", 403, "{message: 'x is forbidden: User \"a\" cannot get'}", KUBE_FORBIDDEN, nullptr},
    {"a terminating namespace", 403, "{details: {causes: [{reason: NamespaceTerminating}]}}",
     KUBE_NAMESPACE_TERMINATING, nullptr},
    {"a quota", 403, "{message: 'x is forbidden: exceeded quota: q'}", KUBE_ADMISSION_DENIED,
     nullptr},
    {"a webhook's own status", 404, "{message: 'admission webhook \"w\" denied the request: no'}",
     KUBE_ADMISSION_DENIED, nullptr},
    {"another manager", 409, "{details: {causes: [{reason: FieldManagerConflict}]}}",
     KUBE_FIELD_CONFLICT, nullptr},
    {"a stale version", 409, "{reason: Conflict}", KUBE_STALE, nullptr},
    {"a lost race to create", 409, "{reason: AlreadyExists}", KUBE_ALREADY_EXISTS, nullptr},
    {"a wrong uid is no reason to re-create", 422,
     CAUSE("metadata.uid", "Invalid value: \"x\": field is immutable"), KUBE_STALE, nullptr},
    {"a selector", 422, CAUSE("spec.selector", "Invalid value: {}: field is immutable"),
     KUBE_IMMUTABLE, nullptr},
    {"a cluster IP", 422, CAUSE("spec.clusterIPs[0]", "Invalid value: []: may not change once set"),
     KUBE_IMMUTABLE, nullptr},
    {"a roleRef", 422, CAUSE("roleRef", "Invalid value: {}: cannot change roleRef"), KUBE_IMMUTABLE,
     nullptr},
    {"an immutable ConfigMap", 422,
     CAUSE("data", "Forbidden: field is immutable when `immutable` is set"), KUBE_IMMUTABLE,
     nullptr},
    {"a StatefulSet", 422,
     CAUSE("spec", "Forbidden: updates to statefulset spec for fields other than x are forbidden"),
     KUBE_IMMUTABLE, nullptr},
    {"a value that only says so", 422,
     CAUSE("spec.x", "Invalid value: \"field is immutable\": must be a number"), KUBE_INVALID,
     nullptr},
    {"immutable, and invalid as well", 422,
     "{details: {causes: [{message: 'Invalid value: 1: field is immutable'}, "
     "{message: Required value}]}}",
     KUBE_INVALID, nullptr},
    {"a forbidden combination", 422, CAUSE("spec.x", "Forbidden: may not be specified"),
     KUBE_INVALID, nullptr},
    {"a large ConfigMap", 422, CAUSE("[]", "Too long: may not be more than 1048576 bytes"),
     KUBE_TOO_LARGE, nullptr},
    {"too large for etcd", 500, "{message: 'etcdserver: request is too large'}", KUBE_TOO_LARGE,
     nullptr},
    {"an unknown field", 500, "{message: 'failed to create typed patch object (a): .x: field'}",
     KUBE_SCHEMA_MISMATCH, nullptr},
    {"a dead webhook", 500, "{message: 'Internal error occurred: failed calling webhook \"w\"'}",
     KUBE_WEBHOOK_UNREACHABLE, nullptr},
    {"a proxy's page", 502, nullptr, KUBE_SERVER_FAULT, nullptr},
    {"a captive portal's redirect", 302, nullptr, KUBE_SERVER_FAULT, nullptr},
};

static void test_faults_are_told_apart([[maybe_unused]] void **state) {
    for (size_t i = 0; i < ARRAY_LENGTH(fault_cases); i++) {
        const FaultCase *test = &fault_cases[i];
        AUTO_ARENA Arena arena = {};
        AUTO_ERROR Error *error = nullptr;
        KubeRefusal refusal = {test->status, test->body ? tree_of(&arena, test->body) : nullptr,
                               .path = test->path};
        KubeFault fault = kube_fault_read(&refusal, &error);
        if (fault != test->fault)
            fail_msg("%s: fault %d, not %d", test->name, fault, test->fault);
        assert_int_equal(error->kind == ERROR_NOT_FOUND, fault == KUBE_NOT_FOUND);
    }
}

static void
test_a_sensitive_refusal_keeps_the_field_and_loses_the_value([[maybe_unused]] void **state) {
    static const struct {
        int status;
        const char *body;
        const char *kept;
    } cases[] = {
        {500,
         "{message: 'failed to create typed patch object (a): .data.pw: expected string, got "
         "MARKER'}",
         ".data.pw: expected string"},
        {422, "{message: MARKER, details: {causes: [{field: data.pw, message: MARKER}]}}",
         "data.pw"},
        {400, "{message: 'admission webhook \"w\" denied the request: MARKER'}", "webhook \"w\""},
        {400, "{message: 'error decoding YAML: MARKER'}", "400"},
        {403, "{message: 'a policy dislikes MARKER'}", "403"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_ARENA Arena arena = {};
        AUTO_ERROR Error *error = nullptr;
        KubeRefusal refusal = {cases[i].status, tree_of(&arena, cases[i].body), .sensitive = true};
        kube_fault_read(&refusal, &error);
        assert_true(text_contains(error->message, cases[i].kept));
        assert_false(text_contains(error->message, "MARKER"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_faults_are_told_apart),
        cmocka_unit_test(test_a_sensitive_refusal_keeps_the_field_and_loses_the_value),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
