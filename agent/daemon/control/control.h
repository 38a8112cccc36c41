/* control.h: carries the lines of protocol.h, over the control socket or one given connection.
 * Root and syncd's own user may ask anything; others who can reach the socket may only ping. */
#pragma once

#include "agent/daemon/daemon.h"

typedef struct Control Control;

/* Borrows the daemon. */
Control *control_new(Daemon *daemon);
/* Hangs up on its clients. nullptr is accepted. */
void control_free(Control *control);

/* Opens the socket in the state folder, now and after each halt. */
void control_listen(Control *control);
/* Takes over a connected socket, and calls `done` when that has been answered or has closed. */
void control_serve(Control *control, int socket, TimerCallback *done, void *context);
/* Fails the requests that hold on to an app or a source, before these are reconfigured. */
void control_interrupt_jobs(Control *control);
