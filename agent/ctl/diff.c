#include <stdlib.h>

#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"

Error *verb_diff(Command *command) {
    const char *revision = command->options[OPTION_REVISION];
    const char *local = command->options[OPTION_LOCAL];
    if (revision && local)
        return error_new(ERROR_USAGE, "give --revision or --local, not both");
    AUTO_FREE char *folder = local ? realpath(local, NULL) : NULL;
    if (local && !folder)
        return error_as(error_from_errno("--local %s", local), ERROR_USAGE);
    Node *request = request_new(command, "diff", command->arguments[0]);
    node_put_string(command->arena, request, "revision", revision);
    node_put_string(command->arena, request, "local", folder);
    Node *diff = NULL;
    TRY(request_show(command, request, view_diff, &diff));
    command->exit_status = diff_has_differences(diff) ? EXIT_FAILURE : EXIT_SUCCESS;
    return NULL;
}
