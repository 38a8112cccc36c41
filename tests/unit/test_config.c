#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/config/app_fields.h"
#include "agent/config/config_fields.h"
#include "agent/config/duration.h"
#include "agent/config/flux.h"
#include "agent/system/file.h"
#include "agent/system/timer.h"
#include "tests/support/unit.h"
#include "transform/base/text.h"

#define BASICS "clusters: {local: {kubeconfig: kube}}\nsources: {git: {url: repo}}\n"

static char folder[] = "/tmp/syncd-config-XXXXXX";

static int make_folder([[maybe_unused]] void **state) {
    return mkdtemp(folder) ? 0 : -1;
}

static int remove_folder([[maybe_unused]] void **state) {
    AUTO_ERROR Error *error = folder_remove(folder);
    return error ? -1 : 0;
}

static const char *in_folder(Arena *arena, const char *name) {
    return arena_format(arena, "%s/%s", folder, name);
}

static Error *load(const char *text, Config **out_config) {
    AUTO_ARENA Arena arena = {};
    const char *path = in_folder(&arena, "config.yaml");
    TRY(file_replace(path, text, strlen(text), S_IRWXU));
    return config_load(path, out_config);
}

static void test_defaults_and_paths([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    AUTO_CONFIG Config *config = nullptr;
    assert_succeeds(load("\xEF\xBB\xBF" BASICS "stateDir: ./state\r\nvariables: {VERSION: 1.10}\r\n"
                         "apps: {shop: {path: ./a//b/, timeout: 1m30s}, all: }",
                         &config));
    const AppConfig *shop = config_app(config, "shop");
    const char *state_dir = nullptr;
    assert_succeeds(config_find_state_dir(&arena, in_folder(&arena, "config.yaml"), &state_dir));
    assert_string_equal(state_dir, in_folder(&arena, "state"));
    assert_string_equal(config_source(config, shop->source)->url, in_folder(&arena, "repo"));
    assert_string_equal(config_cluster(config, shop->cluster)->kubeconfig,
                        in_folder(&arena, "kube"));
    assert_string_equal(shop->path, "a/b");
    assert_int_equal(shop->timeout, 90 * SECONDS);
    assert_true(shop->prune && !shop->wait);
    assert_string_equal(config_app(config, "all")->path, ".");
    assert_string_equal(NODE_TEXT(config ? config->variables : nullptr, "VERSION"), "1.10");
}

static void test_credentials_folder([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    const char *credential = in_folder(&arena, "credentials/k3s.yaml");
    assert_succeeds(folder_make(in_folder(&arena, "credentials"), S_IRWXU));
    assert_succeeds(file_replace(credential, "", 0, S_IRWXU));
    setenv("CREDENTIALS_DIRECTORY", in_folder(&arena, "credentials"), 1);
    AUTO_CONFIG Config *config = nullptr;
    assert_succeeds(
        load("clusters: {a: {kubeconfig: k3s.yaml}, b: {kubeconfig: /absent/k3s.yaml}}", &config));
    unsetenv("CREDENTIALS_DIRECTORY");
    assert_string_equal(config_cluster(config, "a")->kubeconfig, credential);
    assert_string_equal(config_cluster(config, "b")->kubeconfig, credential);
}

static void test_mistakes([[maybe_unused]] void **state) {
    static const char *const cases[][2] = {
        {BASICS "apps:\n  shop:\n    prun: false", "config.yaml:5:5: unknown key \"prun\" in shop"},
        {BASICS "apps:\n  shop:\n    prun: false", "Did you mean \"prune\"?"},
        {BASICS "apps: {a: {patches: [{patch: x, target: {knid: y}}]}}", "\"knid\" in target"},
        {BASICS "apps: {a: {wait: soon}}", "wait must be true or false"},
        {BASICS "apps: {a: {timeout: 30}}", "timeout must be a duration"},
        {BASICS "apps: {a: {mode: watch}}", "mode must be apply or observe, not \"watch\""},
        {BASICS "apps: {a: {path: a/../..}}", "leads out of the source"},
        {BASICS "apps: {a: {source: gti}}", "there is no source named \"gti\""},
        {BASICS "apps: {a: {dependsOn: [{name: b}]}}", "there is no app named \"b\""},
        {BASICS "apps: {a: {dependsOn: [b]}, b: {dependsOn: [c]}, c: {dependsOn: [b]}}",
         "dependsOn forms a cycle: b -> c -> b"},
        {BASICS "apps: {a: {healthChecks: [{name: web}]}}", "needs the key \"kind\""},
        {BASICS "apps: {a: {healthCheckExprs: [{kind: A}]}}", "not implement healthCheckExprs"},
        {BASICS "apps: {../a: {}}", "cannot be a name"},
        {BASICS "apps: [a]", "apps must be a map"},
        {BASICS "variables: {a-b: c}", "cannot be the name of a variable"},
        {BASICS "sources: {}", "config.yaml:3:"},
        {"sources: {a: {url: a}, b: {url: b}}\napps: {shop: {}}", "needs the key \"source\""},
        {"sources: {a: {url: a}}\napps: {shop: {}}", "shop needs a cluster"},
        {"sources:\n  a: {}", "config.yaml:2:3: a: "},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_CONFIG Config *config = nullptr;
        assert_fails(load(cases[i][0], &config), ERROR_USAGE, cases[i][1]);
    }
}

static void test_a_moved_app_is_equal([[maybe_unused]] void **state) {
    AUTO_CONFIG Config *before = nullptr;
    AUTO_CONFIG Config *after = nullptr;
    assert_succeeds(load(BASICS "apps: {a: {wait: true, path: a}, b: {}}", &before));
    assert_succeeds(
        load("\n" BASICS "apps: {b: {namePrefix: x}, a: {path: a, wait: true}}", &after));
    assert_true(app_config_equal(config_app(before, "a"), config_app(after, "a")));
    assert_false(app_config_equal(config_app(before, "b"), config_app(after, "b")));
    assert_true(source_config_equal(config_source(before, "git"), config_source(after, "git")));
}

static void test_name_without_a_file([[maybe_unused]] void **state) {
    static const char *const cases[][3] = {
        {"https://ci:password@git.example/team/Fleet.git/", "./overlays/edge",
         "fleet-overlays-edge"},
        {"git@git.example:fleet.git", nullptr, "fleet"},
        {"/srv/fleet/.git", ".", "fleet"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_CONFIG Config *config = nullptr;
        ConfigOptions options = {.repository = cases[i][0], .path = cases[i][1]};
        assert_succeeds(config_from_options(&options, &config));
        assert_non_null(config_app(config, cases[i][2]));
    }
}

static void test_durations([[maybe_unused]] void **state) {
    uint64_t duration = 0;
    assert_true(duration_parse("1h0.5m20ms", &duration));
    assert_int_equal(duration, 1 * HOURS + 30 * SECONDS + 20 * MILLISECONDS);
    static const char *const refused[] = {"",     "5",   "s",     "-1s",
                                          "1e3s", "1s ", "1..2s", "999999999h"};
    for (size_t i = 0; i < ARRAY_LENGTH(refused); i++)
        assert_false(duration_parse(refused[i], &duration));
}

static void assert_documented(const char *page, const Field *table) {
    AUTO_BUFFER Buffer text = {};
    assert_succeeds(file_read(page, SIZE_MAX, &text));
    FIELD_EACH(row, table) {
        AUTO_FREE char *quoted = must_format("`%s`", row->key);
        if (!text_contains(text.data, quoted))
            fail_msg("%s does not mention %s", page, quoted);
        if (row->fields)
            assert_documented(page, row->fields);
    }
}

static void test_the_manual_has_every_key([[maybe_unused]] void **state) {
    assert_documented("docs/configuration.md", config_fields);
    assert_documented("docs/flux.md", flux_source_fields);
    FIELD_EACH(row, flux_app_fields)
    assert_documented("docs/flux.md", (const Field[]){{.key = row->key}, {}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults_and_paths),
        cmocka_unit_test(test_credentials_folder),
        cmocka_unit_test(test_mistakes),
        cmocka_unit_test(test_a_moved_app_is_equal),
        cmocka_unit_test(test_name_without_a_file),
        cmocka_unit_test(test_durations),
        cmocka_unit_test(test_the_manual_has_every_key),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
