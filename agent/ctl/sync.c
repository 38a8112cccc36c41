#include <stdlib.h>

#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"

Error *verb_sync(Command *command) {
    Node *status = nullptr;
    TRY(request_show(command, request_new(command, "sync", command->arguments[0]), view_apps,
                     &status));
    command->exit_status = status_is_synced(status) ? EXIT_SUCCESS : EXIT_FAILURE;
    return nullptr;
}
