#include "agent/worker/wire.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/system/heartbeat.h"
#include "agent/system/process.h"
#include "transform/base/text.h"
#include "transform/base/vector.h"
#include "transform/tree/json.h"

enum {
    ANSWER_LIMIT = 1024 * 1024 * 1024
};

static const char *const common_variables[] = {
    "PATH",         "HOME",          "TMPDIR",       "LD_LIBRARY_PATH",
    "ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS", nullptr,
};

static void pass_variables(Arena *arena, Vector *environment, const char *const *names) {
    for (; names && *names; names++) {
        const char *value = getenv(*names);
        if (value)
            vector_push(arena, environment, arena_format(arena, "%s=%s", *names, value));
    }
}

ChildOptions wire_child_options(Arena *arena, const WorkerRequest *request) {
    const char **argv = ARENA_ARRAY(arena, const char *, 4);
    argv[0] = "syncd";
    argv[1] = "--worker";
    argv[2] = arena_strdup(arena, request->name);

    Vector environment = {};
    pass_variables(arena, &environment, common_variables);
    pass_variables(arena, &environment, request->variables);
    vector_push(arena, &environment, nullptr);

    const char *input = json_text(arena, request->body, 0);
    return (ChildOptions){
        .argv = argv,
        .program = "/proc/self/exe",
        .environment = (const char *const *)environment.items,
        .input = input,
        .input_length = strlen(input),
        .descriptors = request->descriptor,
        .descriptor_count = request->descriptor ? 1 : 0,
        .timeout = request->timeout,
        .output_renews_timeout = true,
        .output_limit = ANSWER_LIMIT,
    };
}

static Error *describe_crash(const char *name, Error *error, const ChildResult *result) {
    if (!error)
        error = error_new(ERROR_TRANSIENT, "exit status %d", result->status);
    error = error_as(error_wrap(error, "the %s worker failed", name), ERROR_TRANSIENT);
    if (result->messages.length == 0)
        return error;
    AUTO_BUFFER Buffer messages = {};
    text_append_printable(&messages, result->messages.data, result->messages.length);
    return error_hint(error, "%s", buffer_text(&messages));
}

Error *wire_read_answer(const char *name, Error *error, ChildResult *result) {
    const char *output = buffer_text(&result->output);
    const char *mark = output;
    while (*mark == HEARTBEAT_BYTE)
        mark++;
    if (error || result->status != 0)
        return describe_crash(name, error, result);
    if (mark[0] == ERROR_MARK && mark[1])
        return error_new((ErrorKind)(mark[1] - '0'), "%s", mark + 2);
    if (mark[0] != ANSWER_MARK)
        return describe_crash(name, nullptr, result);
    buffer_consume(&result->output, (size_t)(mark + 1 - output));
    return nullptr;
}

Error *worker_call(const WorkerRequest *request, Buffer *answer) {
    AUTO_ARENA Arena arena = {};
    ChildOptions options = wire_child_options(&arena, request);
    options.program = process_find_syncd(&arena);
    AUTO_CHILD_RESULT ChildResult result = {};
    TRY(wire_read_answer(request->name, child_run(&options, &result), &result));
    buffer_append(answer, buffer_text(&result.output), result.output.length);
    return nullptr;
}
