#include "agent/ctl/ledger.h"

#include "agent/config/config.h"
#include "store/lock.h"
#include "store/status.h"

Error *ledger_folder(const Command *command, const char **out_folder) {
    *out_folder = command->options[OPTION_STATE_DIR];
    if (*out_folder)
        return nullptr;
    return config_find_state_dir(command->arena, command->options[OPTION_CONFIG], out_folder);
}

static Error *open_in(const char *folder, Store **out_store) {
    Error *error = store_open(folder, STORE_READ, out_store);
    if (error && error->kind == ERROR_DENIED)
        return error_hint(error, "Reading needs root, or membership of the group syncd:\n"
                                 "  sudo adduser \"$USER\" syncd, then log in again.");
    if (error && error->kind == ERROR_NOT_FOUND)
        return error_hint(error, "syncd has not run with this state folder; see --config.");
    return error;
}

Error *ledger_open(const Command *command, Store **out_store) {
    const char *folder = nullptr;
    TRY(ledger_folder(command, &folder));
    return open_in(folder, out_store);
}

static Node *empty_status(Arena *arena, bool running) {
    Node *status = node_new(arena, NODE_MAP, nullptr);
    node_put_bool(arena, status, "running", running);
    node_put_string(arena, status, "lastRun", "");
    node_put_list(arena, status, "apps");
    return status;
}

Error *ledger_status(const Command *command, const char *app, Node **out_status) {
    const char *folder = nullptr;
    TRY(ledger_folder(command, &folder));
    bool running = state_lock_is_held(folder);
    AUTO_STORE Store *store = nullptr;
    AUTO_ERROR Error *error = open_in(folder, &store);
    if (error && error->kind == ERROR_NOT_FOUND) {
        *out_status = empty_status(command->arena, running);
        return nullptr;
    }
    TRY(TAKE(error));
    if (app)
        TRY(store_resolve_app(store, command->arena, app, &app));
    return store_status(store, command->arena, app, running, out_status);
}
