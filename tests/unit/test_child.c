#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "agent/system/child.h"
#include "agent/system/timer.h"

#define SHELL(script) ((const char *const[]){"sh", "-c", script, nullptr})

static void test_input_output_and_status([[maybe_unused]] void **state) {
    AUTO_CLOSE int passed = -1;
    assert_null(memory_file("three", strlen("three"), &passed));
    const ChildOptions options = {
        .argv = SHELL("cat - /dev/fd/3; echo \"$ONLY$HOME\" >&2; exit 7"),
        .environment = (const char *const[]){"ONLY=this", nullptr},
        .input = "zero ",
        .input_length = strlen("zero "),
        .descriptors = &passed,
        .descriptor_count = 1,
    };
    AUTO_CHILD_RESULT ChildResult result = {};
    assert_null(child_run(&options, &result));
    assert_int_equal(result.status, 7);
    assert_string_equal(buffer_text(&result.output), "zero three");
    assert_string_equal(buffer_text(&result.messages), "this\n");
}

static void test_failures_have_their_kinds([[maybe_unused]] void **state) {
    const struct {
        ChildOptions options;
        ErrorKind kind;
    } cases[] = {
        {{.argv = (const char *const[]){"no-such-program", nullptr}}, ERROR_SYSTEM},
        {{.argv = (const char *const[]){"/no/such/program", nullptr}}, ERROR_SYSTEM},
        {{.argv = SHELL("kill -KILL $$")}, ERROR_SYSTEM},
        {{.argv = SHELL("sleep 60"), .timeout = 20 * MILLISECONDS}, ERROR_TRANSIENT},
        {{.argv = SHELL("yes"), .output_limit = 100000}, ERROR_INVALID},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_CHILD_RESULT ChildResult result = {};
        AUTO_ERROR Error *error = child_run(&cases[i].options, &result);
        assert_true(error && error->kind == cases[i].kind);
    }
}

static void test_other_descriptors_are_not_inherited([[maybe_unused]] void **state) {
    AUTO_CLOSE int leaky = fcntl(STDERR_FILENO, F_DUPFD, 50);
    assert_int_equal(leaky, 50);
    AUTO_CHILD_RESULT ChildResult result = {};
    assert_null(child_run(&(ChildOptions){.argv = SHELL("test ! -e /dev/fd/50")}, &result));
    assert_int_equal(result.status, 0);
}

static void count_call(void *context, Error *error, [[maybe_unused]] ChildResult *result) {
    ++*(int *)context;
    error_free(error);
}

/* The pipe ends only when the child and the grandchild have both gone. */
static void test_cancel_kills_the_group_and_never_calls_back([[maybe_unused]] void **state) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    int cancelled_calls = 0;
    const ChildOptions options = {.argv = SHELL("sleep 600 & echo >&3; wait"),
                                  .descriptors = &ends[1],
                                  .descriptor_count = 1};
    Child *child = child_start(&options, count_call, &cancelled_calls);
    close(ends[1]);
    char byte;
    assert_int_equal(read(ends[0], &byte, 1), 1);
    child_cancel(child);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    close(ends[0]);

    int calls = 0;
    child_start(&(ChildOptions){.argv = SHELL("true")}, count_call, &calls);
    child_start(&(ChildOptions){.argv = (const char *const[]){"/none", nullptr}}, count_call,
                &calls);
    assert_int_equal(calls, 0);
    while (calls < 2)
        assert_true(sd_event_run(event_loop(), UINT64_MAX) >= 0);
    assert_int_equal(cancelled_calls, 0);
    event_loop_close();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_input_output_and_status),
        cmocka_unit_test(test_failures_have_their_kinds),
        cmocka_unit_test(test_other_descriptors_are_not_inherited),
        cmocka_unit_test(test_cancel_kills_the_group_and_never_calls_back),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
