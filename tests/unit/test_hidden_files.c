#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/system/file.h"
#include "agent/system/landlock.h"
#include "tests/support/unit.h"
#include "transform/flux/source_ignore.h"

static char folder[] = "/tmp/syncd-ignore-XXXXXX";

static const char *const files[] = {
    "top.yaml", "logo.png", ".sops.yaml", "a/top.yaml", "a/b/c.md", "a/b/d.yaml", "docs/e.yaml",
};

static void write_file(const char *name, const char *text) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    AUTO_FREE char *parent = must_format("%.*s", (int)(strrchr(path, '/') - path), path);
    assert_succeeds(folder_make(parent, S_IRWXU));
    assert_succeeds(file_replace(path, text, strlen(text), S_IRWXU));
}

static int make_files([[maybe_unused]] void **state) {
    assert_non_null(mkdtemp(folder));
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        write_file(files[i], "");
    return 0;
}

static int remove_files([[maybe_unused]] void **state) {
    assert_succeeds(folder_remove(folder));
    return 0;
}

static bool is_visible(Source *source, const char *path) {
    const SourceEntry *entry = nullptr;
    assert_succeeds(source_resolve(source, nullptr, path, &entry));
    return entry->kind != SOURCE_ABSENT;
}

static void test_patterns([[maybe_unused]] void **state) {
    static const struct {
        const char *at_root;
        const char *in_a;
        const char *overruling;
        const char *visible; /* One mark for each of the files, and last for the folder docs. */
    } cases[] = {
        {"", "", nullptr, "x--xxxxx"},
        {"\xEF\xBB\xBFtop.yaml\r\n# *\r\n", "", nullptr, "-x--xxxx"},
        {"/top.yaml\ndocs/", "", nullptr, "-x-xxx--"},
        {"top.yaml/\n**/b/*.md", "", nullptr, "xx-x-xxx"},
        {"/*\n!/a/b/\n*.md", "", nullptr, "-----x--"},
        {"a/**", "!/top.yaml", nullptr, "xx-x--xx"},
        {"", "/b", "!d.yaml\n!.sops.yaml", "xxxx-xxx"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        write_file(".sourceignore", cases[i].at_root);
        write_file("a/.sourceignore", cases[i].in_a);
        AUTO_SOURCE Source *all = nullptr;
        assert_succeeds(source_open_folder(folder, &all));
        AUTO_SOURCE Source *source =
            source_ignore_open(all, &(SourceIgnoreOptions){true, cases[i].overruling});
        AUTO_BUFFER Buffer marks = {};
        for (size_t j = 0; j <= ARRAY_LENGTH(files); j++)
            buffer_append_char(
                &marks,
                is_visible(source, j < ARRAY_LENGTH(files) ? files[j] : "docs") ? 'x' : '-');
        assert_string_equal(marks.data, cases[i].visible);
    }
}

static bool can_open(const char *name, int flags) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    AUTO_CLOSE int descriptor = open(path, flags | O_CLOEXEC);
    return descriptor >= 0;
}

static void test_the_sandbox_hides_the_rest([[maybe_unused]] void **state) {
    if (!landlock_is_available())
        skip();
    pid_t child = fork();
    if (child == 0) {
        Confinement confinement = {};
        vector_push(nullptr, &confinement.readable, must_format("%s/a", folder));
        bool confined = !landlock_confine(&confinement) && can_open("a/top.yaml", O_RDONLY) &&
                        !can_open("a/top.yaml", O_WRONLY) && !can_open("top.yaml", O_RDONLY);
        _exit(confined ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_patterns),
        cmocka_unit_test(test_the_sandbox_hides_the_rest),
    };
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
