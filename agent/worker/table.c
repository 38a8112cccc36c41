/* The child's side of worker.h: which workers there are, and what surrounds each. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/system/file.h"
#include "agent/system/heartbeat.h"
#include "agent/system/local_socket.h"
#include "agent/worker/cluster_probe.h"
#include "agent/worker/fetch_wire.h"
#include "agent/worker/render_wire.h"
#include "agent/worker/wire.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    REQUEST_LIMIT = 256 * 1024 * 1024,
    NAME_SIZE = 32,
};
#define MEMORY_LIMIT ((rlim_t)3 << 30)

static const WorkerType *const worker_types[] = {
    &render_worker, &compare_worker,       &chart_worker,       &fetch_worker,        &base_worker,
    &probe_worker,  &cluster_probe_worker, &push_report_worker, &read_reports_worker, nullptr,
};

static void lower_limit(int resource, rlim_t value) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > value)
        setrlimit(resource, &(struct rlimit){value, value});
}

static void confine(const char *name) {
    AUTO_FREE char *title = must_format("syncd-%s", name);
    prctl(PR_SET_NAME, title);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    lower_limit(RLIMIT_CORE, 0); /* A core file would hold secrets. */
#ifndef __SANITIZE_ADDRESS__
    lower_limit(RLIMIT_DATA, MEMORY_LIMIT);
#endif
}

static Error *run(const char *name, Arena *arena, Buffer *answer) {
    const WorkerType *const *type = worker_types;
    while (*type && !text_equal((*type)->name, name))
        type++;
    if (!*type)
        return error_new(ERROR_USAGE, "there is no worker named %s", name);

    AUTO_BUFFER Buffer text = {};
    TRY(descriptor_read(STDIN_FILENO, REQUEST_LIMIT, &text));
    Node *request = nullptr;
    TRY(json_parse(arena, buffer_text(&text), text.length, &request));
    return (*type)->run(arena, request, answer);
}

static Error *send_outcome(const Error *error, const Buffer *answer) {
    if (error) {
        int count = dprintf(STDOUT_FILENO, "%c%d%s", ERROR_MARK, (int)error->kind, error->message);
        return count < 0 ? error_from_errno("cannot write") : nullptr;
    }
    TRY(descriptor_write(STDOUT_FILENO, &(char){ANSWER_MARK}, 1));
    return descriptor_write(STDOUT_FILENO, answer->data, answer->length);
}

/* Sets the name of the work, whose request is then on stdin. */
static bool wait_for_work(char name[static NAME_SIZE]) {
    AUTO_CLOSE int socket = WORKER_DESCRIPTOR;
    AUTO_CLOSE int request = -1;
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, -1) > 0 &&
           local_socket_receive(socket, name, NAME_SIZE - 1, &request) > 0 &&
           dup2(request, STDIN_FILENO) >= 0;
}

int worker_main(const char *name) {
    char given_name[NAME_SIZE] = "";
    if (text_equal(name, SPARE_NAME)) {
        if (!wait_for_work(given_name))
            return EXIT_FAILURE;
        name = given_name;
    }
    confine(name);
    heartbeat_enable(STDOUT_FILENO);
    AUTO_ARENA Arena arena = {};
    AUTO_BUFFER Buffer answer = {};
    AUTO_ERROR Error *error = run(name, &arena, &answer);
    AUTO_ERROR Error *unsent = send_outcome(error, &answer);
    return unsent ? EXIT_FAILURE : EXIT_SUCCESS;
}
