/* connection.h through the ssh program, which knows more ciphers and keys than libssh2. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/git/connection.h"
#include "agent/git/lend.h"
#include "agent/system/heartbeat.h"
#include "agent/system/process.h"
#include "agent/system/timer.h"
#include "transform/base/text.h"
#include "transform/base/vector.h"

enum {
    READ_SIZE = 64 * 1024,
    MESSAGE_LIMIT = 2000,
    POLL_MILLISECONDS = 250,
    FAREWELL_MILLISECONDS = 100,
};

typedef struct {
    Connection connection;
    pid_t pid;
    int socket;
    int messages;
    int key;
    int known_hosts;
    uint64_t timeout;
} SshConnection;

static const struct {
    const char *sign;
    ErrorKind kind;
    const char *hint;
} failures[] = {
    {"Host key verification failed", ERROR_DENIED,
     "The server's host key is unknown or has changed. Check it, and put it in knownHostsFile."},
    {"Permission denied", ERROR_DENIED,
     "Authentication failed: the server must know sshKeyFile, a key without a passphrase."},
    {"does not appear to be a git repository", ERROR_NOT_FOUND, nullptr},
    {"not found", ERROR_NOT_FOUND, nullptr},
};

static bool wait_for(const SshConnection *ssh, short events, int milliseconds) {
    return poll(&(struct pollfd){.fd = ssh->socket, .events = events}, 1, milliseconds) > 0;
}

/* The last lines that ssh or the server printed, as one. */
static void read_messages(const SshConnection *ssh, Buffer *out) {
    char text[MESSAGE_LIMIT + 1] = "";
    off_t size = lseek(ssh->messages, 0, SEEK_END);
    if (pread(ssh->messages, text, MESSAGE_LIMIT, size > MESSAGE_LIMIT ? size - MESSAGE_LIMIT : 0) <
        0)
        return;
    char *rest = nullptr;
    for (char *line = strtok_r(text, "\r\n", &rest); line;
         line = strtok_r(nullptr, "\r\n", &rest)) {
        /* Skips its banner, and advice about a file that exists only in our memory. */
        if (line[0] == '@' || text_contains(line, " in /proc/") ||
            text_contains(line, "-f \"/proc/"))
            continue;
        if (out->length > 0)
            buffer_append_char(out, ' ');
        text_append_printable(out, line, strlen(line));
    }
}

static Error *explain_end(const SshConnection *ssh) {
    AUTO_BUFFER Buffer messages = {};
    read_messages(ssh, &messages);
    const char *text = messages.length ? messages.data : "the connection was closed";
    for (size_t i = 0; i < ARRAY_LENGTH(failures); i++) {
        if (!text_contains(text, failures[i].sign))
            continue;
        Error *error = error_new(failures[i].kind, "%s", text);
        return failures[i].hint ? error_hint(error, "%s", failures[i].hint) : error;
    }
    return error_new(ERROR_TRANSIENT, "%s", text);
}

static Error *await(const SshConnection *ssh, short events) {
    uint64_t start = monotonic_now();
    do {
        heartbeat();
        if (monotonic_now() - start > ssh->timeout)
            return error_new(ERROR_TRANSIENT, "timed out: the server sent nothing for %g s",
                             (double)ssh->timeout / SECONDS);
    } while (!wait_for(ssh, events, POLL_MILLISECONDS));
    return nullptr;
}

static Error *exchange(Connection *connection, const Buffer *request, PacketReader *reader) {
    const SshConnection *ssh = (SshConnection *)connection;
    for (size_t sent = 0; request && sent < request->length;) {
        TRY(await(ssh, POLLOUT));
        ssize_t count = send(ssh->socket, request->data + sent, request->length - sent,
                             MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count < 0 && errno != EAGAIN)
            return explain_end(ssh);
        sent += count < 0 ? 0 : (size_t)count;
    }
    while (!reader->done) {
        TRY(await(ssh, POLLIN));
        char bytes[READ_SIZE];
        ssize_t count = read(ssh->socket, bytes, sizeof bytes);
        if (count <= 0)
            return explain_end(ssh);
        connection->bytes_received += (uint64_t)count;
        TRY(packet_reader_feed(reader, bytes, (size_t)count));
    }
    return nullptr;
}

