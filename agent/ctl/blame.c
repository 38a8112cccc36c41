#include "store/blame.h"

#include "agent/ctl/ledger.h"
#include "agent/ctl/output.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"
#include "store/status.h"

Error *verb_blame(Command *command) {
    AUTO_STORE Store *store = nullptr;
    TRY(ledger_open(command, &store));
    BlameQuery query = {
        .object = command->arguments[0],
        .path = command->arguments[1],
        .namespace = command->options[OPTION_NAMESPACE],
    };
    if (command->options[OPTION_APP])
        TRY(store_resolve_app(store, command->arena, command->options[OPTION_APP], &query.app));
    Node *blame = nullptr;
    TRY(store_blame(store, command->arena, &query, &blame));
    output_document(command, blame, view_blame);
    return nullptr;
}
