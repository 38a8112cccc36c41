/* supervisor.h: what syncd tells systemd. Without systemd, nothing happens. */
#pragma once

#include "agent/daemon/daemon.h"

/* Also starts the watchdog, which the event loop feeds. */
void supervisor_say_ready(void);
void supervisor_say_reloading(void);
void supervisor_say_stopping(void);
/* Sums the daemon up for `systemctl status`, if that differs from *last_said, which it replaces. */
void supervisor_say_status(const Daemon *daemon, bool reload_failed, char **last_said);
