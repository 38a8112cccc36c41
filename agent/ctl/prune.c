#include <stdlib.h>

#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"

static Error *list_or_remove(Command *command, const char *verb, View *view) {
    bool confirm = command->options[OPTION_CONFIRM] != nullptr;
    Node *request = request_new(command, verb, command->arguments[0]);
    node_put_bool(command->arena, request, "confirm", confirm);
    Node *removals = nullptr;
    TRY(request_show(command, request, view, &removals));
    if (confirm && node_count(node_find(removals, "remaining")) > 0)
        command->exit_status = EXIT_FAILURE;
    return nullptr;
}

Error *verb_prune(Command *command) {
    return list_or_remove(command, "prune", view_held_prunes);
}

Error *verb_adopt(Command *command) {
    return list_or_remove(command, "adopt", view_leftovers);
}
