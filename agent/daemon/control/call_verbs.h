/* call_verbs.h: what each verb of protocol.h does. call.c has their table.
 * A verb that returns an Error has done nothing, and the Error is the answer. */
#pragma once

#include "agent/daemon/control/call.h"

typedef Error *CallVerb(Call *call);

CallVerb call_sync, call_rollback, call_suspend, call_resume, call_prune, call_adopt;
CallVerb call_hold, call_release;
CallVerb call_diff, call_import, call_images;
