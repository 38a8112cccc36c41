#include "agent/plan/likeness.h"
#include "agent/plan/plan.h"
#include "agent/plan/prune.h"
#include "tests/support/unit.h"
#include "transform/base/text.h"

/* Entries of managedFields, which own keys of `spec`. */
#define ENTRY(manager, how, keys) "{manager: " manager ", " how ", fieldsV1: {f:spec: {" keys "}}},"
#define APPLIED(manager, keys) ENTRY(manager, "operation: Apply", keys)
#define UPDATED(manager, keys) ENTRY(manager, "operation: Update", keys)
#define SCALED(manager) ENTRY(manager, "operation: Update, subresource: scale", REPLICAS)
#define OURS(keys) APPLIED("syncd/shop", keys)
#define A "f:a: {},"
#define B "f:b: {},"
#define REPLICAS "f:replicas: {},"

static const SecretKey key;

static Live *live_of(Arena *arena, const char *spec, const char *managers) {
    if (!spec)
        return nullptr;
    const char *yaml = arena_format(
        arena,
        "{metadata: {name: web, uid: u, resourceVersion: '1', labels: {syncd/managed: 'true'},"
        " annotations: {syncd/commit-shop: c}, managedFields: [%s]}, spec: %s}",
        managers, spec);
    return live_read(arena, tree_of(arena, yaml), &(Viewpoint){.self = "syncd/shop"});
}

static const ObjectId deployment = {"apps", "Deployment", "shop", "web"};

static ObjectPlan plan_for(Arena *arena, const char *spec, ObjectFacts facts) {
    facts.id = &deployment;
    facts.wanted = tree_of(arena, arena_format(arena, "{metadata: {name: web}, spec: %s}", spec));
    facts.key = &key;
    facts.stamp_key = "syncd/commit-shop";
    facts.is_builtin = true;
    return plan_object(arena, &facts);
}

static const char *summary(Arena *arena, const ObjectPlan *plan) {
    static const char *const changes[] = {
        [CHANGE_ADD] = "add", [CHANGE_SET] = "set", [CHANGE_REMOVE] = "remove"};
    const char *text = arena_format(arena, "%s%s%s%s", plan->ask_autoscaler ? "ask; " : "",
                                    plan->handover ? "hand over; " : "",
                                    plan->body ? "apply; " : "", plan->cleanup ? "patch; " : "");
    VECTOR_EACH (const Change, change, &plan->changes)
        text = arena_format(arena, "%s%s %s%s; ", text, changes[change->kind], change->path,
                            change->is_drift ? " (drift)" : "");
    VECTOR_EACH (const Finding, finding, &plan->findings)
        text =
            arena_format(arena, "%s%s %s; ", text, finding_type_name(finding->type), finding->path);
    return text;
}

static const struct {
    const char *name;
    const char *wanted;
    const char *live;
    const char *managers;
    const char *expected;
    ObjectFacts facts;
} object_cases[] = {
    {"an absent object is made", "{a: 1}", nullptr, "", "apply; add spec.a; ", {}},
    {"an equal one costs nothing", "{a: 1}", "{a: 1}", OURS(A), "", {}},
    {"a default is no difference", "{a: 1}", "{a: 1, b: 2}", OURS(A), "", {}},
    {"a changed leaf", "{a: 2}", "{a: 1}", OURS(A), "apply; set spec.a; ", {}},
    {"a withdrawn leaf", "{a: 1}", "{a: 1, b: 2}", OURS(A B), "apply; remove spec.b; ", {}},
    {"a withdrawn leaf that another app keeps",
     "{a: 1}",
     "{a: 1, b: 2}",
     OURS(A B) APPLIED("syncd/other", B),
     "apply; ",
     {}},
    {"the holder keeps a leaf",
     "{a: 1, b: 3}",
     "{a: 1, b: 2}",
     OURS(A) APPLIED("syncd/other", B),
     "Conflict spec.b; ",
     {}},
    {"a person's field stays",
     "{a: 1}",
     "{a: 1, b: 2}",
     OURS(A) UPDATED("kubectl-edit", B),
     "Foreign spec.b; ",
     {.tenure = TENURE_WHOLE}},
    {"unless the app is exclusive",
     "{a: 1}",
     "{a: 1, b: 2}",
     OURS(A) UPDATED("kubectl-edit", B),
     "patch; remove spec.b; ",
     {.tenure = TENURE_WHOLE, .exclusive = true}},
    {"which spares a controller's",
     "{a: 1}",
     "{a: 1, b: 2}",
     OURS(A) UPDATED("an-operator", B),
     "",
     {.tenure = TENURE_WHOLE, .exclusive = true}},
    {"taking over removes nothing",
     "{a: 1}",
     "{a: 1, b: 2}",
     OURS(A) APPLIED("kubectl", A B),
     "patch; Leftover spec.b; ",
     {}},
    {"adopting does",
     "{a: 1}",
     "{a: 1, b: 2}",
     OURS(A) APPLIED("kubectl", B),
     "patch; remove spec.b; ",
     {.adopting = true}},
    {"an autoscaler is not fought",
     "{a: 1, replicas: 2}",
     "{a: 1, replicas: 5}",
     OURS(A) SCALED("kube-controller-manager"),
     "Yielded spec.replicas; ",
     {.autoscaler = AUTOSCALER_PRESENT}},
    {"a person who scales is",
     "{a: 1, replicas: 2}",
     "{a: 1, replicas: 5}",
     OURS(A) SCALED("kubectl"),
     "apply; set spec.replicas; ",
     {.autoscaler = AUTOSCALER_ABSENT}},
    {"withdrawn replicas are handed over",
     "{a: 1}",
     "{a: 1, replicas: 5}",
     OURS(A REPLICAS),
     "hand over; apply; ",
     {.autoscaler = AUTOSCALER_PRESENT}},
};

