/* service.h: what surrounds the daemon for its operator: systemd, reloads, the HTTP listener,
 * notifications, Events, the report and the standby. A dry run has none of these. */
#pragma once

#include "agent/daemon/daemon.h"

typedef struct Service Service;

/* Borrows the daemon, which has not been started yet. */
Service *service_new(Daemon *daemon);
/* Before the daemon is freed. nullptr is accepted. */
void service_free(Service *service);

/* Owns `error`. */
typedef void ServiceCallback(void *context, Error *error);
/* After daemon_start(). Unless it fails, `ready` is called, possibly before this returns. */
[[nodiscard]] Error *service_start(Service *service, ServiceCallback *ready, void *context);
/* Takes over the outcome of loading the configuration. After an error the old one stays. */
void service_reload(Service *service, Error *error, Config *config);
/* Hands the Lease on and, after a single run, delivers what is due. Then it calls `done`. */
void service_finish(Service *service, TimerCallback *done, void *context);
