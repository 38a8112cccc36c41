#include "tests/support/unit.h"
#include "transform/tree/leaves.h"
#include "transform/tree/origins.h"

static const struct {
    const char *yaml;
    const char *paths;
} path_cases[] = {
    {"{a: {b: 1, c: {}}, d: [], e: null}", "a.b a.c d e "},
    {"{args: [x, y]}", "args.0 args.1 "},
    {"{labels: {app.kubernetes.io/name: x}}", "labels.[app.kubernetes.io/name] "},
    {"{env: [{name: A, value: x}]}", "env.[name=A].name env.[name=A].value "},
    {"{env: [{name: A}, {name: A}]}", "env.0.name env.1.name "},
    {"{env: [{name: A}, {value: x}]}", "env.0.name env.1.value "},
    {"{env: [{name: 'a]b'}]}", "env.0.name "},
    {"{ports: [{name: web, port: 80}]}", "ports.[port=80].name ports.[port=80].port "},
    {"{ports: [{name: tcp, port: 53}, {name: udp, port: 53}]}",
     "ports.[name=tcp].name ports.[name=tcp].port ports.[name=udp].name ports.[name=udp].port "},
    {"{volumeMounts: [{mountPath: /a.d}]}", "volumeMounts.[mountPath=/a.d].mountPath "},
};

static void list_path(void *context, Node *leaf, const char *path) {
    AUTO_ARENA Arena arena = {};
    assert_string_equal(leaf_path(&arena, leaf), path);
    buffer_format(context, "%s ", path);
}

static void assert_paths(Node *root, const char *expected) {
    AUTO_BUFFER Buffer paths = {};
    leaves_walk(root, list_path, &paths);
    assert_string_equal(buffer_text(&paths), expected);
}

static void test_keyed_paths(void **) {
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(path_cases); i++)
        assert_paths(tree_of(&arena, path_cases[i].yaml), path_cases[i].paths);
}

static void test_no_path_or_shown_value_holds_a_secret(void **) {
    AUTO_ARENA Arena arena = {};
    Node *root = tree_of(&arena, "{env: [{name: hidden}], data: {hidden: 1}}");
    node_mark_secret(node_find(node_at(node_find(root, "env"), 0), "name"));
    NODE_GET(root, "data", "hidden")->flags |= NODE_SECRET_KEY;
    assert_paths(root, "env.0.name data.[(secret) 0] ");
    assert_string_equal(leaf_show(&arena, node_find(root, "env")), SECRET_MASK);
    assert_string_equal(leaf_show(&arena, node_find(root, "data")), SECRET_MASK);
}

static void test_a_path_lies_within_whole_parts_only(void **) {
    assert_true(leaf_path_within("spec.replicas", "spec.replicas"));
    assert_true(leaf_path_within("spec.replicas", "spec"));
    assert_true(leaf_path_within("spec", ""));
    assert_false(leaf_path_within("spec.replicas", "spec.replica"));
    assert_false(leaf_path_within("spec", "spec.replicas"));
}

static void test_origins_survive_packing_and_fit_no_other_tree(void **) {
    static const Origin patch = {.file = "patch.yaml", .step = "patches", .line = 300};
    AUTO_ARENA Arena arena = {};
    Node *root = tree_of(&arena, "a: 1\nb: [x]\n");
    node_set_string(&arena, node_find(root, "a"), "2", &patch);
    node_mark_secret(node_find(root, "b"));
    AUTO_BUFFER Buffer packed = {};
    origins_pack(&packed, root);

    Node *copy = tree_of(&arena, "\n\n{a: '2', b: [x]}");
    assert_true(origins_unpack(&arena, buffer_bytes(&packed), copy));
    const Origin *origin = &node_find(copy, "a")->origin;
    assert_string_equal(origin->file, "patch.yaml");
    assert_string_equal(origin->step, "patches");
    assert_int_equal(origin->line, 300);
    assert_string_equal(origin->earlier->file, "test.yaml");
    assert_int_equal(origin->earlier->line, 1);
    assert_true(node_holds_secret(node_find(copy, "b")));
    assert_false(node_holds_secret(node_find(copy, "a")));

    assert_false(origins_unpack(&arena, buffer_bytes(&packed), tree_of(&arena, "{a: 1}")));
    for (size_t length = 0; length < packed.length; length++)
        assert_false(origins_unpack(&arena, (Bytes){packed.data, length}, copy));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_keyed_paths),
        cmocka_unit_test(test_no_path_or_shown_value_holds_a_secret),
        cmocka_unit_test(test_a_path_lies_within_whole_parts_only),
        cmocka_unit_test(test_origins_survive_packing_and_fit_no_other_tree),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
