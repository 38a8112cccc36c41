#include <stdlib.h>
#include <string.h>

#include "tests/support/unit.h"
#include "transform/base/digest.h"
#include "transform/base/pack.h"
#include "transform/base/text.h"
#include "transform/base/vector.h"

static void test_a_map_agrees_with_an_array(void **) {
    enum {
        KEYS = 300,
        STEPS = 50000
    };
    AUTO_ARENA Arena arena = {};
    AUTO_MAP Map map = {};
    const char *keys[KEYS];
    const char *values[KEYS] = {};
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = arena_format(&arena, "key%zu", i);

    unsigned seed = 1;
    for (size_t step = 0; step < STEPS; step++) {
        size_t key = (size_t)rand_r(&seed) % KEYS;
        assert_ptr_equal(map_get(&map, keys[key]), values[key]);
        if (rand_r(&seed) % 2) {
            values[key] = keys[step % KEYS];
            map_put(nullptr, &map, keys[key], values[key]);
        } else {
            assert_ptr_equal(map_remove(&map, keys[key]), TAKE(values[key]));
        }
    }
    size_t expected = 0;
    size_t visited = 0;
    for (size_t i = 0; i < KEYS; i++)
        expected += values[i] != nullptr;
    MAP_EACH (slot, &map)
        visited++;
    assert_int_equal(visited, expected);
    assert_int_equal(map.count, expected);
}

static int by_first_letter(const void *left, const void *right) {
    return *(const char *)left - *(const char *)right;
}

static void test_a_sort_is_stable(void **) {
    static const char *const given[] = {"b2", "a9", "c1", "b1", "a1", "b3", "a5"};
    static const char *const sorted[] = {"a9", "a1", "a5", "b2", "b1", "b3", "c1"};
    AUTO_VECTOR Vector vector = {};
    for (size_t i = 0; i < ARRAY_LENGTH(given); i++)
        vector_push(nullptr, &vector, given[i]);
    vector_sort(&vector, by_first_letter);
    for (size_t i = 0; i < ARRAY_LENGTH(sorted); i++)
        assert_string_equal(vector.items[i], sorted[i]);
}

static void test_utf8_validity(void **) {
    static const struct {
        const char *text;
        bool valid;
    } cases[] = {
        {"", true},
        {"\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80", true},
        {"\xC3", false},
        {"\x80", false},
        {"\xC0\xAF", false},         /* An overlong slash. */
        {"\xED\xA0\x80", false},     /* A surrogate. */
        {"\xF4\x90\x80\x80", false}, /* Beyond U+10FFFF. */
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_int_equal(utf8_is_valid(cases[i].text, strlen(cases[i].text)), cases[i].valid);
    assert_int_equal(utf8_prefix("a\xE2\x82\xAC", 3), 1);
    assert_int_equal(utf8_prefix("a\xE2\x82\xAC", 9), 4);
}

static void test_printable_text_has_no_control_character(void **) {
    static const char kept[] = "a\t\xC3\xA9\n";
    static const char *const unsafe[] = {"\x1B", "\r", "\x7F", "\xC2\x9B", "\x9B", "\xFF"};
    AUTO_BUFFER Buffer out = {};
    text_append_printable(&out, kept, strlen(kept));
    assert_string_equal(buffer_text(&out), kept);
    for (size_t i = 0; i < ARRAY_LENGTH(unsafe); i++) {
        buffer_set_length(&out, 0);
        text_append_printable(&out, unsafe[i], strlen(unsafe[i]));
        assert_int_equal(buffer_text(&out)[0], '\\');
        for (size_t at = 0; at < out.length; at++)
            assert_in_range(out.data[at], '!', '~');
    }
}

static void test_a_near_miss_is_near(void **) {
    static const char *const candidates[] = {"timeout", "interval", "inbox"};
    NearMiss typo = {.wanted = "intreval"};
    NearMiss stranger = {.wanted = "kubeconfig"};
    for (size_t i = 0; i < ARRAY_LENGTH(candidates); i++) {
        near_miss_offer(&typo, candidates[i]);
        near_miss_offer(&stranger, candidates[i]);
    }
    assert_string_equal(typo.best, "interval");
    assert_null(stranger.best);
}

static void test_base64_both_ways(void **) {
    static const char *const pairs[][2] = {
        {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"\xFB\xFF", "+/8="}};
    for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++) {
        AUTO_BUFFER Buffer encoded = {};
        AUTO_BUFFER Buffer decoded = {};
        base64_encode(&encoded, pairs[i][0], strlen(pairs[i][0]));
        assert_string_equal(buffer_text(&encoded), pairs[i][1]);
        assert_true(base64_decode(&decoded, pairs[i][1], strlen(pairs[i][1])));
        assert_int_equal(decoded.length, strlen(pairs[i][0]));
        assert_string_equal(buffer_text(&decoded), pairs[i][0]);
    }
    static const char *const invalid[] = {"Z", "Zm9!", "Zg=a", "===="};
    for (size_t i = 0; i < ARRAY_LENGTH(invalid); i++) {
        AUTO_BUFFER Buffer decoded = {};
        assert_false(base64_decode(&decoded, invalid[i], strlen(invalid[i])));
    }
}

/* Stored ledgers hold these bytes. */
static void test_the_packed_format_and_every_cut_of_it(void **) {
    static const char expected[] = "\xAC\x02"
                                   "\x08\x07\x06\x05\x04\x03\x02\x01"
                                   "\x02hi";
    AUTO_BUFFER Buffer packed = {};
    pack_number(&packed, 300);
    pack_hash(&packed, 0x0102030405060708);
    pack_text(&packed, "hi");
    assert_int_equal(packed.length, sizeof expected);
    assert_memory_equal(packed.data, expected, sizeof expected);

    pack_number(&packed, UINT64_MAX);
    for (size_t length = 0; length <= packed.length; length++) {
        Unpacker in = {.rest = {packed.data, length}};
        bool whole = unpack_number(&in) == 300 && unpack_hash(&in) == 0x0102030405060708 &&
                     text_equal(unpack_text(&in), "hi") && unpack_number(&in) == UINT64_MAX;
        assert_int_equal(whole, length == packed.length);
        assert_int_equal(in.failed, !whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_map_agrees_with_an_array),
        cmocka_unit_test(test_a_sort_is_stable),
        cmocka_unit_test(test_utf8_validity),
        cmocka_unit_test(test_printable_text_has_no_control_character),
        cmocka_unit_test(test_a_near_miss_is_near),
        cmocka_unit_test(test_base64_both_ways),
        cmocka_unit_test(test_the_packed_format_and_every_cut_of_it),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
