#include <string.h>

#include "agent/config/sinker.h"
#include "tests/support/unit.h"
#include "transform/base/text.h"
#include "transform/edit/mapping.h"
#include "transform/tree/json.h"

#define MAP(from, to) "{fromFieldPath: \"" from "\", toFieldPath: \"" to "\"}"
#define OWNED(fields) "metadata: {managedFields: [{fieldsV1: " fields "}]}"

typedef struct {
    const char *name;
    const char *mappings;
    const char *source;
    const char *target;   /* nullptr: it does not exist. */
    const char *expected; /* The body without its identity, or part of the error. */
} MappingCase;

static const MappingCase bodies[] = {
    {"a clone leaves identity and marks behind", "",
     "{kind: A, spec: {a: 1}, status: {b: 2}, metadata: {name: s, uid: u, finalizers: [f], "
     "labels: {a: b, syncd/managed: 'true'}, annotations: {syncd/x: y}}}",
     "{spec: {old: 1}}", "{spec: {a: 1}, status: {b: 2}, metadata: {labels: {a: b}}}"},
    {"only what is mapped is sent", MAP("data['tls.crt']", "data.[ca.crt]"), "{data: {tls.crt: x}}",
     "{data: {other: y}, metadata: {labels: {a: b}}}", "{data: {ca.crt: x}}"},
    {"no labels claim nothing", MAP("status", "spec") "," MAP("metadata.labels", "metadata.labels"),
     "{status: {a: 1}, metadata: {labels: {syncd/managed: 'true'}}}", nullptr, "{spec: {a: 1}}"},
    {"bare metadata brings labels alone", MAP("metadata", "metadata"),
     "{metadata: {name: s, ownerReferences: [{}], labels: {a: b}}}", nullptr,
     "{metadata: {labels: {a: b}}}"},
    {"the whole source into a field", "{toFieldPath: spec}",
     "{kind: A, metadata: {name: s, resourceVersion: '1', managedFields: []}}", nullptr,
     "{spec: {kind: A, metadata: {name: s}}}"},
    {"an embedded object discards earlier entries", MAP("a", "x") ", {fromFieldPath: spec}",
     "{a: 1, spec: {apiVersion: g.io/v1, kind: T, metadata: {name: other}, data: {k: v}}}", nullptr,
     "{data: {k: v}}"},
    {"later entries win", MAP("a", "x.y") "," MAP("b", "x.y"), "{a: 1, b: 2}", nullptr,
     "{x: {y: 2}}"},
    {"a number may be a key", MAP("a", "data.8080"), "{a: x}", nullptr, "{data: {'8080': x}}"},
    {"a live scalar gives way", MAP("a", "x.y"), "{a: 1}", "{x: old}", "{x: {y: 1}}"},
    {"keyed items are sent as their keys", MAP("a", "c[*].image"), "{a: new}",
     "{c: [{name: p, image: old, tty: true}, {name: q}], " OWNED(
         "{'f:c': {'k:{\"name\":\"p\"}': {.: {}}, 'k:{\"name\":\"q\"}': {.: {}}}}") "}",
     "{c: [{name: p, image: new}, {name: q, image: new}]}"},
    {"an index picks one keyed item", MAP("a", "c.1.image"), "{a: new}",
     "{c: [{name: p}, {name: q, tty: true}], " OWNED(
         "{'f:c': {'k:{\"name\":\"q\"}': {.: {}}}}") "}",
     "{c: [{name: q, image: new}]}"},
    {"an atomic list is sent whole", MAP("a", "c.[n=q].v"), "{a: new}",
     "{c: [{n: p, v: 1}, {n: q, v: 2}], d: 1, " OWNED("{'f:c': {}}") "}",
     "{c: [{n: p, v: 1}, {n: q, v: new}]}"},
    {"so is an atomic map", MAP("a", "selector.b"), "{a: new}",
     "{selector: {a: old}, " OWNED("{'f:selector': {}}") "}", "{selector: {a: old, b: new}}"},
};

static const MappingCase failures[] = {
    {"a missing field", MAP("a.b", "x"), "{a: {}}", nullptr, "the source S/s has no field a.b"},
    {"a null field", MAP("a", "x"), "{a: null}", nullptr, "has no field a"},
    {"several matches", MAP("a[*]", "x"), "{a: [1, 2]}", nullptr, "names 2 fields"},
    {"no items", MAP("a", "c.*.x"), "{a: 1}", nullptr, "the target has no item"},
    {"a parent that is no map", MAP("a", "x") "," MAP("a", "x.y"), "{a: 1}", nullptr,
     "cannot set x.y"},
    {"an embedded object of another kind", "{fromFieldPath: a}", "{a: {kind: B}}", nullptr,
     "is not an object with apiVersion g.io/v1 and kind T"},
    {"identity", MAP("a", "metadata.name"), "{}", nullptr, "cannot set metadata.name"},
    {"syncd's marks", MAP("a", "metadata.labels.[syncd/managed]"), "{}", nullptr, "cannot set"},
    {"no path", "{}", "{}", nullptr, "test.yaml:7:"},
    {"an unknown key", "{fromFieldpath: a}", "{}", nullptr, "Did you mean \"fromFieldPath\"?"},
};

