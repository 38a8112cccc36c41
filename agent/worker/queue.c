/* The parent's side of worker.h: a queue for each name of worker. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/system/local_socket.h"
#include "agent/system/timer.h"
#include "agent/worker/wire.h"
#include "transform/base/text.h"
#include "transform/base/vector.h"

enum {
    FRESH_LIMIT = 4,    /* Workers of one name that are running and not yet slow. */
    RUNNING_LIMIT = 32, /* The same with the slow ones: this bounds memory. */
};
#define SLOW_AFTER (1 * SECONDS)
#define SPARE_LIFE (1 * SECONDS)

struct Worker {
    Arena arena;
    const char *name;
    ChildOptions options;
    int descriptor; /* Our own copy, since the worker may have to wait. */
    bool suits_spare;
    Child *child;
    Timer fresh; /* Runs until the worker counts as slow. */
    WorkerCallback *callback;
    void *context;
};

static Vector workers; /* In order of arrival. */

static Child *spare;
static int spare_socket = -1;

static void start_next(const char *name);

static void on_slow(void *context) {
    const Worker *worker = context;
    start_next(worker->name);
}

static void on_ended(void *context, Error *error, ChildResult *result) {
    Worker *worker = context;
    WorkerCallback *callback = worker->callback;
    void *callback_context = worker->context;
    error = wire_read_answer(worker->name, error, result);
    worker->child = nullptr;
    worker_cancel(worker);
    callback(callback_context, error, &result->output);
}

void worker_drop_spare(void) {
    child_cancel(TAKE(spare));
    close_descriptor(&spare_socket);
}

static void on_spare_unused([[maybe_unused]] void *context, Error *error,
                            [[maybe_unused]] ChildResult *result) {
    error_free(error);
    spare = nullptr;
    worker_drop_spare();
}

void worker_prepare_spare(void) {
    int ends[2];
    if (spare || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    spare_socket = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    AUTO_ARENA Arena arena = {};
    const WorkerRequest request = {.name = SPARE_NAME,
                                   .body = node_new(&arena, NODE_MAP, nullptr),
                                   .timeout = SPARE_LIFE,
                                   .descriptor = &theirs};
    const ChildOptions options = wire_child_options(&arena, &request);
    spare = child_start(&options, on_spare_unused, nullptr);
}

/* nullptr if there is none for this worker. */
static Child *employ_spare(Worker *worker) {
    if (!spare || !worker->suits_spare)
        return nullptr;
    AUTO_CLOSE int request = -1;
    AUTO_ERROR Error *error =
        memory_file(worker->options.input, worker->options.input_length, &request);
    if (error || local_socket_send(spare_socket, worker->name, strlen(worker->name), request) < 0)
        return nullptr;
    close_descriptor(&spare_socket);
    child_hand_over(spare, worker->options.timeout, on_ended, worker);
    return TAKE(spare);
}

static void start_next(const char *name) {
    size_t running = 0;
    size_t fresh = 0;
    Worker *next = nullptr;
    VECTOR_EACH (Worker, worker, &workers) {
        if (!text_equal(worker->name, name))
            continue;
        running += worker->child != nullptr;
        fresh += timer_is_running(&worker->fresh);
        if (!worker->child && !next)
            next = worker;
    }
    if (!next || fresh >= FRESH_LIMIT || running >= RUNNING_LIMIT)
        return;
    next->child = employ_spare(next);
    if (!next->child)
        next->child = child_start(&next->options, on_ended, next);
    timer_start(&next->fresh, SLOW_AFTER, on_slow, next);
}

Worker *worker_start(const WorkerRequest *request, WorkerCallback *callback, void *context) {
    Worker *worker = NEW(Worker);
    worker->name = arena_strdup(&worker->arena, request->name);
    worker->options = wire_child_options(&worker->arena, request);
    worker->descriptor = request->descriptor ? fcntl(*request->descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    worker->options.descriptors = &worker->descriptor;
    worker->suits_spare = !request->variables && !request->descriptor;
    worker->callback = callback;
    worker->context = context;
    vector_push(nullptr, &workers, worker);
    start_next(worker->name);
    return worker;
}

void worker_cancel(Worker *worker) {
    if (!worker)
        return;
    vector_remove(&workers, worker);
    child_cancel(worker->child);
    timer_stop(&worker->fresh);
    close_descriptor(&worker->descriptor);
    start_next(worker->name);
    arena_free(&worker->arena);
    free(worker);
}
