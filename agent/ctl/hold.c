#include "agent/config/duration.h"
#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"

enum {
    MICROSECONDS_PER_SECOND = 1000 * 1000
};

static Node *request_for_leaf(const Command *command, const char *verb) {
    Node *request = request_new(command, verb, command->options[OPTION_APP]);
    node_put_string(command->arena, request, "object", command->arguments[0]);
    node_put_string(command->arena, request, "path", command->arguments[1]);
    node_put_string(command->arena, request, "namespace", command->options[OPTION_NAMESPACE]);
    return request;
}

Error *verb_hold(Command *command) {
    const char *span = command->options[OPTION_FOR];
    if (!span)
        return error_new(ERROR_USAGE, "a hold needs an expiry, such as --for 2h");
    uint64_t microseconds = 0;
    if (!duration_parse(span, &microseconds) || microseconds == 0)
        return error_new(ERROR_USAGE, "--for %s is not a span of time such as 30m or 2h", span);
    uint64_t seconds = (microseconds + MICROSECONDS_PER_SECOND - 1) / MICROSECONDS_PER_SECOND;
    Node *request = request_for_leaf(command, "hold");
    node_put_int(command->arena, request, "seconds", (int64_t)seconds);
    Node *holds = nullptr;
    return request_show(command, request, view_holds, &holds);
}

Error *verb_release(Command *command) {
    Node *holds = nullptr;
    return request_show(command, request_for_leaf(command, "release"), view_released_holds, &holds);
}