static void close_connection(Connection *connection) {
    SshConnection *ssh = (SshConnection *)connection;
    if (ssh->pid > 0) {
        /* A proper goodbye keeps complaints out of the server's log. */
        send(ssh->socket, PACKET_FLUSH, strlen(PACKET_FLUSH), MSG_NOSIGNAL | MSG_DONTWAIT);
        shutdown(ssh->socket, SHUT_WR);
        wait_for(ssh, 0, FAREWELL_MILLISECONDS);
        process_abandon(ssh->pid);
    }
    close_descriptor(&ssh->socket);
    close_descriptor(&ssh->messages);
    close_descriptor(&ssh->key);
    close_descriptor(&ssh->known_hosts);
}

static void add_arguments(Arena *arena, Vector *argv, const char *const *arguments) {
    for (; *arguments; arguments++)
        vector_push(arena, argv, *arguments);
}
#define ADD(arena, argv, ...)                                                                      \
    add_arguments(arena, argv, (const char *const[]){__VA_ARGS__, nullptr})

/* A source that names no key uses the user's own ssh configuration, unless it comes from git. */
static Error *add_keys(Arena *arena, const SourceConfig *source, SshConnection *ssh, Vector *argv) {
    const char *path = nullptr;
    if (credential_is_set(&source->ssh_key)) {
        TRY(lend_credential(arena, &source->ssh_key, &ssh->key, &path));
        ADD(arena, argv, "-F", "none", "-oIdentitiesOnly=yes", "-oIdentityAgent=none", "-i", path);
    } else if (source->untrusted) {
        return error_hint(error_new(ERROR_DENIED, "there is no SSH key for this server"),
                          "Content from git may not use this host's keys; use an https URL.");
    }
    if (credential_is_set(&source->known_hosts)) {
        TRY(lend_credential(arena, &source->known_hosts, &ssh->known_hosts, &path));
        ADD(arena, argv, "-oGlobalKnownHostsFile=/dev/null",
            arena_format(arena, "-oUserKnownHostsFile=%s", path));
    }
    return nullptr;
}

/* The server gives the command to a shell. */
static const char *remote_command(Arena *arena, const char *service, const char *path) {
    AUTO_BUFFER Buffer quoted = {};
    for (; *path; path++) {
        if (*path == '\'' || *path == '!')
            buffer_format(&quoted, "'\\%c'", *path);
        else
            buffer_append_char(&quoted, *path);
    }
    return arena_format(arena, "%s '%s'", service, buffer_text(&quoted));
}

static Error *start(Arena *arena, const SourceConfig *source, const Url *url, const char *service,
                    SshConnection *ssh) {
    Vector argv = {};
    ADD(arena, &argv, "ssh", "-T", "-a", "-x", "-oBatchMode=yes", "-oStrictHostKeyChecking=yes",
        "-oUpdateHostKeys=no", "-oClearAllForwardings=yes", "-oSetEnv=GIT_PROTOCOL=version=2");
    TRY(add_keys(arena, source, ssh, &argv));
    if (url->port)
        ADD(arena, &argv, "-p", arena_format(arena, "%u", url->port));
    if (url->user || source->username)
        ADD(arena, &argv, "-l", url->user ? url->user : source->username);
    ADD(arena, &argv, "--", url->host, remote_command(arena, service, url->path));
    vector_push(arena, &argv, nullptr);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_from_errno("cannot run ssh");
    ssh->socket = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    TRY(memory_file(nullptr, 0, &ssh->messages));
    const ChildOptions options = {.argv = (const char *const *)argv.items};
    return process_spawn(&options, (const int[]){theirs, theirs, ssh->messages}, &ssh->pid);
}

Error *connection_open_ssh(Arena *arena, const SourceConfig *source, const Url *url,
                           const char *service, Connection **out_connection) {
    SshConnection *ssh = ARENA_NEW(arena, SshConnection);
    *ssh = (SshConnection){
        .connection = {.exchange = exchange, .close = close_connection},
        .socket = -1,
        .messages = -1,
        .key = -1,
        .known_hosts = -1,
        .timeout = source_timeout(source),
    };
    Error *error = start(arena, source, url, service, ssh);
    if (error)
        close_connection(&ssh->connection);
    else
        *out_connection = &ssh->connection;
    return error;
}
