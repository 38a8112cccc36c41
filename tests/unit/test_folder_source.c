#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/system/file.h"
#include "tests/support/unit.h"
#include "transform/base/source.h"

/* The Source's root is the folder "root", beside a file that it must never reach. */
static int make_folder(void **state) {
    static char folder[] = "/tmp/syncd-source-XXXXXX";
    static const char *const links[][2] = {
        {"sub/file", "root/inside"}, {"sub/deep", "root/folder"}, {"../outside", "root/up"},
        {"/", "root/absolute"},      {"loop", "root/loop"},       {"nothing", "root/dangling"},
    };
    *state = mkdtemp(folder);
    assert_int_equal(chdir(folder), 0);
    assert_succeeds(folder_make("root/sub/deep", 0700));
    assert_succeeds(file_replace("root/sub/file", "text", 4, 0600));
    assert_succeeds(file_replace("outside", "other", 5, 0600));
    for (size_t i = 0; i < ARRAY_LENGTH(links); i++)
        assert_int_equal(symlink(links[i][0], links[i][1]), 0);
    return mkfifo("root/pipe", 0600);
}

static int remove_folder(void **state) {
    assert_succeeds(folder_remove(*state));
    return 0;
}

static const struct {
    const char *path;
    ErrorKind kind;
    const char *message; /* nullptr if the file is read. */
} reads[] = {
    {"sub/file", 0, nullptr},
    {"./sub//deep/../file", 0, nullptr},
    {"inside", 0, nullptr},
    {"folder/../file", 0, nullptr},
    {"../outside", ERROR_INVALID, "leads out"},
    {"up", ERROR_INVALID, "leads out"},
    {"absolute/tmp", ERROR_INVALID, "leads out"},
    {"loop", ERROR_INVALID, "too many levels"},
    {"pipe", ERROR_INVALID, "not a regular file"},
    {"sub", ERROR_INVALID, "not a file"},
    {"dangling", ERROR_NOT_FOUND, "nothing does not exist"},
    {"sub/file/below", ERROR_NOT_FOUND, "does not exist"},
};

static void test_reads_stay_within_the_root([[maybe_unused]] void **state) {
    AUTO_SOURCE Source *source = nullptr;
    assert_succeeds(source_open_folder("root", &source));
    for (size_t i = 0; i < ARRAY_LENGTH(reads); i++) {
        AUTO_BUFFER Buffer text = {};
        Error *error = source_read(source, reads[i].path, &text);
        if (reads[i].message)
            assert_fails(error, reads[i].kind, reads[i].message);
        else
            assert_succeeds(error);
        assert_string_equal(buffer_text(&text), reads[i].message ? "" : "text");
    }
}

static void test_relative_paths([[maybe_unused]] void **state) {
    static const char *const ways[][3] = {
        {"a/b", "a/b/c", "c"}, {"a/b", "a/bc", "../bc"}, {"a/b", "", "../.."},
        {"", "a", "a"},        {"a", "a", "."},
    };
    AUTO_ARENA Arena arena = {};
    for (size_t i = 0; i < ARRAY_LENGTH(ways); i++)
        assert_string_equal(source_relative_path(&arena, ways[i][0], ways[i][1]), ways[i][2]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reads_stay_within_the_root),
        cmocka_unit_test(test_relative_paths),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
