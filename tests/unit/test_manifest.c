#include "agent/plan/manifest.h"
#include "tests/support/unit.h"

#define SECRET "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
#define SERVICE "apiVersion: v1\nkind: Service\nmetadata: {name: s}\n"
#define WIDGET "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"

static const struct {
    const char *written;
    const char *sent;
} sent_forms[] = {
    {SECRET "stringData: {a: foo, b: null}", SECRET "data: {a: Zm9v, b: ''}"},
    {SECRET "stringData: {a: foo}\ndata: {a: YQ==, b: Yg==}", SECRET "data: {a: Zm9v, b: Yg==}"},
    {SECRET "data: {a: \"Zm9v\\r\\nZm9v\\n\"}", SECRET "data: {a: Zm9vZm9v}"},
    {WIDGET "stringData: {a: foo}", WIDGET "stringData: {a: foo}"},
    {SERVICE "spec: {ports: [{port: 1, protocol: ''}]}", SERVICE "spec: {ports: [{port: 1}]}"},
    {WIDGET "spec: {ports: [{protocol: ''}]}", WIDGET "spec: {ports: [{protocol: ''}]}"},
    {"apiVersion: v1\nkind: Service\n"
     "metadata: {name: s, uid: u, resourceVersion: '1', managedFields: [], labels: {},\n"
     "  annotations: {kubectl.kubernetes.io/last-applied-configuration: x}}",
     SERVICE},
};

static void test_the_form_that_is_sent(void **) {
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(sent_forms); i++) {
        Node *object = tree_of(&arena, sent_forms[i].written);
        assert_succeeds(manifest_normalise(&arena, object));
        assert_tree(object, sent_forms[i].sent);
    }
}

static const struct {
    const char *written;
    const char *message;
} refusals[] = {
    {"{apiVersion: v1, kind: Service}", "needs a kind and a metadata.name"},
    {"{kind: Service, metadata: {name: s}}", "has no apiVersion"},
    {"{apiVersion: v1, kind: Service, metadata: {name: ../s}}", "may not hold /"},
    {"{apiVersion: v1, kind: Service, metadata: {name: s, labels: [a]}}", "labels must be a map"},
    {SECRET "stringData: {a: 1}", "test.yaml:4:14: a value in stringData must be a string"},
    {SECRET "data: text", "data must be a map"},
};

static void test_what_cannot_be_applied_is_refused(void **) {
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++)
        assert_fails(manifest_normalise(&arena, tree_of(&arena, refusals[i].written)),
                     ERROR_INVALID, refusals[i].message);
}

static void test_a_render_that_was_cut_short_never_looks_smaller(void **) {
    AUTO_ARENA Arena arena = {};
    Vector objects = {};
    vector_push(&arena, &objects, tree_of(&arena, SERVICE));
    vector_push(&arena, &objects, tree_of(&arena, SECRET "stringData:\n  a: foo"));
    AUTO_BUFFER Buffer packed = {};
    assert_succeeds(manifests_pack(&arena, &packed, &objects));
    for (size_t length = 0; length < packed.length; length++)
        assert_fails(manifests_unpack(&arena, (Bytes){packed.data, length}, &(Vector){}),
                     ERROR_TRANSIENT, "cut short");

    Vector manifests = {};
    assert_succeeds(manifests_unpack(&arena, buffer_bytes(&packed), &manifests));
    assert_int_equal(manifests.count, 2);
    const Manifest *service = manifests.items[0];
    const Manifest *secret = manifests.items[1];
    assert_true(secret->has_secrets && !service->has_secrets);
    Node *tree = nullptr;
    assert_succeeds(manifest_tree(&arena, secret->body, secret->origins, &tree));
    assert_int_equal(NODE_GET(tree, "data", "a")->origin.line, 5);
    assert_true(node_holds_secret(NODE_GET(tree, "data", "a")));
    assert_fails(manifest_tree(&arena, secret->body, service->origins, &tree), ERROR_CORRUPT, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_form_that_is_sent),
        cmocka_unit_test(test_what_cannot_be_applied_is_refused),
        cmocka_unit_test(test_a_render_that_was_cut_short_never_looks_smaller),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
