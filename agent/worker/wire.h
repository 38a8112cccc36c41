/* wire.h: what passes between a worker and its parent.
 * On stdout come any heartbeats, then ANSWER_MARK and the answer, or ERROR_MARK, a digit for the
 * kind, and the message.
 * A spare gets a socket as its descriptor, and on it a name, with the request attached as a file.
 */
#pragma once

#include "agent/system/child.h"
#include "agent/worker/worker.h"

#define SPARE_NAME "spare"

enum {
    ANSWER_MARK = '=',
    ERROR_MARK = '!',
};

/* How to start the worker. The arena holds a copy of everything but the descriptor. */
ChildOptions wire_child_options(Arena *arena, const WorkerRequest *request);
/* Turns a child's outcome, which includes `error`, into the worker's. On success, result->output
 * is left holding just the answer. */
[[nodiscard]] Error *wire_read_answer(const char *name, Error *error, ChildResult *result);
