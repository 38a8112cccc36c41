#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"

static Error *switch_app(Command *command, const char *verb) {
    Node *status = nullptr;
    return request_show(command, request_new(command, verb, command->arguments[0]), view_apps,
                        &status);
}

Error *verb_suspend(Command *command) {
    return switch_app(command, "suspend");
}

Error *verb_resume(Command *command) {
    return switch_app(command, "resume");
}
