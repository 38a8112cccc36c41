#include <stdlib.h>

#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"

Error *verb_diff(Command *command) {
    Node *request = request_new(command, "diff", command->arguments[0]);
    TRY(request_put_revision(command, request));
    Node *diff = nullptr;
    TRY(request_show(command, request, view_diff, &diff));
    command->exit_status = diff_has_differences(diff) ? EXIT_FAILURE : EXIT_SUCCESS;
    return nullptr;
}
