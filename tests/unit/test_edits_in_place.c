/* Over random objects and random runs of transformers: no node leaves the tree unless the step
 * removes it, and every leaf that changes carries that step as its origin. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/unit.h"
#include "transform/base/text.h"
#include "transform/edit/patch.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"
#include "transform/kustomize/field_config.h"
#include "transform/tree/yaml.h"

enum {
    SEEDS = 400,
    STEPS_PER_SEED = 12,
};

static const char *const objects[] = {
    "apiVersion: apps/v1\nkind: Deployment\n"
    "metadata: {name: web, labels: {a: b}, annotations: {self: web, note: $(V)}}\n"
    "spec:\n  replicas: 1\n  selector: {matchLabels: {a: b}}\n  template:\n"
    "    metadata: {labels: {a: b}, annotations: {c: d}}\n    spec:\n"
    "      containers:\n"
    "      - {name: one, image: nginx, env: [{name: A, value: x}], ports: [{containerPort: 80}]}\n"
    "      - {name: two, image: redis, envFrom: [{configMapRef: {name: settings}}]}\n",
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: {self: settings}}, "
    "data: {k: v}}",
};

typedef struct {
    Render render;
    ResourceSet set;
    FieldConfig fields;
    Resource *deployment;
    unsigned short dice[3];
    const char *step;
    Node *removed; /* What the step is meant to remove. */
} Trial;

static long roll(Trial *trial, long sides) {
    return nrand48(trial->dice) % sides;
}

static Node *parse(Trial *trial, const char *yaml) {
    Vector documents = {};
    Origin start = {.file = "test.yaml", .step = trial->step, .line = 1, .column = 1};
    assert_succeeds(yaml_parse_at(trial->render.arena, &start, yaml, strlen(yaml), YAML_AS_WRITTEN,
                                  &documents));
    return documents.items[0];
}

/* Settings in which each "%" stands for the same random word. */
static Node *settings(Trial *trial, const char *pattern) {
    char *yaml = arena_strdup(trial->render.arena, pattern);
    char word = (char)('a' + roll(trial, 4));
    for (char *at = yaml; (at = strchr(at, '%'));)
        *at = word;
    return parse(trial, yaml);
}

static const Vector *specs(const Trial *trial, FieldUse use) {
    return &trial->fields.specs[use];
}

static Error *add_pairs(Trial *trial) {
    FieldUse use = roll(trial, 2) ? FIELDS_SELECTOR_LABELS : FIELDS_ANNOTATIONS;
    return transform_pairs(&trial->set, settings(trial, "{%: v%, k: w%}"), specs(trial, use));
}

static Error *rename_objects(Trial *trial) {
    return (roll(trial, 2) ? transform_prefix : transform_suffix)(
        &trial->set, settings(trial, "-%-"), specs(trial, FIELDS_PREFIX));
}

static Error *move_objects(Trial *trial) {
    NamespaceChange change = {.namespace = settings(trial, "ns-%"),
                              .specs = specs(trial, FIELDS_NAMESPACE)};
    return transform_namespace(&trial->set, &change);
}

static Error *scale(Trial *trial) {
    return transform_replicas(&trial->set, settings(trial, "{name: web, count: 5}"),
                              specs(trial, FIELDS_REPLICAS));
}

static Error *change_image(Trial *trial) {
    Vector entries = {};
    vector_push(trial->render.arena, &entries, settings(trial, "{name: nginx, newTag: v%}"));
    return transform_images(&trial->set, &entries, specs(trial, FIELDS_IMAGES));
}

static Error *replace(Trial *trial) {
    return transform_replacement(
        &trial->set,
        settings(
            trial,
            "{sourceValue: r%, targets: [{select: {kind: Deployment}, options: {create: true}, "
            "fieldPaths: "
            "[metadata.annotations.%, 'spec.template.spec.containers.*.env.[name=A].value']}]}"));
}

static Error *merge_in(Trial *trial) {
    Node *patch = settings(
        trial, "{metadata: {annotations: {%: m%}, labels: {k: m%}}, spec: {template: {spec: "
               "{containers: [{name: two, image: i%}, {name: one, ports: [{containerPort: 80, "
               "name: p%}]}, {name: n%}]}}}}");
    return patch_merge(&trial->set, trial->deployment, patch,
                       roll(trial, 2) ? PATCH_STRING_METADATA : 0);
}

static Error *merge_out(Trial *trial) {
    trial->removed = NODE_GET(trial->deployment->root, "spec", "selector");
    return patch_merge(&trial->set, trial->deployment, settings(trial, "spec: {selector: null}"),
                       0);
}

