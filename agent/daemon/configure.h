/* configure.h: the two halves of daemon_configure(), between which a start loads the ledger. */
#pragma once

#include "agent/daemon/daemon.h"

void configure_clusters(Daemon *daemon);
/* With their sources. An app that the configuration lacks is retired. */
void configure_apps(Daemon *daemon);
