/* standby.h: makes the daemon lead while it holds the Lease, and stand by otherwise.
 * A new leader writes nothing until its sources have caught up with the old leader's. */
#pragma once

#include "agent/daemon/daemon.h"

typedef struct Standby Standby;

/* Borrows the daemon, whose ledger is open, and which began as a standby. */
Standby *standby_new(Daemon *daemon);
/* Leaves the daemon as a standby, and lets the Lease run out. nullptr is accepted. */
void standby_free(Standby *standby);
/* Stops writing, and gives the Lease up so that the next leader need not wait. */
void standby_resign(Standby *standby, TimerCallback *done, void *context);

/* The daemon's news. */
void standby_note_change(Standby *standby);
void standby_note_review(Standby *standby);
/* Call it before daemon_configure(). */
void standby_reconfigure(Standby *standby, const Config *next);

/* Why this agent does not lead, while it is a standby. */
const char *standby_reason(const Standby *standby, Arena *arena);
