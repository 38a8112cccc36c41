/* What the render library gives its callers beyond the output: marks, hooks and findings. */
#include <string.h>

#include "tests/support/memory_source.h"
#include "tests/support/unit.h"
#include "transform/base/text.h"
#include "transform/edit/dropped.h"
#include "transform/edit/images.h"
#include "transform/edit/selector.h"
#include "transform/kustomize/build.h"
#include "transform/tree/path.h"

static Error *mark_document([[maybe_unused]] void *context, [[maybe_unused]] Arena *arena,
                            Node *document) {
    node_remove(node_find(document, "sops"));
    node_mark_secret(node_find(document, "data"));
    return nullptr;
}

static Error *mark_file([[maybe_unused]] void *context, const char *file,
                        [[maybe_unused]] Buffer *content, bool *out_decrypted) {
    *out_decrypted = text_starts_with(file, "secret");
    return nullptr;
}

static const char secret_site[] =
    "resources: [r.yaml]\n"
    "namePrefix: p-\n"
    "patches: [{path: patch.yaml}, {target: {kind: Secret}, path: copy.yaml}]\n"
    "configMapGenerator: [{name: c, behavior: merge, envs: [secret.env, open.env]}]\n"
    "vars: [{name: V, objref: {kind: Secret, name: s}, fieldref: {fieldPath: data.k}}]\n"
    "replacements:\n"
    "- source: {kind: Secret, fieldPath: data.k}\n"
    "  targets: [{select: {name: c}, fieldPaths: [data.replaced, data.json.a]}]\n"
    "@@ r.yaml\n"
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, annotations: {var: a$(V)}}\n"
    "data: {replaced: x, json: '{\"a\": \"1\"}', patched: x, plain: x}\n"
    "---\n{kind: Secret, metadata: {name: s}, data: {k: dg==}}\n"
    "@@ patch.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {patched: y}, "
    "sops: 1}\n"
    "@@ copy.yaml\n- {op: copy, from: /data/k, path: /copied}\n"
    "@@ secret.env\nHIDDEN=1\n"
    "@@ open.env\nOPEN=1\n";

static void test_secret_marks_follow_every_copy([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    AUTO_SOURCE Source *source = memory_source_open(secret_site, strlen(secret_site));
    BuildOptions options = {
        .hooks = {.decrypt_document = mark_document, .decrypt_file = mark_file}};
    BuildResult result;
    assert_succeeds(kustomize_build(&arena, source, "", &options, &result));
    const Node *config_map = result.objects.items[0];
    NODE_EACH (value, node_find(config_map, "data"))
        assert_int_equal(node_holds_secret(value), !TEXT_IS_ONE_OF(value->key, "plain", "OPEN"));
    assert_int_equal(node_count(node_find(config_map, "data")), 6);
    assert_true(node_holds_secret(NODE_GET(config_map, "metadata", "annotations", "var")));
    assert_true(node_holds_secret(node_find(result.objects.items[1], "copied")));
    assert_false(node_holds_secret(NODE_GET(config_map, "metadata", "name")));
}

static void test_a_remote_base_needs_its_hook([[maybe_unused]] void **state) {
    static const char site[] = "resources: ['https://git.example/repo//base']";
    AUTO_ARENA Arena arena = {};
    AUTO_SOURCE Source *source = memory_source_open(site, strlen(site));
    BuildResult result;
    assert_fails(kustomize_build(&arena, source, "", &(BuildOptions){}, &result), ERROR_INVALID,
                 "kustomization.yaml:1:13: remote bases");
    assert_fails(kustomize_build(&arena, source, "absent", &(BuildOptions){}, &result),
                 ERROR_NOT_FOUND, "absent");
}

static const struct {
    const char *target;
    bool matches;
} selections[] = {
    {"{}", true},
    {"{group: apps, version: v1, kind: Deploy.*, name: 'web|db', namespace: default}", true},
    {"{name: we}", false},
    {"{labelSelector: 'app=web, tier notin (a, b), !canary, size>2'}", true},
    {"{labelSelector: 'app!=web'}", false},
    {"{annotationSelector: app}", false},
};

static void test_selectors([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Node *object = tree_of(&arena, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, "
                                   "labels: {app: web, size: '3'}}}");
    Selector *selector = nullptr;
    for (size_t i = 0; i < ARRAY_LENGTH(selections); i++) {
        assert_succeeds(selector_parse(&arena, tree_of(&arena, selections[i].target), &selector));
        assert_int_equal(selector_matches(selector, object), selections[i].matches);
    }
    assert_fails(selector_parse(&arena, tree_of(&arena, "labelSelector: a in b"), &selector),
                 ERROR_INVALID, "not a label selector");
}

static void test_images_are_found_at_any_depth([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Vector images = {};
    images_find(&arena,
                tree_of(&arena, "{image: no, a: [{ephemeralContainers: [{image: one}], volumes: "
                                "[{image: {reference: two}}]}]}"),
                &images);
    assert_int_equal(images.count, 2);
    assert_string_equal(node_text(images.items[0]), "one");
    assert_string_equal(node_text(images.items[1]), "two");
}

static const struct {
    const char *schema; /* Of spec. */
    const char *dropped;
} prunings[] = {
    {"{type: object}", "spec.a.b spec.l.0.c "},
    {"{type: object, x-kubernetes-preserve-unknown-fields: true}", ""},
    {"{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: object}}}",
     "spec.a.b "},
    {"{type: object, additionalProperties: {type: array, items: {type: object}}}", "spec.l.0.c "},
    {"{type: object, properties: {a: {type: object, properties: {b: {}}}}}",
     "spec.l.0.c (refused) "},
};

static void test_dropped_leaves([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Node *object = tree_of(&arena, "{apiVersion: g/v1, kind: W, metadata: {name: w}, status: {s: "
                                   "1}, spec: {a: {b: 0, z: null}, l: [{c: x}]}}");
    for (size_t i = 0; i < ARRAY_LENGTH(prunings); i++) {
        const char *crd = ARENA_JOIN(&arena,
                                     "spec: {group: g, names: {kind: W}, versions: [{name: v1, "
                                     "schema: {openAPIV3Schema: {type: object, properties: {spec: ",
                                     prunings[i].schema, "}}}}]}");
        Vector leaves = {};
        dropped_find(&arena, tree_of(&arena, crd), object, &leaves);
        AUTO_BUFFER Buffer found = {};
        VECTOR_EACH (DroppedLeaf, dropped, &leaves) {
            AUTO_BUFFER Buffer path = {};
            path_append_location(&path, dropped->leaf);
            buffer_format(&found, "%s %s", path.data, dropped->silent ? "" : "(refused) ");
        }
        assert_string_equal(buffer_text(&found), prunings[i].dropped);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_secret_marks_follow_every_copy),
        cmocka_unit_test(test_a_remote_base_needs_its_hook),
        cmocka_unit_test(test_selectors),
        cmocka_unit_test(test_images_are_found_at_any_depth),
        cmocka_unit_test(test_dropped_leaves),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
