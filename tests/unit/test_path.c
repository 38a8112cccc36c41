#include "tests/support/unit.h"
#include "transform/tree/path.h"

static const char sample[] = "l: [{name: a, v: 1}, {name: bab, v: 2, w: x}, {name: c.d, v: 3}]\n"
                             "m: {a.io/b: 4, '0': 5, 'k[0]': 6, k: [7], '*': 8}\n"
                             "s: [x, -v]";

static const struct {
    const char *path;
    unsigned flags;
    const char *found;
} searches[] = {
    {"l.[name=a].v", 0, "[1]"},
    {"l.[name=a].v", PATH_PATTERNS, "[1, 2]"},
    {"l.[name=b[a-z]b].v", PATH_PATTERNS, "[2]"},
    {"l[name=c.d].v", 0, "[3]"},
    {"l.[v=2,w=x].name", 0, "[bab]"},
    {"l.[v=2,w=y].name", 0, "[]"},
    {"l[?(@.name==\"bab\")].v", 0, "[2]"},
    {"$.l[?(@.v == 3)].name", 0, "[c.d]"},
    {"l.*.v", 0, "[1, 2, 3]"},
    {"l[*].v", 0, "[1, 2, 3]"},
    {"l.[*].w", 0, "[x]"},
    {"l[1].v", 0, "[2]"},
    {"l.3.v", 0, "[]"},
    {"m.[a.io/b]", 0, "[4]"},
    {"m['a.io/b']", 0, "[4]"},
    {"m.a\\.io/b", 0, "[4]"},
    {"m.0", 0, "[5]"},
    {"m.k[0]", 0, "[6]"},
    {"m.k.0", 0, "[7]"},
    {"m.*", 0, "[8]"},
    {"s.[=-v]", 0, "[-v]"},
    {"s.0.below", 0, "[]"},
};

static void test_finding([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Node *root = tree_of(&arena, sample);
    for (size_t i = 0; i < ARRAY_LENGTH(searches); i++) {
        Path path;
        Vector found = {};
        assert_succeeds(path_parse(&arena, searches[i].path, searches[i].flags, &path));
        path_find(&arena, root, &path, &found);
        Node *copies = node_new(&arena, NODE_LIST, nullptr);
        VECTOR_EACH (Node, node, &found)
            node_append(&arena, copies, node_clone(&arena, node));
        assert_tree(copies, searches[i].found);
    }
}

static const struct {
    const char *path;
    const char *before;
    const char *after; /* Or the error, if it has no brace. */
} makings[] = {
    {"a.b", "{}", "{a: {b: null}}"},
    {"a.b", "{a: null}", "{a: {b: null}}"},
    {"a.0.[name=x].v", "{}", "{a: [[{name: x, v: null}]]}"},
    {"a.*.b", "{a: [{}, {b: 1}]}", "{a: [{b: null}, {b: 1}]}"},
    {"a.b.*.c", "{}", "{}"},
    {"a.2", "{a: [1]}", "a has too few items"},
    {"a.b", "{a: [1]}", "a is a list, not a map"},
    {"a.b", "{a: 1}", "a is neither a map nor a list"},
};

static void test_making([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(makings); i++) {
        Node *root = tree_of(&arena, makings[i].before);
        Path path;
        assert_succeeds(path_parse(&arena, makings[i].path, 0, &path));
        Error *error = path_ensure(&arena, root, &path, nullptr, &(Vector){});
        if (*makings[i].after != '{') {
            assert_fails(error, ERROR_INVALID, makings[i].after);
            continue;
        }
        assert_succeeds(error);
        assert_tree(root, makings[i].after);
    }
}

static void check_locations(Arena *arena, const Node *root, const Node *node) {
    AUTO_BUFFER Buffer text = {};
    path_append_location(&text, node);
    Path path;
    assert_succeeds(path_parse(arena, buffer_text(&text), 0, &path));
    assert_ptr_equal(path_find_first(root, &path), node);
    NODE_EACH (child, node)
        check_locations(arena, root, child);
}

static void test_every_location_reads_back([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Node *root = tree_of(&arena, sample);
    node_put(&arena, root, "odd",
             tree_of(&arena, "{'': 1, 'a.b=c': 1, \"it's.\": 1, 'a\\': 1, ']': 1}"));
    check_locations(&arena, root, root);
}

static void test_malformed_paths([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Path path;
    assert_fails(path_parse(&arena, "a.[b", 0, &path), ERROR_INVALID, "unclosed");
    assert_fails(path_parse(&arena, "a.[b=(]", PATH_PATTERNS, &path), ERROR_INVALID,
                 "regular expression");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_finding),
        cmocka_unit_test(test_making),
        cmocka_unit_test(test_every_location_reads_back),
        cmocka_unit_test(test_malformed_paths),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
