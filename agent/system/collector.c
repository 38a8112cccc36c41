#include "agent/system/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/system/process.h"
#include "agent/system/timer.h"

enum {
    READ_SIZE = 64 * 1024,
    MESSAGE_LIMIT = 64 * 1024,
    DEFAULT_OUTPUT_LIMIT = 64 * 1024 * 1024,
    WATCHED_COUNT = 4,
};

static bool watch(const Collector *collector, int descriptor) {
    struct epoll_event event = {.events = EPOLLIN, .data.fd = descriptor};
    return epoll_ctl(collector->events, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

static void unwatch(const Collector *collector, int *descriptor) {
    epoll_ctl(collector->events, EPOLL_CTL_DEL, *descriptor, nullptr);
    close_descriptor(descriptor);
}

static bool open_pipe(const Collector *collector, int *ours, int *theirs) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    *ours = ends[0];
    *theirs = ends[1];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0 && watch(collector, *ours);
}

static void restart_deadline(const Collector *collector) {
    const struct itimerspec delay = {
        .it_value.tv_sec = (time_t)(collector->timeout / SECONDS),
        .it_value.tv_nsec = (long)(collector->timeout % SECONDS * 1000),
    };
    timerfd_settime(collector->deadline, 0, &delay, nullptr);
}

void collector_set_timeout(Collector *collector, uint64_t timeout) {
    collector->timeout = timeout;
    restart_deadline(collector);
}

Error *collector_start(Collector *collector, const ChildOptions *options) {
    *collector = (Collector){
        .name = must_strdup(options->argv[0]),
        .events = epoll_create1(EPOLL_CLOEXEC),
        .output = -1,
        .messages = -1,
        .exit = -1,
        .deadline = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
        .output_renews_timeout = options->output_renews_timeout,
        .output_limit = options->output_limit ? options->output_limit : DEFAULT_OUTPUT_LIMIT,
    };
    AUTO_CLOSE int input = -1;
    AUTO_CLOSE int output = -1;
    AUTO_CLOSE int messages = -1;
    TRY(memory_file(options->input, options->input_length, &input));
    if (!open_pipe(collector, &collector->output, &output) ||
        !open_pipe(collector, &collector->messages, &messages) ||
        !watch(collector, collector->deadline))
        return error_from_errno("cannot run %s", collector->name);

    TRY(process_spawn(options, (const int[]){input, output, messages}, &collector->pid));
    collector_set_timeout(collector, options->timeout);
    /* Before Linux 5.3 this fails, and the end of both pipes stands for the child's. */
    collector->exit = (int)syscall(SYS_pidfd_open, collector->pid, 0);
    if (collector->exit >= 0 && !watch(collector, collector->exit))
        return error_from_errno("cannot watch %s", collector->name);
    return nullptr;
}

/* Reads once, keeping at most `limit` bytes in all. Returns whether anything came. */
static bool read_pipe(const Collector *collector, int *pipe, Buffer *out, size_t limit) {
    if (*pipe < 0)
        return false;
    char bytes[READ_SIZE];
    ssize_t count = read(*pipe, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        unwatch(collector, pipe);
    if (count <= 0)
        return false;
    size_t room = limit - out->length;
    buffer_append(out, bytes, (size_t)count < room ? (size_t)count : room);
    return true;
}

static Error *read_pipes(Collector *collector, bool to_the_end) {
    ChildResult *result = &collector->result;
    bool more;
    do {
        more =
            read_pipe(collector, &collector->output, &result->output, collector->output_limit + 1);
        if (result->output.length > collector->output_limit)
            return error_new(ERROR_INVALID, "%s printed more than %zu bytes", collector->name,
                             collector->output_limit);
        if (more && collector->output_renews_timeout)
            restart_deadline(collector);
        if (read_pipe(collector, &collector->messages, &result->messages, MESSAGE_LIMIT))
            more = more || result->messages.length < MESSAGE_LIMIT;
    } while (more && to_the_end);
    return nullptr;
}

static Error *finish(Collector *collector) {
    int status = process_wait(collector->pid);
    collector->pid = 0;
    TRY(read_pipes(collector, true));
    if (WIFSIGNALED(status))
        return error_new(ERROR_SYSTEM, "%s died: %s", collector->name, strsignal(WTERMSIG(status)));
    collector->result.status = WEXITSTATUS(status);
    return nullptr;
}

Error *collector_step(Collector *collector, bool block, bool *out_done) {
    struct epoll_event ready[WATCHED_COUNT];
    int count = epoll_wait(collector->events, ready, WATCHED_COUNT, block ? -1 : 0);
    bool exited = false;
    bool late = false;
    for (int i = 0; i < count; i++) {
        exited = exited || ready[i].data.fd == collector->exit;
        late = late || ready[i].data.fd == collector->deadline;
    }
    size_t length_before = collector->result.output.length;
    TRY(read_pipes(collector, false));
    *out_done = exited || (collector->exit < 0 && collector->output < 0 && collector->messages < 0);
    if (*out_done)
        return finish(collector);

    bool renewed =
        collector->output_renews_timeout && collector->result.output.length > length_before;
    if (late && !renewed)
        return error_new(ERROR_TRANSIENT, "%s timed out after %g s", collector->name,
                         (double)collector->timeout / SECONDS);
    return nullptr;
}

void collector_clear(Collector *collector) {
    if (collector->pid > 0)
        process_abandon(collector->pid);
    close_descriptor(&collector->events);
    close_descriptor(&collector->output);
    close_descriptor(&collector->messages);
    close_descriptor(&collector->exit);
    close_descriptor(&collector->deadline);
    child_result_clear(&collector->result);
    free(collector->name);
}
