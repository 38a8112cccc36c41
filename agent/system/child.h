/* child.h: running another program to its end, and collecting what it prints.
 * A child leads its own process group, which is killed when the child ends or is cancelled.
 * It inherits no descriptor but those named here, and dies with its parent. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/base/error.h"

enum {
    CHILD_MAX_DESCRIPTORS = 4
};

/* Nothing here needs to outlive the call that takes it. */
typedef struct {
    const char *const *argv;        /* Ends with nullptr. */
    const char *program;            /* Default: argv[0], looked up in our PATH if it has no "/". */
    const char *const *environment; /* "NAME=value", ending with nullptr; nullptr: our own. */
    const char *folder;             /* Default: our own. */
    const void *input;              /* For stdin, which is a file in memory. */
    size_t input_length;
    const int *descriptors; /* These become 3, 4 and so on in the child. */
    size_t descriptor_count;
    uint64_t timeout;           /* Microseconds; 0: none. */
    bool output_renews_timeout; /* The timeout counts from the last byte on stdout. */
    size_t output_limit;        /* More on stdout is an error. Default: 64 MiB. */
} ChildOptions;

typedef struct {
    int status;      /* The exit status. One other than 0 is no Error: the caller judges it. */
    Buffer output;   /* stdout */
    Buffer messages; /* The first 64 KiB of stderr. */
} ChildResult;

void child_result_clear(ChildResult *result);
#define AUTO_CHILD_RESULT CLEANUP(child_result_clear)

/* Blocks, so it is for workers and syncctl. The caller clears `out`, after an Error too.
 * Errors: the program is missing or died of a signal (ERROR_SYSTEM), ran out of time
 * (ERROR_TRANSIENT) or printed too much (ERROR_INVALID). */
[[nodiscard]] Error *child_run(const ChildOptions *options, ChildResult *out);

typedef struct Child Child;
/* Owns `error`, which is as for child_run(). It borrows `result`, but may take its buffers.
 * The handle is gone by now. */
typedef void ChildCallback(void *context, Error *error, ChildResult *result);

/* Runs it on the event loop. Every outcome, a failure to start too, comes through the callback. */
Child *child_start(const ChildOptions *options, ChildCallback *callback, void *context);
/* Gives it another callback, and a timeout that counts from now. */
void child_hand_over(Child *child, uint64_t timeout, ChildCallback *callback, void *context);
/* Kills it; the callback is not called. nullptr is accepted. */
void child_cancel(Child *child);

/* A file in memory with these bytes, for a program that wants a secret or a second input as a
 * file: pass it in `descriptors` and name it /dev/fd/3. The caller closes it. */
[[nodiscard]] Error *memory_file(const void *bytes, size_t length, int *out_descriptor);
