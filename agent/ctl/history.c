#include "agent/ctl/ledger.h"
#include "agent/ctl/output.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"
#include "store/status.h"

Error *verb_history(Command *command) {
    AUTO_STORE Store *store = nullptr;
    TRY(ledger_open(command, &store));
    const char *app = nullptr;
    TRY(store_resolve_app(store, command->arena, command->arguments[0], &app));
    Node *history = nullptr;
    TRY(store_history(store, command->arena, app, &history));
    output_document(command, history, view_history);
    return nullptr;
}
