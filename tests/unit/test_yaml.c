#include <string.h>

#include "tests/support/unit.h"
#include "transform/tree/json.h"
#include "transform/tree/yaml.h"

static const struct {
    const char *yaml;
    unsigned flags;
    const char *json;
} readings[] = {
    {"[0755, 0o17, 0x1F, 0b11, 1_000, 089, +5, -0]", 0, "[493,15,31,3,1000,89,5,0]"},
    {"[1.0, 1.10, 1e3, 1e21, 1e-7, .5]", 0, "[1,1.1,1000,1e+21,1e-7,0.5]"},
    {"[18446744073709551615, -9223372036854775808]", 0,
     "[18446744073709551615,-9223372036854775808]"},
    {"[yes, True, ~, '1', 12:30]", 0, "[\"yes\",true,null,\"1\",\"12:30\"]"},
    {"[yes, Off, n, 'no']", YAML_1_1_BOOLEANS, "[true,false,false,\"no\"]"},
    {"a: 2001-01-01", 0, "{\"a\":\"2001-01-01\"}"},
    {"a: 2001-01-01", YAML_AS_WRITTEN, "{\"a\":\"2001-01-01T00:00:00Z\"}"},
    {"a: 2001-02-29", YAML_AS_WRITTEN, "{\"a\":\"2001-02-29\"}"},
    {"a:\nb: {c: }", YAML_AS_WRITTEN, "{\"a\":null,\"b\":{\"c\":\"\"}}"},
    {"[!!str 1, !!binary aGk=, !!float 2]", 0, "[\"1\",\"hi\",2]"},
    {"{a: 1, a: 2}", YAML_LAST_KEY_WINS, "{\"a\":2}"},
    {"[&a {k: 1, l: 1}, {<<: [*a, {m: 3, l: 3}], k: 2}]", 0,
     "[{\"k\":1,\"l\":1},{\"k\":2,\"l\":1,\"m\":3}]"},
    {"\uFEFFa: 1\r\n", 0, "{\"a\":1}"},
    {"# nothing\n---\n", 0, "null"},
};

static void test_reading([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(readings); i++) {
        Node *root = nullptr;
        const char *text = readings[i].yaml;
        assert_succeeds(yaml_parse_one(&arena, "f", text, strlen(text), readings[i].flags, &root));
        assert_succeeds(yaml_resolve(&arena, root, RESOLVE_ONLY));
        assert_string_equal(json_text(&arena, root, 0), readings[i].json);
    }
}

static const struct {
    const char *yaml;
    const char *message;
} refusals[] = {
    {"a: 1\na: 2", "f:2:1: the key \"a\" is repeated; line 1"},
    {"a: .inf", "f:1:1: a is infinite"},
    {"a: *b", "f:1:1: the alias names no anchor"},
    {"- &a 1\n---\n- *a", "f:3:3: the alias names no anchor"},
    {"a: {{ b }}", "needs quotes"},
    {"a: 1\nb: \xFF", "f:2:4: invalid YAML"},
    {"a: !!int b", "a must be an integer"},
    {"<<: 1", "takes a map"},
    {"a: 1\n---\nb: 2", "f:3:1: only one document"},
};

static void test_refusals([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++) {
        Node *root = nullptr;
        const char *text = refusals[i].yaml;
        assert_fails(yaml_parse_one(&arena, "f", text, strlen(text), 0, &root), ERROR_INVALID,
                     refusals[i].message);
    }
}

static const struct {
    const char *input;
    const char *output;
} writings[] = {
    {"{a10: 1, a2: 1, a: 1, B: 1, _z: 1}", "_z: 1\nB: 1\na: 1\na2: 1\na10: 1\n"},
    {"['yes', '12:30', '1e3', '', '2001-01-01', 'a: b']",
     "- \"yes\"\n- \"12:30\"\n- \"1e3\"\n- \"\"\n- \"2001-01-01\"\n- 'a: b'\n"},
    {"a: [1234567.5, 0.00001, {}, []]", "a:\n- 1.2345675e+06\n- 1e-05\n- {}\n- []\n"},
    {"a: \"b\\n\\n\"", "a: |+\n  b\n\n"},
    {"a: !!binary /w==", "a: \uFFFD\n"},
};

static void test_writing([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(writings); i++) {
        AUTO_BUFFER Buffer text = {};
        yaml_write(&text, tree_of(&arena, writings[i].input), 0);
        assert_string_equal(buffer_text(&text), writings[i].output);
    }
}

static void test_an_alias_is_a_copy([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Node *root = tree_of(&arena, "a: &x {k: 1}\nb: *x");
    node_set_string(&arena, NODE_GET(root, "a", "k"), "new", nullptr);
    assert_tree(root, "{a: {k: new}, b: {k: 1}}");
    assert_int_equal(node_find(root, "b")->origin.line, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reading),
        cmocka_unit_test(test_refusals),
        cmocka_unit_test(test_writing),
        cmocka_unit_test(test_an_alias_is_a_copy),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
