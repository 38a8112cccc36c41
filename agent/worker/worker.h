/* worker.h: risky work in a short-lived child, `syncd --worker NAME`.
 * A worker reads a JSON request on stdin and answers with bytes or an Error. It has resource
 * limits, a deadline and a nearly empty environment, so a hang or a crash costs one attempt.
 * To add one, define a WorkerType and list it in agent/worker/table.c. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/tree/node.h"

enum {
    WORKER_DESCRIPTOR = 3 /* Where the worker finds WorkerRequest.descriptor. */
};

typedef struct {
    const char *name;
    /* Runs in the child. The arena holds the request, and is freed after the answer is sent. */
    Error *(*run)(Arena *arena, const Node *request, Buffer *answer);
} WorkerType;

/* Nothing here needs to outlive the call that takes it. */
typedef struct {
    const char *name; /* Of the WorkerType. */
    const Node *body;
    /* Microseconds from its start, or from its last heartbeat (agent/system/heartbeat.h). */
    uint64_t timeout;
    /* Names of variables to pass on beside PATH, HOME and TMPDIR; ends with nullptr. May be
     * nullptr. */
    const char *const *variables;
    const int *descriptor; /* May be nullptr. */
} WorkerRequest;

typedef struct Worker Worker;
/* Owns `error`: the worker's own, with its kind, or ERROR_TRANSIENT if it crashed or hung.
 * Borrows `answer`, but may take its bytes. The handle is gone by now. */
typedef void WorkerCallback(void *context, Error *error, Buffer *answer);

/* Queues the work. A few workers of each name run at once; one that is slow stops counting, so
 * that it holds up no other. */
Worker *worker_start(const WorkerRequest *request, WorkerCallback *callback, void *context);
/* The callback is not called. nullptr is accepted. */
void worker_cancel(Worker *worker);

/* Starts a process ahead of need, since loading takes about as long as a small render. The next
 * request that has no variables or descriptor gets it; if none comes soon, it ends. */
void worker_prepare_spare(void);
void worker_drop_spare(void);

/* The blocking form, for syncctl: runs the syncd that lies beside this program or in PATH, and
 * links none of the workers' libraries. The caller clears `answer`. */
[[nodiscard]] Error *worker_call(const WorkerRequest *request, Buffer *answer);

/* The child's main(), for `syncd --worker NAME`. Returns the exit status. */
int worker_main(const char *name);