static void test_plan_object(void **) {
    for (size_t i = 0; i < ARRAY_LENGTH(object_cases); i++) {
        AUTO_ARENA Arena arena = {};
        ObjectFacts facts = object_cases[i].facts;
        facts.live = live_of(&arena, object_cases[i].live, object_cases[i].managers);
        ObjectPlan plan = plan_for(&arena, object_cases[i].wanted, facts);
        if (!text_equal(summary(&arena, &plan), object_cases[i].expected))
            fail_msg("%s: got \"%s\"", object_cases[i].name, summary(&arena, &plan));
    }
}

static void test_drift_is_measured_from_what_the_server_accepted(void **) {
    AUTO_ARENA Arena arena = {};
    ObjectFacts facts = {.live = live_of(&arena, "{a: mutated}", OURS(A)), .is_answer = true};
    ObjectPlan plan = plan_for(&arena, "{a: sent, b: dropped}", facts);
    assert_int_equal(plan.dropped.count, 1);

    facts = (ObjectFacts){.live = live_of(&arena, "{a: mutated}", OURS(A)), .sheet = plan.sheet};
    plan = plan_for(&arena, "{a: sent, b: dropped}", facts);
    assert_string_equal(summary(&arena, &plan), "");

    facts.live = live_of(&arena, "{a: edited}", OURS(A));
    plan = plan_for(&arena, "{a: sent, b: dropped}", facts);
    assert_string_equal(summary(&arena, &plan), "apply; set spec.a (drift); ");
}

static void test_a_leaf_whose_holder_withdrew_during_the_write_is_sent(void **) {
    AUTO_ARENA Arena arena = {};
    ObjectFacts facts = {.live = live_of(&arena, "{a: 1, b: old}", OURS(A) APPLIED("flux", B)),
                         .is_answer = true};
    assert_non_null(plan_for(&arena, "{a: 1, b: new}", facts).body);
    facts.live = live_of(&arena, "{a: 1, b: mutated}", OURS(A B));
    assert_null(plan_for(&arena, "{a: 1, b: new}", facts).body);
}

static void test_a_held_leaf_is_sent_at_its_live_value(void **) {
    AUTO_ARENA Arena arena = {};
    ObjectFacts facts = {.live = live_of(&arena, "{a: 1, b: live}", OURS(A B))};
    vector_push(&arena, &facts.exemptions, &(Exemption){.path = "spec.b"});
    ObjectPlan plan = plan_for(&arena, "{a: 2, b: git}", facts);
    assert_tree(node_find(plan.body, "spec"), "{a: 2, b: live}");
}

