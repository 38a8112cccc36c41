#include <stdlib.h>

#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"
#include "transform/base/text.h"

Error *verb_rollback(Command *command) {
    Node *request = request_new(command, "rollback", command->arguments[0]);
    node_put_string(command->arena, request, "revision", command->arguments[1]);
    Node *status = nullptr;
    TRY(request_show(command, request, view_apps, &status));
    /* Findings such as a held deletion do not undo a rollback. */
    NODE_EACH (app, node_find(status, "apps"))
        if (text_equal(NODE_TEXT(app, "state"), "Failed"))
            command->exit_status = EXIT_FAILURE;
    return nullptr;
}
