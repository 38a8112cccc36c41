/* heartbeat.h: how a worker tells its parent that slow work is still moving. */
#pragma once

#define HEARTBEAT_BYTE '\n'

/* From now on, beats go to this descriptor. */
void heartbeat_enable(int descriptor);
/* Renews the worker's deadline. Cheap enough for inner loops; does nothing outside a worker. */
void heartbeat(void);
