#include "agent/daemon/control/control.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/daemon/control/call.h"
#include "agent/daemon/control/protocol.h"
#include "agent/system/local_socket.h"
#include "agent/system/log.h"
#include "transform/tree/json.h"

enum {
    READ_SIZE = 4096,
    CLIENT_LIMIT = 128,
    READER_LIMIT = 32,            /* Those who may only ping cannot crowd root out. */
    PROGRESS_BACKLOG = 64 * 1024, /* A client that is further behind misses progress lines. */
    SOCKET_MODE = 0660,
};

#define REQUEST_PATIENCE (10 * SECONDS)
#define RETRY_DELAY SECONDS

struct Control {
    Daemon *daemon;
    DaemonObserver observer;
    bool listens;
    sd_event_source *listener; /* Owns its descriptor. */
    Timer listen_timer;
    Vector clients;
    TimerCallback *done;
    void *context;
};

typedef struct {
    Control *control;
    sd_event_source *source; /* Owns its descriptor. */
    bool may_change;
    bool has_asked;
    Buffer input;
    Buffer output;
    size_t sent;
    Timer deadline;
    Call call;
} Client;

static void free_client(Client *client) {
    vector_remove(&client->control->clients, client);
    call_clear(&client->call);
    timer_stop(&client->deadline);
    sd_event_source_disable_unref(client->source);
    buffer_clear(&client->input);
    buffer_clear(&client->output);
    free(client);
}

static void hang_up(void *context) {
    const Control *control = ((Client *)context)->control;
    free_client(context);
    if (control->done)
        control->done(control->context);
}

/* Returns false if the client has gone. */
static bool flush_output(Client *client) {
    ssize_t count =
        send(sd_event_source_get_io_fd(client->source), client->output.data + client->sent,
             client->output.length - client->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0)
        client->sent += (size_t)count;
    return count >= 0 || errno == EAGAIN;
}

static void queue_line(void *context, const Node *line) {
    Client *client = context;
    json_write(&client->output, line, 0);
    buffer_append_char(&client->output, '\n');
    flush_output(client);
    sd_event_source_set_io_events(client->source, EPOLLOUT);
}

static void queue_progress(void *context, const Node *line) {
    const Client *client = context;
    if (client->output.length - client->sent < PROGRESS_BACKLOG)
        queue_line(context, line);
}

/* These two return whether the connection is still needed. */
static bool on_writable(Client *client) {
    if (client->sent < client->output.length)
        return flush_output(client);
    buffer_clear(&client->output);
    client->sent = 0;
    sd_event_source_set_io_events(client->source, 0);
    return !client->call.is_answered;
}

static bool on_readable(Client *client, int socket) {
    Buffer *input = &client->input;
    ssize_t count = local_socket_receive(socket, buffer_reserve(input, READ_SIZE), READ_SIZE,
                                         &client->call.file);
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    buffer_set_length(input, input->length + (size_t)count);
    const char *end = memchr(input->data, '\n', input->length);
    if (!end)
        return input->length < CONTROL_REQUEST_LIMIT;
    client->has_asked = true;
    timer_stop(&client->deadline);
    sd_event_source_set_io_events(client->source, 0);
    call_begin(&client->call, input->data, (size_t)(end - input->data), client->may_change);
    return true;
}

static int on_client_event([[maybe_unused]] sd_event_source *source, int socket, uint32_t events,
                           void *context) {
    Client *client = context;
    bool stays = client->has_asked ? !(events & (EPOLLHUP | EPOLLERR)) && on_writable(client)
                                   : on_readable(client, socket);
    if (!stays)
        hang_up(client);
    return 0;
}

static void add_client(Control *control, int socket, bool may_change) {
    Client *client = NEW(Client);
    *client = (Client){
        .control = control,
        .may_change = may_change,
        .call = {.daemon = control->daemon,
                 .line = {queue_progress, queue_line, client},
                 .file = -1},
    };
    vector_push(nullptr, &control->clients, client);
    if (sd_event_add_io(event_loop(), &client->source, socket, EPOLLIN, on_client_event, client) <
        0) {
        close(socket);
        hang_up(client);
        return;
    }
    sd_event_source_set_io_fd_own(client->source, true);
    timer_start(&client->deadline, REQUEST_PATIENCE, hang_up, client);
}

void control_serve(Control *control, int socket, TimerCallback *done, void *context) {
    control->done = done;
    control->context = context;
    add_client(control, socket, true);
}

