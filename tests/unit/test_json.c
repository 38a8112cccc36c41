#include <string.h>

#include "tests/support/unit.h"
#include "transform/tree/json.h"

static const struct {
    const char *read;
    unsigned flags;
    const char *written;
} round_trips[] = {
    {" { \"b\" : [ 1 , true , null ] , \"a\" : { } } ", 0, "{\"b\":[1,true,null],\"a\":{}}"},
    {"{\"b\":1,\"a\":2}", JSON_SORTED, "{\"a\":2,\"b\":1}"},
    {"{\"a\":[1]}", JSON_PRETTY, "{\n  \"a\": [\n    1\n  ]\n}"},
    {"[9223372036854775807,-9007199254740993,0.1]", 0,
     "[9223372036854775807,-9007199254740993,0.1]"},
    {"{\"a \\\"1\\\\\":\"2\",\"n\":3}", 0, "{\"a \\\"1\\\\\":\"2\",\"n\":3}"},
    {"\"<a&b>\"", JSON_ESCAPE_HTML, "\"\\u003ca\\u0026b\\u003e\""},
    /* What the API server's YAML parser refuses or changes. */
    {"\"\\/\\ud83d\\ude00\"", 0, "\"/\xF0\x9F\x98\x80\""},
    {"\"\\u001b\\u007f\\u0085\\u2028\\ufffe\"", 0, "\"\\u001b\\u007f\\u0085\\u2028\\ufffe\""},
    {"\"a\\u0000b\"", 0, "\"a\\u0000b\""},
};

static void test_round_trips(void **) {
    for (size_t i = 0; i < ARRAY_LENGTH(round_trips); i++) {
        AUTO_ARENA Arena arena = {};
        Node *root = nullptr;
        const char *text = round_trips[i].read;
        assert_succeeds(json_parse(&arena, text, strlen(text), &root));
        assert_string_equal(json_text(&arena, root, round_trips[i].flags), round_trips[i].written);
    }
}

static void assert_refused(const char *text, size_t length) {
    AUTO_ARENA Arena arena = {};
    Node *root = nullptr;
    AUTO_ERROR Error *error = json_parse(&arena, text, length, &root);
    if (!error)
        fail_msg("accepted %.*s", (int)length, text);
}

static void test_what_is_not_one_document_is_refused(void **) {
    static const char whole[] = "{\"a\":[1,\"two\",{\"b\":null}]}";
    for (size_t length = 0; length < strlen(whole); length++)
        assert_refused(whole, length);
    static const char *const cases[] = {"<html>", "{a:1}", "[1,]", "{} {}", "404 page not found"};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_refused(cases[i], strlen(cases[i]));
}

static void test_deep_nesting_is_refused(void **) {
    enum {
        DEPTH = 100000
    };
    AUTO_FREE char *text = must_calloc(2, DEPTH);
    memset(text, '[', DEPTH);
    memset(text + DEPTH, ']', DEPTH);
    assert_refused(text, 2 * DEPTH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_round_trips),
        cmocka_unit_test(test_what_is_not_one_document_is_refused),
        cmocka_unit_test(test_deep_nesting_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
