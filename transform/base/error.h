/* error.h: failures as values. nullptr means success, and whoever receives an Error owns it. */
#pragma once

#include "transform/base/common.h"

/* The kind decides retries and exit statuses, so wrapping keeps it. */
typedef enum {
    ERROR_INVALID,   /* The input is wrong; trying again changes nothing. */
    ERROR_NOT_FOUND, /* The thing is known not to exist. Never "could not be read". */
    ERROR_TRANSIENT, /* A network, server or deadline fault that may pass. */
    ERROR_DENIED,    /* Credentials or permissions were refused. */
    ERROR_SYSTEM,    /* The host failed: disk, descriptors, a missing program. */
    ERROR_CORRUPT,   /* Our own stored state is damaged. */
    ERROR_USAGE,     /* Bad arguments or configuration: exit status 2. */
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char *message;
} Error;

Error *error_new(ErrorKind kind, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
/* Ends the message with the text of errno, and takes the kind from it. */
Error *error_from_errno(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* These three return their argument, and pass nullptr through. */
/* Puts "context: " before the message. */
Error *error_wrap(Error *error, const char *format, ...) PRINTF_LIKE(2);
/* Adds an indented line: what state things are in, or what to try. */
Error *error_hint(Error *error, const char *format, ...) PRINTF_LIKE(2);
Error *error_as(Error *error, ErrorKind kind);

Error *error_copy(const Error *error);
void error_free(Error *error);
void error_clear(Error **error);
#define AUTO_ERROR CLEANUP(error_clear)

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        Error *failure_ = (call);                                                                  \
        if (failure_)                                                                              \
            return failure_;                                                                       \
    } while (0)
