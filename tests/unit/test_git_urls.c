#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "agent/git/base_spec.h"
#include "agent/git/url.h"
#include "transform/base/text.h"

static const struct {
    const char *text;
    Url parts;
} url_cases[] = {
    {"https://Git.Example.com/a%20b.git",
     {URL_HTTPS, nullptr, nullptr, "git.example.com", 0, "/a%20b.git"}},
    {"http://ci:p%40ss:w@[::1]:8080/r", {URL_HTTP, "ci", "p@ss:w", "::1", 8080, "/r"}},
    {"ssh://git@example.com:2222/~/r", {URL_SSH, "git", nullptr, "example.com", 2222, "~/r"}},
    {"git@example.com:org/r.git", {URL_SSH, "git", nullptr, "example.com", 0, "org/r.git"}},
    {"file:///srv/a%20b", {URL_LOCAL, nullptr, nullptr, "", 0, "/srv/a b"}},
    {"/srv/a:b%20", {URL_LOCAL, nullptr, nullptr, "", 0, "/srv/a:b%20"}},
};

static void test_urls_are_split([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(url_cases); i++) {
        const Url *expected = &url_cases[i].parts;
        Url url;
        assert_null(url_parse(&arena, url_cases[i].text, &url));
        assert_int_equal(url.scheme, expected->scheme);
        assert_true(text_equal(url.user, expected->user));
        assert_true(text_equal(url.password, expected->password));
        assert_string_equal(url.host, expected->host);
        assert_int_equal(url.port, expected->port);
        assert_string_equal(url.path, expected->path);
    }
}

static void test_unsafe_urls_are_refused_without_their_secrets([[maybe_unused]] void **state) {
    static const char *const urls[] = {
        "",
        "ext::sh -c true",
        "git://example.com/r",
        "ssh://-oProxyCommand=true/r",
        "ssh://-l@example.com/r",
        "ssh://a`b`@example.com/r",
        "example.com:--upload-pack=true",
        "ssh://example.com/r%0a",
        "file://example.com/r",
        "https://example.com:99999/r",
        "https://ci:hunter/2@example.com/r",
        "ftp://ci:hunter@example.com/r",
    };
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(urls); i++) {
        Url url;
        AUTO_ERROR Error *error = url_parse(&arena, urls[i], &url);
        if (!error || text_contains(error->message, "hunter"))
            fail_msg("%s", urls[i]);
    }
}

static void test_redaction([[maybe_unused]] void **state) {
    static const char *const cases[][2] = {
        {"https://token@example.com/r?key=1", "https://example.com/r"},
        {"git@example.com:r", "git@example.com:r"},
        {"file:///srv/a@b", "file:///srv/a@b"},
    };
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_string_equal(url_redact(&arena, cases[i][0]), cases[i][1]);
}

static void test_credentials_stay_with_their_server([[maybe_unused]] void **state) {
    static const struct {
        const char *trusted;
        const char *other;
        bool same;
    } cases[] = {
        {"https://a.example/r", "https://A.example:443/s", true},
        {"http://a.example/r", "https://a.example/r", true},
        {"https://a.example/r", "http://a.example/r", false},
        {"https://a.example/r", "https://a.example:8443/r", false},
        {"https://a.example/r", "https://a.example@b.example/r", false},
        {"https://a.example/r", "https://b.example#@a.example/r", false},
        {"/srv/r", "/srv/r", false},
    };
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        Url trusted;
        Url other;
        assert_null(url_parse(&arena, cases[i].trusted, &trusted));
        assert_null(url_parse(&arena, cases[i].other, &other));
        assert_int_equal(url_same_server(&trusted, &other), cases[i].same);
    }
}

static void test_relative_submodule_urls([[maybe_unused]] void **state) {
    static const char *const cases[][3] = {
        {"https://a.example/org/r.git/", "../s.git", "https://a.example/org/s.git"},
        {"https://a.example/org/r", "./s", "https://a.example/org/r/s"},
        {"git@a.example:org/r", "../../other/s", "git@a.example:other/s"},
        {"https://a.example/r", "../../b.example/s", nullptr},
    };
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_true(text_equal(url_resolve(&arena, cases[i][0], cases[i][1]), cases[i][2]));
}

static void test_remote_bases_in_kustomizes_forms([[maybe_unused]] void **state) {
    static const char *const cases[][4] = {
        {"github.com/org/r/a/b?ref=v1", "https://github.com/org/r", "a/b", "v1"},
        {"git::https://a.example/org/r?version=x%2Fy", "https://a.example/org/r", "", "x/y"},
        {"https://a.example/g/sub/r//a?timeout=9&ref=v1", "https://a.example/g/sub/r", "a", "v1"},
        {"ssh://git@a.example:22/g/sub/r.git/a", "ssh://git@a.example:22/g/sub/r.git", "a",
         nullptr},
        {"git@a.example:org/r/a", "git@a.example:org/r", "a", nullptr},
        {"https://a.example/org/p/_git/r/a", "https://a.example/org/p/_git/r", "a", nullptr},
        {"file:///srv/git/r", "file:///srv/git/r", "", nullptr},
    };
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        BaseSpec spec;
        assert_null(base_spec_parse(&arena, cases[i][0], &spec));
        assert_string_equal(spec.repository, cases[i][1]);
        assert_string_equal(spec.path, cases[i][2]);
        assert_true(text_equal(spec.ref, cases[i][3]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_urls_are_split),
        cmocka_unit_test(test_unsafe_urls_are_refused_without_their_secrets),
        cmocka_unit_test(test_redaction),
        cmocka_unit_test(test_credentials_stay_with_their_server),
        cmocka_unit_test(test_relative_submodule_urls),
        cmocka_unit_test(test_remote_bases_in_kustomizes_forms),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
