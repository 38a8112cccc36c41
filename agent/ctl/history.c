#include "agent/ctl/ledger.h"
#include "agent/ctl/output.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"
#include "store/status.h"

Error *verb_history(Command *command) {
    AUTO_STORE Store *store = NULL;
    TRY(ledger_open(command, &store));
    const char *app = NULL;
    TRY(store_resolve_app(store, command->arena, command->arguments[0], &app));
    Node *history = NULL;
    TRY(store_history(store, command->arena, app, &history));
    output_document(command, history, view_history);
    return NULL;
}
