#include "agent/ctl/request.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/config/config.h"
#include "agent/ctl/ledger.h"
#include "agent/ctl/output.h"
#include "agent/daemon/control/protocol.h"
#include "agent/system/local_socket.h"
#include "agent/system/process.h"
#include "store/lock.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    PING_MICROSECONDS = 500 * 1000,
    RETRY_MICROSECONDS = 20 * 1000,
    RETRIES_BEFORE_NOTICE = 50,
    RETRIES_AT_MOST = 60 * RETRIES_BEFORE_NOTICE,
};

Node *request_new(const Command *command, const char *verb, const char *app) {
    Node *request = node_new(command->arena, NODE_MAP, nullptr);
    node_put_string(command->arena, request, "verb", verb);
    node_put_string(command->arena, request, "app", app);
    return request;
}

Error *request_put_revision(const Command *command, Node *request) {
    const char *revision = command->options[OPTION_REVISION];
    const char *local = command->options[OPTION_LOCAL];
    if (revision && local)
        return error_new(ERROR_USAGE, "give --revision or --local, not both");
    AUTO_FREE char *folder = local ? realpath(local, nullptr) : nullptr;
    if (local && !folder)
        return error_as(error_from_errno("--local %s", local), ERROR_USAGE);
    node_put_string(command->arena, request, "revision", revision);
    node_put_string(command->arena, request, "local", folder);
    return nullptr;
}

static void view_progress(Page *page, const Node *line) {
    const char *app = NODE_TEXT(line, "app");
    page_paragraph(page, 0, STYLE_DIM, "%s%s%s", app, *app ? ": " : "",
                   NODE_TEXT(line, "progress"));
}

/* Sets *out_last to the line that ends the answer. It stays nullptr if syncd hangs up before. */
static Error *read_answer(Arena *arena, FILE *stream, Node **out_last) {
    AUTO_FREE char *text = nullptr;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&text, &capacity, stream)) > 0;) {
        if (text[length - 1] != '\n')
            break;
        Node *line = nullptr;
        TRY(error_wrap(json_parse(arena, text, (size_t)length, &line), "syncd's answer"));
        if (!node_find(line, "progress")) {
            *out_last = line;
            break;
        }
        view_print(view_progress, line, stderr);
    }
    return nullptr;
}

/* Closes the connection. `file` is -1 if there is none to pass. */
static Error *exchange(Arena *arena, int connection, const Node *request, int file,
                       Node **out_last) {
    AUTO_BUFFER Buffer line = {};
    json_write(&line, request, 0);
    buffer_append_char(&line, '\n');
    /* If this fails, syncd has hung up, and what it said first is still there to read. */
    local_socket_send(connection, line.data, line.length, file);
    FILE *stream = fdopen(connection, "r");
    if (!stream)
        out_of_memory();
    Error *error = read_answer(arena, stream, out_last);
    fclose(stream);
    return error;
}

/* Gives -1 if no syncd runs. One that has the lock and no socket is starting, stopping or
 * running with --once, and is waited for. */
static Error *connect_to_daemon(const char *folder, int *out_connection) {
    for (int retry = 0; retry < RETRIES_AT_MOST; retry++) {
        *out_connection = local_socket_connect(folder, CONTROL_SOCKET_NAME);
        if (*out_connection < 0 && errno == EACCES)
            return error_hint(error_from_errno("cannot reach syncd in %s", folder),
                              "This needs root or the user that syncd runs as: try sudo.");
        if (*out_connection >= 0 || !state_lock_is_held(folder))
            return nullptr;
        if (retry == RETRIES_BEFORE_NOTICE)
            output_message("waiting for the syncd that is at work in %s", folder);
        usleep(RETRY_MICROSECONDS);
    }
    return error_new(ERROR_TRANSIENT, "a syncd is at work in %s, and takes no requests", folder);
}

static Error *check_child_can_serve(const Command *command, const char *folder) {
    if (command->options[OPTION_STATE_DIR] && !command->options[OPTION_CONFIG] &&
        text_is_empty(getenv("SYNCD_CONFIG")))
        return error_hint(error_new(ERROR_INVALID, "syncd is not running in %s", folder),
                          "Start it, or name its configuration file with --config.");
    if (access(folder, W_OK) < 0 && errno == EACCES)
        return error_hint(error_from_errno("syncd is not running, and %s is closed to you", folder),
                          "This needs root or the user that syncd runs as: try sudo.");
    return nullptr;
}

static Error *ask_child(const Command *command, const char *folder, const Node *request, int file,
                        Node **out_last) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_from_errno("cannot start syncd");
    const char *const argv[] = {process_find_syncd(command->arena),
                                "--serve-stdio",
                                "--config",
                                config_path(command->options[OPTION_CONFIG]),
                                "--state-dir",
                                folder,
                                nullptr};
    pid_t child = 0;
    Error *error = process_spawn(&(ChildOptions){.argv = argv},
                                 (int[]){ends[1], ends[1], STDERR_FILENO}, &child);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }
    error = exchange(command->arena, ends[0], request, file, out_last);
    int status = process_wait(child);
    if (error || *out_last || !WIFEXITED(status))
        return error;
    /* It has said why, on stderr. */
    return error_new(WEXITSTATUS(status) == EXIT_USAGE ? ERROR_USAGE : ERROR_SYSTEM,
                     "syncd could not start");
}

Error *request_send_file(const Command *command, const Node *request, int file, Node **out_result) {
    const char *folder = nullptr;
    TRY(ledger_folder(command, &folder));
    int connection = -1;
    TRY(connect_to_daemon(folder, &connection));
    Node *last = nullptr;
    if (connection >= 0) {
        TRY(exchange(command->arena, connection, request, file, &last));
    } else {
        TRY(check_child_can_serve(command, folder));
        TRY(ask_child(command, folder, request, file, &last));
    }
    if (!last)
        return error_hint(error_new(ERROR_TRANSIENT, "syncd stopped before it had answered"),
                          "`syncctl status` shows how far it came.");
    if (!node_find(last, "result"))
        return error_new(node_bool(node_find(last, "usage"), false) ? ERROR_USAGE : ERROR_INVALID,
                         "%s", NODE_TEXT(last, "error"));
    *out_result = node_find(last, "result");
    return nullptr;
}

Error *request_send(const Command *command, const Node *request, Node **out_result) {
    return request_send_file(command, request, -1, out_result);
}

Error *request_show(const Command *command, const Node *request, View *view, Node **out_result) {
    TRY(request_send(command, request, out_result));
    output_document(command, *out_result, view);
    return nullptr;
}

Node *request_ping(const Command *command) {
    const char *folder = nullptr;
    AUTO_ERROR Error *error = ledger_folder(command, &folder);
    int connection = error ? -1 : local_socket_connect(folder, CONTROL_SOCKET_NAME);
    if (connection < 0)
        return nullptr;
    const struct timeval patience = {.tv_usec = PING_MICROSECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    Node *last = nullptr;
    error = exchange(command->arena, connection, request_new(command, "ping", nullptr), -1, &last);
    return node_find(last, "result");
}
