#include "tests/support/unit.h"
#include "transform/flux/post_build.h"
#include "transform/flux/variables.h"

#define VARIABLES                                                                                  \
    "{V: a.b.c, N: '3', EMPTY: '', REF: '${V}', QUOTE: '\"', ODD: 'p #q', KEY: hidden}"
#define CONFIG_MAP "apiVersion: v1\nkind: ConfigMap\n"

typedef struct {
    const char *input;
    const char *expected;
} Case;

static const Case expansions[] = {
    {"$V ${V}", "$V a.b.c"},
    {"$$ $${V}", "$ ${V}"},
    {"${REF}", "${V}"},
    {"<${EMPTY}>", "<>"},
    {"${UNSET:=d} ${UNSET:-d} ${UNSET=d}", "d d d"},
    {"${EMPTY:=d} ${N:=d}", "d 3"},
    {"${UNSET:=x${N}y}", "x3y"},
    {"${UNSET:=}", ""},
    {"${#V}", "5"},
    {"${V:2} ${V:2:1} ${V:9}", "b.c b "},
    {"${V^} ${V^^}", "A.b.c A.B.C"},
    {"${V#*.} ${V##*.}", "b.c c"},
    {"${V%.*} ${V%%.*}", "a.b a"},
    {"${V/./-} ${V//./-}", "a-b.c a-b-c"},
    {"${V/#a/x} ${V/%c/x} ${V/#b/x}", "x.b.c a.b.x a.b.c"},
    {"${V//./\\/} ${V//./}", "a/b/c abc"},
};

static const Case lenient_expansions[] = {
    {"${V} ${N:=1} $${V}", "a.b.c 3 ${V}"},
    {"$$ ${HOME} ${1:-x} ${a.b} ${V.b} $${HOME} ${",
     "$$ ${HOME} ${1:-x} ${a.b} ${V.b} $${HOME} ${"},
};

static void check_expansions(const Case *cases, size_t count, bool lenient) {
    AUTO_ARENA Arena arena = {};
    Expansion expansion = {&arena, tree_of(&arena, VARIABLES), .lenient = lenient};
    for (size_t i = 0; i < count; i++) {
        AUTO_BUFFER Buffer text = {};
        assert_succeeds(variables_expand(&expansion, cases[i].input, &text));
        assert_string_equal(buffer_text(&text), cases[i].expected);
    }
}

static void test_operators([[maybe_unused]] void **state) {
    check_expansions(expansions, ARRAY_LENGTH(expansions), false);
}

static void test_lenient_expansion_spares_scripts([[maybe_unused]] void **state) {
    check_expansions(lenient_expansions, ARRAY_LENGTH(lenient_expansions), true);
}

static Error *substitute(Arena *arena, Node *object) {
    Node *variables = tree_of(arena, VARIABLES);
    node_mark_secret(node_find(variables, "KEY"));
    return post_build_substitute(arena, object, &(Substitution){.variables = variables});
}

static void test_values_get_their_types([[maybe_unused]] void **state) {
    static const Case cases[] = {
        {"spec: {replicas: '${N}', on: '${UNSET:=true}', none: '${EMPTY}'}",
         "spec: {replicas: 3, on: true, none: null}"},
        {"spec: {text: '${QUOTE}${N}${QUOTE}', list: '${UNSET:=[a, b]}'}",
         "spec: {text: '3', list: [a, b]}"},
        {"spec: {password: '${ODD}', host: '${UNSET:=*.example}'}",
         "spec: {password: 'p #q', host: '*.example'}"},
        {"spec: {script: \"${N}\\n\", '${V}': x}", "spec: {script: \"3\\n\", a.b.c: x}"},
        {CONFIG_MAP "data: {count: '${N}'}\nmetadata: {labels: {n: '${N}'}}",
         CONFIG_MAP "data: {count: '3'}\nmetadata: {labels: {n: '3'}}"},
        {"metadata: {labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}\na: ${UNSET}",
         "metadata: {labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}\na: ${UNSET}"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_ARENA Arena arena = {};
        Node *object = tree_of(&arena, cases[i].input);
        assert_succeeds(substitute(&arena, object));
        assert_tree(object, cases[i].expected);
    }
}

static void test_errors_have_their_lines([[maybe_unused]] void **state) {
    static const Case cases[] = {
        {"a: 1\nb: ${UNSET}", "test.yaml:2:1: the variable UNSET is not set"},
        {"a: |\n  one\n  ${UNSET^^}\n", "test.yaml:3: the variable UNSET is not set"},
        {"a: ${EMTPY}", "Did you mean EMPTY?"},
        {"a: ${V-d}", "test.yaml:1:1: \"${\" starts no well-formed"},
        {"a: ${a.b}", "well-formed"},
        {"a: ${V", "well-formed"},
        {"a: ${}", "well-formed"},
        {"a.b.c: 1\n${V}: 2", "test.yaml:2:1: with its variables replaced, this key repeats"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_ARENA Arena arena = {};
        assert_fails(substitute(&arena, tree_of(&arena, cases[i].input)), ERROR_INVALID,
                     cases[i].expected);
    }
}

static void test_marks_and_origins([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Node *object = tree_of(&arena, "open: ${V}\nurl: x${N}${KEY^^}\n${KEY}: 1");
    assert_succeeds(substitute(&arena, object));
    assert_int_equal(node_find(object, "open")->flags, 0);
    assert_int_equal(node_find(object, "hidden")->flags, NODE_SECRET_KEY);
    const Node *url = node_find(object, "url");
    assert_int_equal(url->flags, NODE_SECRET);
    assert_string_equal(url->origin.step, "postBuild ${N} ${KEY}");
    assert_int_equal(url->origin.line, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_operators),
        cmocka_unit_test(test_lenient_expansion_spares_scripts),
        cmocka_unit_test(test_values_get_their_types),
        cmocka_unit_test(test_errors_have_their_lines),
        cmocka_unit_test(test_marks_and_origins),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
