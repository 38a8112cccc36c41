#include "transform/base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "transform/base/buffer.h"

static Error *error_from_buffer(ErrorKind kind, Buffer *message) {
    Error *error = NEW(Error);
    error->kind = kind;
    error->message = buffer_take(message);
    return error;
}

Error *error_new(ErrorKind kind, const char *format, ...) {
    Buffer message = {};
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    return error_from_buffer(kind, &message);
}

static ErrorKind kind_of_errno(int number) {
    if (number == ENOENT || number == ENOTDIR)
        return ERROR_NOT_FOUND;
    return number == EACCES || number == EPERM ? ERROR_DENIED : ERROR_SYSTEM;
}

Error *error_from_errno(const char *format, ...) {
    int number = errno;
    Buffer message = {};
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    buffer_format(&message, ": %s", strerror(number));
    return error_from_buffer(kind_of_errno(number), &message);
}

static Error *replace_message(Error *error, Buffer *message) {
    free(error->message);
    error->message = buffer_take(message);
    return error;
}

Error *error_wrap(Error *error, const char *format, ...) {
    if (!error)
        return nullptr;
    Buffer message = {};
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    buffer_format(&message, ": %s", error->message);
    return replace_message(error, &message);
}

Error *error_hint(Error *error, const char *format, ...) {
    if (!error)
        return nullptr;
    Buffer message = {};
    buffer_format(&message, "%s\n  ", error->message);
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    return replace_message(error, &message);
}

Error *error_as(Error *error, ErrorKind kind) {
    if (error)
        error->kind = kind;
    return error;
}

Error *error_copy(const Error *error) {
    return error ? error_new(error->kind, "%s", error->message) : nullptr;
}

void error_free(Error *error) {
    if (error)
        free(error->message);
    free(error);
}

void error_clear(Error **error) {
    error_free(*error);
    *error = nullptr;
}
