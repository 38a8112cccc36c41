#include "agent/config/family.h"
#include "tests/support/unit.h"
#include "transform/base/text.h"

#define FLUX(group, kind, name, spec)                                                              \
    "{apiVersion: " group ".toolkit.fluxcd.io/v1, kind: " kind ", metadata: {name: " name          \
    "}, spec: {" spec "}}, "
#define APP(name, source, spec)                                                                    \
    FLUX("kustomize", "Kustomization", name,                                                       \
         "sourceRef: {kind: GitRepository, name: " source "}, " spec)
#define REPOSITORY(name, spec) FLUX("source", "GitRepository", name, spec)
#define ELSEWHERE "url: 'https://git.example/other'"

typedef struct {
    const char *name;
    const char *renders; /* A map from each rendered app to its documents. */
    const char
        *expected; /* Each member's source, "?" if that is in doubt, or part of its refusal. */
    const char *note;
} Case;

static const Case cases[] = {
    {"the bootstrap pair is the root",
     "site: [" REPOSITORY("flux-system", ELSEWHERE)
         APP("flux-system", "flux-system", "path: ./prod/, decryption: {provider: sops}")
             APP("a", "flux-system", "path: a") "]",
     "site/a: fleet", "its decryption counts only if"},
    {"a repository is a source, for grandchildren too",
     "{site: [" REPOSITORY("other", ELSEWHERE)
         APP("a", "other", "") "], site/a: [" APP("b", "own", "") "]}",
     "{site/a: site/other, site/b: site/other}", nullptr},
    {"the root's own url needs no second mirror",
     "site: [" REPOSITORY("same", "url: 'https://git.example/fleet', ref: {branch: main}")
         APP("a", "same", "path: a") "]",
     "site/a: fleet", nullptr},
    {"a sibling may yet define a source",
     "site: [" APP("a", "flux-system", "") APP("b", "other", "") "]",
     "{site/a: fleet, site/b: '?'}", nullptr},
    {"a source that nobody defines is the parent's",
     "{site: [" APP("a", "flux-system", "") APP("b", "other", "") "], site/a: []}",
     "{site/a: fleet, site/b: fleet}", nullptr},
    {"an app may render its own document",
     "{site: [" APP("a", "x", "") "], site/a: [" APP("a", "x", "") "]}", "site/a: fleet", nullptr},
    {"a second definition is noted",
     "{site: [" APP("a", "x", "") APP("b", "x", "") "], site/a: [" APP("b", "x", "") "]}",
     "{site/a: fleet, site/b: fleet}", "already defined"},
    {"a cycle is named",
     "site: [" APP("a", "x", "dependsOn: [{name: b}]") APP("b", "x", "dependsOn: [{name: a}]") "]",
     "{site/a: fleet, site/b: site/a -> site/b -> site/a}", nullptr},
    {"fields are refused by name",
     "site: [" APP("a", "x", "deletionPolicy: Orphan") APP("b", "x", "helm: true")
         APP("c", "x", "decryption: {keyFile: /k}") APP("d", "other", "")
             REPOSITORY("other", ELSEWHERE ", include: [a]") "]",
     "{site/a: deletionPolicy, site/b: '\"helm\"', site/c: '\"keyFile\"', site/d: include}",
     nullptr},
    {"an account confines an app's documents to its namespace",
     "{site: [" APP("a, namespace: team", "x",
                    "serviceAccountName: ci") "], site/team/a: [" REPOSITORY("x", ELSEWHERE) "]}",
     "site/team/a: fleet", "only in the namespace team"},
    {"a refused app keeps its children",
     "{site: [" APP("a", "x", "wiat: true") "], site/a: [" APP("b", "x", "") "]}",
     "{site/a: wiat, site/b: fleet}", nullptr},
    {"a name cannot pose as another", "site: [" APP("a/b", "x", "") "]", "{}",
     "cannot be the name"},
};

typedef struct {
    Arena *arena;
    const Node *renders;
} Renders;

static const Vector *documents_of(void *context, const char *app) {
    const Renders *renders = context;
    Vector *documents = ARENA_NEW(renders->arena, Vector);
    NODE_EACH (document, node_find(renders->renders, app))
        vector_push(renders->arena, documents, document);
    return node_find(renders->renders, app) ? documents : nullptr;
}

static void check(const Case *test) {
    AUTO_ARENA Arena arena = {};
    AppConfig root = {.name = "site", .source = "fleet", .path = "prod"};
    SourceConfig source = {.url = "https://git.example/fleet", .ref.branch = "main"};
    Renders renders = {&arena, tree_of(&arena, test->renders)};
    Family family = family_resolve(&arena, &(FamilyQuery){&root, &source, documents_of, &renders});

    const Node *expected = tree_of(&arena, test->expected);
    if (family.members.count != node_count(expected) ||
        family.notes.count != (test->note != nullptr))
        fail_msg("%s: %zu members and %zu notes", test->name, family.members.count,
                 family.notes.count);
    VECTOR_EACH (const FamilyMember, member, &family.members) {
        const char *wanted = NODE_TEXT(expected, member->config.name);
        const char *found = member->source_in_doubt ? "?" : member->config.source;
        if (member->refusal ? !text_contains(member->refusal, wanted) : !text_equal(found, wanted))
            fail_msg("%s: %s has %s", test->name, member->config.name,
                     member->refusal ? member->refusal : found);
    }
    VECTOR_EACH (const FamilyNote, note, &family.notes)
        if (!text_contains(note->text, test->note))
            fail_msg("%s: %s", test->name, note->text);
}

static void test_families([[maybe_unused]] void **state) {
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        check(&cases[i]);
}

static void test_a_child_cannot_shed_its_account([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    const Node *documents = tree_of(&arena, "[" APP("a", "x", "serviceAccountName: ''") "]");
    AppConfig parent = {.name = "site", .service_account = "ci"};
    AppConfig child;
    assert_succeeds(flux_read_kustomization(&arena, &parent, node_at(documents, 0), &child));
    assert_string_equal(child.service_account, "ci");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_families),
        cmocka_unit_test(test_a_child_cannot_shed_its_account),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
