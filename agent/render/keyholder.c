#include "agent/render/keyholder.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/system/child.h"
#include "agent/system/file.h"
#include "agent/system/timer.h"
#include "transform/base/text.h"

#define SOPS_TIMEOUT (30 * SECONDS)

enum {
    SOPS_STATUS_NO_KEY = 128,
    SUCCEEDED = -1, /* In an answer, in place of an ErrorKind. */
};

static const char *const format_names[] = {
    [SOPS_JSON] = "json", [SOPS_YAML] = "yaml",     [SOPS_DOTENV] = "dotenv",
    [SOPS_INI] = "ini",   [SOPS_BINARY] = "binary",
};

/* Before each message: a SopsFormat in a request, an ErrorKind in an answer. */
typedef struct {
    int64_t code;
    uint64_t length;
} Header;

static Error *send_message(int socket, int code, Bytes bytes) {
    Header header = {code, bytes.length};
    TRY(descriptor_write(socket, &header, sizeof header));
    return descriptor_write(socket, bytes.data, bytes.length);
}

static Error *receive_bytes(int socket, void *bytes, size_t length) {
    if (length > 0 && recv(socket, bytes, length, MSG_WAITALL) != (ssize_t)length)
        return error_new(ERROR_TRANSIENT, "the process that runs sops has ended");
    return nullptr;
}

static Error *receive_message(int socket, int *out_code, Buffer *out) {
    Header header = {};
    TRY(receive_bytes(socket, &header, sizeof header));
    TRY(receive_bytes(socket, buffer_reserve(out, header.length), header.length));
    buffer_set_length(out, out->length + header.length);
    *out_code = (int)header.code;
    return nullptr;
}

/* Takes native keys only: an AGE-PLUGIN identity would have sops start a program. */
static Error *collect_keys(const char *key_file, const char *keys, Buffer *out) {
    AUTO_BUFFER Buffer text = {};
    buffer_format(&text, "%s\n", keys ? keys : "");
    TRY(error_wrap(credential_read(&(Credential){.file = key_file}, &text), "the age key"));
    const char *key = text.data;
    while ((key = strstr(key, "AGE-SECRET-KEY-"))) {
        int length = (int)strcspn(key, " \t\r\n");
        if (key == text.data || !strchr("# \t", key[-1]))
            buffer_format(out, "%.*s\n", length, key);
        key += length;
    }
    if (out->length > 0)
        return nullptr;
    return error_hint(error_new(ERROR_DENIED, "the app has no age key"),
                      "Name a file in decryption.keyFile, or in decryption.secretRef a Secret with "
                      "a key that ends in .agekey.");
}

static Error *describe_failure(const ChildResult *result) {
    if (result->status == SOPS_STATUS_NO_KEY)
        return error_new(ERROR_DENIED, "sops: it is not encrypted for any of the app's age keys");
    /* What sops prints can quote a value that it has decrypted. */
    return error_hint(error_new(ERROR_INVALID, "sops failed with status %d", result->status),
                      "Was an encrypted value edited, or moved to another key?");
}

static Error *run_sops(const Buffer *keys, const Buffer *document, int format, Buffer *out) {
    AUTO_CLOSE int key_file = -1;
    TRY(memory_file(keys->data, keys->length, &key_file));
    const char *search_path = getenv("PATH");
    AUTO_FREE char *path = must_format("PATH=%s", search_path ? search_path : "/usr/bin:/bin");
    /* As in Flux, the MAC is not checked: people edit a file's clear parts, and each encrypted
     * value is authenticated, with its place, by itself. */
    ChildOptions options = {
        .argv = (const char *const[]){"sops", "--config", "/dev/null", "--decrypt", "--ignore-mac",
                                      "--input-type", format_names[format], "--output-type",
                                      format_names[format], "/dev/stdin", nullptr},
        .environment = (const char *const[]){path, "HOME=/nonexistent",
                                             "SOPS_AGE_KEY_FILE=/dev/fd/3", nullptr},
        .folder = "/",
        .input = document->data,
        .input_length = document->length,
        .descriptors = &key_file,
        .descriptor_count = 1,
        .timeout = SOPS_TIMEOUT,
    };
    AUTO_CHILD_RESULT ChildResult result = {};
    TRY(child_run(&options, &result));
    if (result.status != 0)
        return describe_failure(&result);
    buffer_append(out, buffer_text(&result.output), result.output.length);
    return nullptr;
}

static Error *serve_one(int socket, const char *key_file, const char *keys) {
    int format = 0;
    AUTO_BUFFER Buffer document = {};
    TRY(receive_message(socket, &format, &document));
    if (format < 0 || format > SOPS_BINARY)
        return error_new(ERROR_INVALID, "the request names no format");
    AUTO_BUFFER Buffer identities = {};
    AUTO_BUFFER Buffer plain = {};
    AUTO_ERROR Error *error = collect_keys(key_file, keys, &identities);
    if (!error)
        error = run_sops(&identities, &document, format, &plain);
    if (error)
        return send_message(socket, (int)error->kind,
                            (Bytes){error->message, strlen(error->message)});
    return send_message(socket, SUCCEEDED, buffer_bytes(&plain));
}

Error *keyholder_start(const char *key_file, const char *keys, Keyholder *out) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno("cannot make a socket for sops");
    pid_t process = fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        Error *ended = nullptr;
        while (!ended)
            ended = serve_one(ends[1], key_file, keys);
        _exit(EXIT_SUCCESS);
    }
    Error *error = process < 0 ? error_from_errno("cannot start a process for sops") : nullptr;
    close(ends[1]);
    if (error)
        close(ends[0]);
    else
        *out = (Keyholder){process, ends[0]};
    return error;
}

Error *keyholder_decrypt(const Keyholder *keyholder, Bytes document, SopsFormat format,
                         Buffer *out) {
    TRY(send_message(keyholder->socket, (int)format, document));
    int code = 0;
    TRY(receive_message(keyholder->socket, &code, out));
    return code == SUCCEEDED ? nullptr : error_new((ErrorKind)code, "%s", buffer_text(out));
}

void keyholder_stop(Keyholder *keyholder) {
    if (keyholder->process == 0)
        return;
    close(keyholder->socket);
    while (waitpid(keyholder->process, nullptr, 0) < 0 && errno == EINTR)
        continue;
    keyholder->process = 0;
}