static Error *run_case(Arena *arena, const MappingCase *test, Node **out_body) {
    const char *text = arena_format(
        arena,
        "apiVersion: sinker.influxdata.io/v1alpha1\nkind: ResourceSync\nmetadata: {name: "
        "r}\nspec:\n"
        "  source: {resourceRef: {apiVersion: v1, kind: S, name: s}}\n"
        "  target: {resourceRef: {apiVersion: g.io/v1, kind: T, name: t}}\n  mappings: [%s]",
        test->mappings);
    ResourceSync sync;
    TRY(sinker_read(arena, &(AppConfig){.name = "app"}, tree_of(arena, text), &sync));
    MappingJob job = {&sync.mappings, .source_name = "S/s", .api_version = "g.io/v1", .kind = "T",
                      .name = "t"};
    /* Live objects come as JSON, and so have no origins. */
    const char *objects[] = {test->source, test->target};
    Node *live[2] = {nullptr};
    for (size_t i = 0; i < ARRAY_LENGTH(objects) && objects[i]; i++) {
        const char *json = json_text(arena, tree_of(arena, objects[i]), 0);
        assert_succeeds(json_parse(arena, json, strlen(json), &live[i]));
    }
    job.source = live[0];
    job.live_target = live[1];
    return mappings_apply(arena, &job, out_body);
}

static void test_bodies([[maybe_unused]] void **state) {
    for (size_t i = 0; i < ARRAY_LENGTH(bodies); i++) {
        AUTO_ARENA Arena arena = {};
        Node *body = nullptr;
        assert_succeeds(run_case(&arena, &bodies[i], &body));
        Node *expected = tree_of(&arena, bodies[i].expected);
        node_put_string(&arena, expected, "apiVersion", "g.io/v1");
        node_put_string(&arena, expected, "kind", "T");
        node_put_string(&arena, node_ensure(&arena, expected, "metadata", NODE_MAP, nullptr),
                        "name", "t");
        if (!node_equal(body, expected))
            fail_msg("%s: %s", bodies[i].name, json_text(&arena, body, 0));
    }
}

static void test_failures([[maybe_unused]] void **state) {
    for (size_t i = 0; i < ARRAY_LENGTH(failures); i++) {
        AUTO_ARENA Arena arena = {};
        Node *body = nullptr;
        AUTO_ERROR Error *error = run_case(&arena, &failures[i], &body);
        if (!error || !text_contains(error->message, failures[i].expected))
            fail_msg("%s: %s", failures[i].name, error ? error->message : "no error");
    }
}

static void test_a_leaf_knows_its_source_and_its_secrecy([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    MappingCase test = {.mappings = MAP("data", "spec.copy"),
                        .source = "{apiVersion: v1, kind: Secret, data: {pw: eA==}}"};
    Node *body = nullptr;
    assert_succeeds(run_case(&arena, &test, &body));
    const Node *leaf = NODE_GET(body, "spec", "copy", "pw");
    assert_string_equal(leaf->origin.step, "mapping from S/s data.pw");
    assert_int_equal(leaf->origin.line, 7);
    assert_true(leaf->flags & NODE_SECRET);
    assert_false(node_holds_secret(node_find(body, "metadata")));
}

static void test_which_mappings_feed_which([[maybe_unused]] void **state) {
    static const struct {
        const char *written;
        const char *read;
        bool feeds;
    } cases[] = {
        {"data.a", "data", true},        {"data", "data.a", true},
        {"data.a", "data.b", false},     {"", "status", true},
        {"c.*.x", "c.[name=a].x", true}, {"c.[name=a].x", "c.[name=b].x", false},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_ARENA Arena arena = {};
        Mapping mapping;
        assert_succeeds(
            mapping_parse(&arena, cases[i].read, cases[i].written, &(Origin){}, &mapping));
        assert_int_equal(mapping_feeds(&mapping, &mapping), cases[i].feeds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bodies),
        cmocka_unit_test(test_failures),
        cmocka_unit_test(test_a_leaf_knows_its_source_and_its_secrecy),
        cmocka_unit_test(test_which_mappings_feed_which),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
