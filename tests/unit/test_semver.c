#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "agent/git/semver.h"

static const struct {
    const char *range;
    const char *version;
    bool matches;
} match_cases[] = {
    {"1.2.3", "v1.2.3+build.5", true},
    {"1.x", "1.10.0", true},
    {"1.x", "2.0.0", false},
    {"1.2", "1.2.9", true},
    {"*", "0.0.1", true},
    {"*", "latest", false},
    {"*", "1.x", false},
    {"*", "1.0.0-rc.1", false},
    {">=1.0.0-0", "1.1.0-rc.1", true},
    {">= 1.2, < 2", "1.9.9", true},
    {">=1.2 <2", "2.0.0", false},
    {">1.2", "1.2.9", false},
    {"<=1.2", "1.2.9", true},
    {"~1.2.3", "1.2.9", true},
    {"~1.2.3", "1.3.0", false},
    {"~1", "1.9.0", true},
    {"^1.2.3", "1.9.0", true},
    {"^1.2.3", "1.2.2", false},
    {"^0.2.3", "0.3.0", false},
    {"^0.0.3", "0.0.4", false},
    {"^0.x", "0.9.0", true},
    {"1.x, !=1.4.0", "1.4.0", false},
    {"1.2 - 1.4", "1.4.7", true},
    {"1.2 - 1.4", "1.5.0", false},
    {"1.x || 3.x", "3.1", true},
    {"1.x||3.x", "2.1.0", false},
};

static void test_ranges_match([[maybe_unused]] void **state) {
    for (size_t i = 0; i < ARRAY_LENGTH(match_cases); i++) {
        assert_null(semver_range_check(match_cases[i].range));
        if (semver_matches(match_cases[i].range, match_cases[i].version) != match_cases[i].matches)
            fail_msg("%s against %s", match_cases[i].version, match_cases[i].range);
    }
}

static void test_malformed_ranges_are_refused([[maybe_unused]] void **state) {
    static const char *const ranges[] = {"",     "main",  ">=",   "1.2.3.4",
                                         "1 ||", "1 | 2", "1 - ", "1."};
    for (size_t i = 0; i < ARRAY_LENGTH(ranges); i++) {
        AUTO_ERROR Error *error = semver_range_check(ranges[i]);
        if (!error)
            fail_msg("accepted \"%s\"", ranges[i]);
    }
}

static void test_versions_are_ordered([[maybe_unused]] void **state) {
    static const char *const rising[] = {"1.0.0-1",    "1.0.0-rc", "1.0.0-rc.2", "1.0.0-rc.11",
                                         "1.0.0-rc.a", "v1.0.0",   "1.2",        "1.10.0"};
    for (size_t i = 1; i < ARRAY_LENGTH(rising); i++) {
        assert_true(semver_compare(rising[i - 1], rising[i]) < 0);
        assert_true(semver_compare(rising[i], rising[i - 1]) > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ranges_match),
        cmocka_unit_test(test_malformed_ranges_are_refused),
        cmocka_unit_test(test_versions_are_ordered),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
