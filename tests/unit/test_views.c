#include <string.h>

#include "agent/view/table.h"
#include "agent/view/views.h"
#include "agent/view/words.h"
#include "tests/support/unit.h"
#include "transform/tree/json.h"

enum {
    NOW = 1000000000 /* 2001-09-09T01:46:40Z */
};

static Node *parse(Page *page, const char *text) {
    Node *node = nullptr;
    assert_null(json_parse(&page->arena, text, strlen(text), &node));
    return node;
}

static const struct {
    const char *time;
    const char *expected;
} time_cases[] = {
    {"\"2001-09-09T01:46:40Z\"", "0s ago"},
    {"\"2001-09-09T01:34:40Z\"", "12m ago"},
    {"\"2001-09-08T01:46:40Z\"", "24h ago"},
    {"\"2001-08-20T01:46:40Z\"", "20d ago"},
    {"1000007199", "in 2h"},
    {"\"yesterday\"", ""},
    {"-5", ""},
    {"null", ""},
};

static void test_relative_times([[maybe_unused]] void **state) {
    for (size_t i = 0; i < ARRAY_LENGTH(time_cases); i++) {
        AUTO_PAGE Page page = {.now = NOW};
        assert_string_equal(relative_time(&page, parse(&page, time_cases[i].time)),
                            time_cases[i].expected);
    }
}

static const struct {
    size_t width;
    const char *cell;
    const char *expected;
} table_cases[] = {
    {0, "a-long-name-of-an-app", "NAME                   N\na-long-name-of-an-app  1\n"},
    {15, "a-long-name-of-an-app", "NAME          N\na-long-na...  1\n"},
    {0, "日本語", "NAME    N\n日本語  1\n"},
    {11, "日本語日本語", "NAME      N\n日本...   1\n"},
    {0, "a\nb\033", "NAME       N\na b\\u001b  1\n"},
    {0, "", "NAME  N\n-     1\n"},
};

static void test_tables_align_and_fit([[maybe_unused]] void **state) {
    for (size_t i = 0; i < ARRAY_LENGTH(table_cases); i++) {
        AUTO_PAGE Page page = {.width = table_cases[i].width};
        Table table = TABLE(&page, "NAME", "N");
        table_cell(&table, STYLE_BAD, "%s", table_cases[i].cell);
        table_cell(&table, STYLE_PLAIN, "1");
        table_write(&table);
        assert_string_equal(buffer_text(&page.text), table_cases[i].expected);
    }
}

static void test_paragraphs_wrap_between_words([[maybe_unused]] void **state) {
    AUTO_PAGE Page page = {.width = 24};
    page_paragraph(&page, 2, STYLE_PLAIN,
                   "cannot read the file a/very/long/path/that/stays/whole now\n  A hint.");
    assert_string_equal(buffer_text(&page.text), "  cannot read the file\n"
                                                 "  a/very/long/path/that/stays/whole\n"
                                                 "  now\n"
                                                 "    A hint.\n");
}

static void test_commands_are_not_wrapped([[maybe_unused]] void **state) {
    AUTO_PAGE Page page = {.width = 24};
    page_paragraph(&page, 0, STYLE_PLAIN, "to go on, run `syncctl sync shop`");
    assert_string_equal(buffer_text(&page.text), "to go on, run\n`syncctl sync shop`\n");
}

static const struct {
    View *view;
    const char *document;
    const char *expected;
} view_cases[] = {
    {view_apps,
     "{\"apps\": [{\"name\": \"a\"}, {\"name\": \"a-b\"}, {\"name\": \"a/c\", \"parent\": \"a\"}]}",
     "APP    STATE  REVISION  OBJECTS  HEALTH  LAST SYNC\n"
     "a      -      -         -        -       -\n"
     "  a/c  -      -         -        -       -\n"
     "a-b    -      -         -        -       -\n"},
    {view_diff,
     "{\"apps\": [{\"name\": \"a\", \"objects\": [{\"object\": \"ConfigMap/n/c\","
     "\"action\": \"update\", \"leaves\": [{\"path\": \"data.k\", \"file\": \"c.yaml\", \"line\": "
     "4,"
     "\"live\": \"1\\n2\\n3\\n4\\n\", \"wanted\": \"1\\n2\\nx\\n4\\n\"}]}]}, {\"name\": \"b\"}]}",
     "a:\n"
     "  ~ update ConfigMap/n/c\n"
     "    data.k  c.yaml:4\n"
     "        (2 lines unchanged)\n"
     "      - 3\n"
     "      + x\n"
     "        (1 line unchanged)\n"
     "  1 to update\n"
     "\n"
     "b: no changes\n"},
    {view_held_prunes,
     "{\"app\": \"a\", \"confirmed\": true, \"items\": [{\"object\": \"Namespace/x\"},"
     "{\"object\": \"Namespace/y\"}], \"remaining\": [{\"type\": \"HeldPrune\","
     "\"object\": \"Namespace/y\", \"message\": \"It is protected.\"}]}",
     "- Namespace/x\n"
     "HeldPrune Namespace/y\n"
     "  It is protected.\n"
     "a: 1 held object removed, 1 left.\n"},
};

static void test_views([[maybe_unused]] void **state) {
    for (size_t i = 0; i < ARRAY_LENGTH(view_cases); i++) {
        AUTO_PAGE Page page = {.now = NOW};
        view_cases[i].view(&page, parse(&page, view_cases[i].document));
        assert_string_equal(buffer_text(&page.text), view_cases[i].expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_relative_times),
        cmocka_unit_test(test_tables_align_and_fit),
        cmocka_unit_test(test_paragraphs_wrap_between_words),
        cmocka_unit_test(test_commands_are_not_wrapped),
        cmocka_unit_test(test_views),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