static const struct {
    const char *name;
    const char *managers;
    PruneAction expected;
    ObjectRecord record; /* A Deployment unless it says otherwise. */
    PruneFacts facts;
} prune_cases[] = {
    {"wholly ours", OURS(A B), PRUNE_DELETE, {.tenure = TENURE_WHOLE}, {}},
    {"re-created", OURS(A B), PRUNE_FORGET, {.tenure = TENURE_WHOLE, .uid = "older"}, {}},
    {"only labelled as ours", UPDATED("a-copier", A B), PRUNE_FORGET, {}, {}},
    {"joined", OURS(A B), PRUNE_RELEASE, {.tenure = TENURE_JOINED}, {}},
    {"with leftovers", OURS(A) APPLIED("kubectl", B), PRUNE_RELEASE, {.tenure = TENURE_TAKEN}, {}},
    {"shared with an applier",
     OURS(A) APPLIED("an-operator", B),
     PRUNE_RELEASE,
     {.tenure = TENURE_WHOLE},
     {}},
    {"moving to another app",
     OURS(A B),
     PRUNE_RELEASE,
     {.tenure = TENURE_WHOLE},
     {.claimant = "other"}},
    {"of an empty render", OURS(A B), PRUNE_HOLD, {.flags = OBJECT_IN_EMPTY_RENDER}, {}},
    {"of a retired app", OURS(A B), PRUNE_HOLD, {.tenure = TENURE_WHOLE}, {.retired = true}},
    {"a release is held too", OURS(A B), PRUNE_HOLD, {.tenure = TENURE_JOINED}, {.retired = true}},
    {"the owner of a volume", OURS(A B), PRUNE_HOLD, {.tenure = TENURE_WHOLE}, {.owns = "a claim"}},
    {"a namespace", OURS(A B), PRUNE_HOLD, {.id = {"", "Namespace", "", "web"}}, {}},
    {"confirmed", OURS(A B), PRUNE_DELETE, {.flags = OBJECT_PRUNE_CONFIRMED}, {.retired = true}},
    {"confirmed, but disabled",
     OURS(A B),
     PRUNE_ABANDON,
     {.flags = OBJECT_PRUNE_CONFIRMED},
     {.disabled = true}},
    {"confirmed, but a shelter",
     OURS(A B),
     PRUNE_PROTECT,
     {.flags = OBJECT_PRUNE_CONFIRMED},
     {.shelters = "a protected object"}},
};

static void test_plan_prune(void **) {
    for (size_t i = 0; i < ARRAY_LENGTH(prune_cases); i++) {
        AUTO_ARENA Arena arena = {};
        ObjectRecord record = prune_cases[i].record;
        record.id = record.id.kind ? record.id : deployment;
        PruneFacts facts = prune_cases[i].facts;
        facts.record = &record;
        facts.live = live_of(&arena, "{a: 1, b: 2}", prune_cases[i].managers);
        PruneDecision decision = plan_prune(&arena, &facts);
        if (decision.action != prune_cases[i].expected)
            fail_msg("%s: got %d (%s)", prune_cases[i].name, decision.action, decision.reason);
    }
}

static const struct {
    const char *wanted;
    const char *live;
    Likeness builtin;
    Likeness custom;
} likeness_cases[] = {
    {"{limits: {cpu: 1000m}}", "{limits: {cpu: '1'}}", ALIKE, UNLIKE},
    {"{limits: {cpu: 0.0001}}", "{limits: {cpu: 1m}}", ALIKE, UNLIKE},
    {"{limits: {memory: 1.5Gi}}", "{limits: {memory: 1536Mi}}", ALIKE, UNLIKE},
    {"{limits: {memory: 1G}}", "{limits: {memory: 1Gi}}", UNLIKE, UNLIKE},
    {"{data: {cpu: 1000m}}", "{data: {cpu: '1'}}", UNLIKE, UNLIKE},
    {"{a: 9007199254740993}", "{a: 9007199254740992}", UNLIKE, UNLIKE},
    {"{a: '1'}", "{a: 1}", UNLIKE, UNLIKE},
    {"{a: [x, z]}", "{a: [z, x]}", UNLIKE, UNLIKE},
    {"{a: false}", "{}", PERHAPS_ALIKE, UNLIKE},
};

static void test_likeness(void **) {
    for (size_t i = 0; i < ARRAY_LENGTH(likeness_cases); i++) {
        AUTO_ARENA Arena arena = {};
        const Node *wanted = tree_of(&arena, likeness_cases[i].wanted);
        const Node *live = tree_of(&arena, likeness_cases[i].live);
        if (likeness_of(wanted, live, true) != likeness_cases[i].builtin ||
            likeness_of(wanted, live, false) != likeness_cases[i].custom)
            fail_msg("%s beside %s", likeness_cases[i].wanted, likeness_cases[i].live);
    }
}

static void test_secrets_are_keyed_and_scrubbed(void **) {
    AUTO_ARENA Arena arena = {};
    Node *secret = tree_of(&arena, "{password: aHVudGVyMg==}");
    node_mark_secret(secret);
    assert_string_equal(secrets_scrub(&arena, secret, "bad hunter2 (aHVudGVyMg==)"),
                        "bad (secret) ((secret))");
    assert_int_not_equal(value_hash(&key, secret), value_hash(&(SecretKey){{1}}, secret));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_plan_object),
        cmocka_unit_test(test_drift_is_measured_from_what_the_server_accepted),
        cmocka_unit_test(test_a_leaf_whose_holder_withdrew_during_the_write_is_sent),
        cmocka_unit_test(test_a_held_leaf_is_sent_at_its_live_value),
        cmocka_unit_test(test_plan_prune),
        cmocka_unit_test(test_likeness),
        cmocka_unit_test(test_secrets_are_keyed_and_scrubbed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