static bool peer_may_change(int socket) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

static void resume_accepting(void *context) {
    const Control *control = context;
    sd_event_source_set_enabled(control->listener, SD_EVENT_ON);
}

static int on_connection(sd_event_source *source, int listener, [[maybe_unused]] uint32_t events,
                         void *context) {
    Control *control = context;
    int socket = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0) {
        /* With no descriptor to spare, the listener would stay readable and spin the loop. */
        if (errno == EMFILE || errno == ENFILE) {
            sd_event_source_set_enabled(source, SD_EVENT_OFF);
            timer_start(&control->listen_timer, RETRY_DELAY, resume_accepting, control);
        }
        return 0;
    }
    bool may_change = peer_may_change(socket);
    if (control->clients.count < (may_change ? CLIENT_LIMIT : READER_LIMIT))
        add_client(control, socket, may_change);
    else
        close(socket);
    return 0;
}

static char *socket_path(const Control *control) {
    return must_format("%s/" CONTROL_SOCKET_NAME, control->daemon->config->state_dir);
}

static Error *open_listener(Control *control) {
    AUTO_FREE char *path = socket_path(control);
    AUTO_CLOSE int listener =
        local_socket_listen(control->daemon->config->state_dir, CONTROL_SOCKET_NAME);
    if (listener < 0 || chmod(path, SOCKET_MODE) < 0)
        return error_from_errno("cannot open %s", path);
    if (sd_event_add_io(event_loop(), &control->listener, listener, EPOLLIN, on_connection,
                        control) < 0)
        return error_new(ERROR_SYSTEM, "cannot watch %s", path);
    sd_event_source_set_io_fd_own(control->listener, true);
    listener = -1;
    return nullptr;
}

/* Only the holder of the lock may replace the socket. */
static void try_to_listen(void *context) {
    Control *control = context;
    if (!control->listens || control->listener || control->daemon->lock < 0)
        return;
    AUTO_ERROR Error *error = open_listener(control);
    if (error)
        log_warning(nullptr, "%s; syncctl cannot reach this syncd", error->message);
}

void control_listen(Control *control) {
    control->listens = true;
    try_to_listen(control);
}

static void on_progress(void *context, App *app, const char *text) {
    const Control *control = context;
    VECTOR_EACH (Client, client, &control->clients)
        call_note_progress(&client->call, app, text);
}

static void on_reviewed(void *context) {
    const Control *control = context;
    VECTOR_EACH (Client, client, &control->clients)
        call_note_review(&client->call);
}

static void on_app_removed(void *context, App *app) {
    const Control *control = context;
    VECTOR_EACH (Client, client, &control->clients)
        if (client->call.job && call_concerns(&client->call, app))
            call_answer(
                &client->call,
                error_new(ERROR_TRANSIENT, "the app %s has just been removed", app->record.name),
                nullptr);
}

void control_interrupt_jobs(Control *control) {
    VECTOR_EACH (Client, client, &control->clients)
        if (client->call.job)
            call_answer(
                &client->call,
                error_new(ERROR_TRANSIENT, "syncd is reloading its configuration: try again"),
                nullptr);
}

static void on_stopping(void *context) {
    const Control *control = context;
    const Error *fault = control->daemon->fault;
    VECTOR_EACH (Client, client, &control->clients)
        if (client->has_asked && !client->call.is_answered)
            call_answer(&client->call,
                        fault ? error_copy(fault) : error_new(ERROR_TRANSIENT, "syncd is stopping"),
                        nullptr);
}

static const DaemonHandlers handlers = {
    .progress = on_progress,
    .reviewed = on_reviewed,
    .app_removed = on_app_removed,
    .started = try_to_listen,
    .stopping = on_stopping,
};

Control *control_new(Daemon *daemon) {
    Control *control = NEW(Control);
    *control = (Control){.daemon = daemon, .observer = {&handlers, control}};
    daemon_observe(daemon, &control->observer);
    return control;
}

void control_free(Control *control) {
    if (!control)
        return;
    on_stopping(control);
    while (control->clients.count > 0)
        free_client(control->clients.items[0]);
    vector_clear(&control->clients);
    if (control->listener) {
        AUTO_FREE char *path = socket_path(control);
        unlink(path);
    }
    timer_stop(&control->listen_timer);
    sd_event_source_disable_unref(control->listener);
    daemon_unobserve(control->daemon, &control->observer);
    free(control);
}
