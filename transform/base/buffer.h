/* buffer.h: growing bytes on the heap, always followed by a NUL. {} is an empty buffer. */
#pragma once

#include <stdarg.h>

#include "transform/base/common.h"

typedef struct {
    char *data; /* nullptr until the first write; buffer_text() never is. */
    size_t length;
    size_t capacity;
} Buffer;

void buffer_append(Buffer *buffer, const void *bytes, size_t length);
void buffer_append_text(Buffer *buffer, const char *text);
void buffer_append_char(Buffer *buffer, char character);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Appends the calling function's own `format, ...`. */
#define BUFFER_FORMAT_ARGUMENTS(buffer, format)                                                    \
    do {                                                                                           \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        buffer_vformat(buffer, format, arguments_);                                                \
        va_end(arguments_);                                                                        \
    } while (0)

/* Returns room for `extra` bytes at the end; buffer_set_length() then keeps what was written. */
char *buffer_reserve(Buffer *buffer, size_t extra);
void buffer_set_length(Buffer *buffer, size_t length);
/* Removes the first `length` bytes. */
void buffer_consume(Buffer *buffer, size_t length);

const char *buffer_text(const Buffer *buffer);
/* Hands the bytes to the caller, who frees them, and leaves the buffer empty. */
char *buffer_take(Buffer *buffer);
void buffer_clear(Buffer *buffer);
#define AUTO_BUFFER CLEANUP(buffer_clear)
