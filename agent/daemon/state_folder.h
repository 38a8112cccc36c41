/* state_folder.h: opens the daemon's state folder, and loads the ledger into memory. */
#pragma once

#include "agent/daemon/daemon.h"

/* Sets the daemon's `lock`, `store` and `key`. A damaged ledger is set aside for a new one. */
[[nodiscard]] Error *state_folder_open(Daemon *daemon);
/* Makes an App, with its claims and holds, of each that the ledger has. */
[[nodiscard]] Error *state_folder_load(Daemon *daemon);
