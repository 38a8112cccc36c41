/* ledger.h: reading syncd's state directly, so that it works while syncd is down. */
#pragma once

#include "agent/ctl/command.h"
#include "store/store.h"
#include "transform/tree/node.h"

/* From --state-dir, else from the configuration. */
[[nodiscard]] Error *ledger_folder(const Command *command, const char **out_folder);
/* ERROR_NOT_FOUND if syncd has never run there. A refusal says what access is needed. */
[[nodiscard]] Error *ledger_open(const Command *command, Store **out_store);
/* The status document, of one app as the user typed it or of all for nullptr. Where syncd has never
 * run, it has no apps. */
[[nodiscard]] Error *ledger_status(const Command *command, const char *app, Node **out_status);