static Error *patch_as_json(Trial *trial) {
    resource_remember_id(&trial->render, trial->deployment);
    return patch_json(
        &trial->set, trial->deployment,
        settings(trial, "[{op: add, path: /metadata/annotations/%, value: j%}, {op: replace, path: "
                        "/spec/replicas, value: 7},"
                        " {op: add, path: /spec/template/spec/containers/0/args, value: j%}]"));
}

static Error *add_hashes(Trial *trial) {
    Resource *config_map = trial->set.items.items[1];
    config_map->needs_hash = true;
    config_map->generator = settings(trial, "{}");
    return transform_hashes(&trial->set);
}

static Error *follow_references(Trial *trial) {
    static const FieldSpec self = {.path = "metadata/annotations/self"};
    trial->step = "nameReference";
    TRY(transform_references(&trial->set, specs(trial, FIELDS_REFERENCES)));
    return transform_references(&trial->set,
                                &(Vector){.items = (void *[]){(void *)&self}, .count = 1});
}

static Error *expand_variables(Trial *trial) {
    Variable variable = {settings(trial, "name: V"), trial->deployment};
    return transform_variables(&trial->set, &(Vector){.items = (void *[]){&variable}, .count = 1},
                               specs(trial, FIELDS_VARIABLES));
}

static Error *(*const steps[])(Trial *) = {
    add_pairs, rename_objects, move_objects,  scale,      change_image,      replace,
    merge_in,  merge_out,      patch_as_json, add_hashes, follow_references, expand_variables,
};

typedef struct {
    const Node *node;
    const Node *parent;
    const char *text;
} Sighting;

static void take_snapshot(Arena *arena, const Node *node, Vector *out) {
    Sighting *sighting = ARENA_NEW(arena, Sighting);
    *sighting = (Sighting){node, node->parent, value_text(node)};
    vector_push(arena, out, sighting);
    NODE_EACH (child, node)
        take_snapshot(arena, child, out);
}

static const Sighting *find_sighting(const Vector *snapshot, const Node *node) {
    VECTOR_EACH (Sighting, sighting, snapshot)
        if (sighting->node == node)
            return sighting;
    return nullptr;
}

/* Returns how many leaves changed. */
static size_t check_step(const Trial *trial, const Vector *before, const Vector *after) {
    Vector removed = {};
    if (trial->removed)
        take_snapshot(trial->render.arena, trial->removed, &removed);
    VECTOR_EACH (Sighting, old, before) {
        const Sighting *now = find_sighting(after, old->node);
        assert_true(find_sighting(&removed, old->node) ? !now : now && now->parent == old->parent);
    }
    size_t changed = 0;
    VECTOR_EACH (Sighting, now, after) {
        const Sighting *old = find_sighting(before, now->node);
        if (!node_is_scalar(now->node) || (old && text_equal(old->text, now->text)))
            continue;
        assert_string_equal(now->node->origin.step, trial->step);
        changed++;
    }
    return changed;
}

static Vector snapshot_of(Trial *trial) {
    Vector snapshot = {};
    VECTOR_EACH (Resource, resource, resource_set_all(&trial->set))
        take_snapshot(trial->render.arena, resource->root, &snapshot);
    return snapshot;
}

static void run_trial(unsigned short seed, size_t changes[]) {
    AUTO_ARENA Arena arena = {};
    Trial trial = {.render.arena = &arena,
                   .fields = field_config_defaults(&arena),
                   .dice = {1, seed, 1},
                   .step = "resources"};
    trial.set.render = &trial.render;
    for (size_t i = 0; i < ARRAY_LENGTH(objects); i++) {
        Resource *resource = resource_new(&trial.render, parse(&trial, objects[i]));
        assert_succeeds(resource_set_add(&trial.set, resource));
    }
    trial.deployment = trial.set.items.items[0];
    for (int i = 0; i < STEPS_PER_SEED; i++) {
        long chosen = roll(&trial, ARRAY_LENGTH(steps));
        trial.step = arena_format(&arena, "step %d", i);
        trial.removed = nullptr;
        Vector before = snapshot_of(&trial);
        assert_succeeds(steps[chosen](&trial));
        Vector after = snapshot_of(&trial);
        changes[chosen] += check_step(&trial, &before, &after) + (trial.removed != nullptr);
    }
}

static void test_edits_keep_nodes_and_record_origins([[maybe_unused]] void **state) {
    size_t changes[ARRAY_LENGTH(steps)] = {};
    for (int seed = 0; seed < SEEDS; seed++)
        run_trial((unsigned short)seed, changes);
    for (size_t i = 0; i < ARRAY_LENGTH(steps); i++)
        assert_true(changes[i] > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_edits_keep_nodes_and_record_origins)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
