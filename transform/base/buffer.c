#include "transform/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_CAPACITY = 128
};

char *buffer_reserve(Buffer *buffer, size_t extra) {
    size_t needed = buffer->length + extra + 1;
    if (needed > buffer->capacity || !buffer->data) {
        size_t doubled = buffer->capacity ? buffer->capacity * 2 : SMALLEST_CAPACITY;
        buffer->capacity = needed > doubled ? needed : doubled;
        buffer->data = must_realloc(buffer->data, buffer->capacity);
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void buffer_set_length(Buffer *buffer, size_t length) {
    buffer->length = length;
    if (buffer->data)
        buffer->data[length] = '\0';
}

void buffer_append(Buffer *buffer, const void *bytes, size_t length) {
    char *end = buffer_reserve(buffer, length);
    if (length > 0)
        memcpy(end, bytes, length);
    buffer_set_length(buffer, buffer->length + length);
}

void buffer_append_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_append_char(Buffer *buffer, char character) {
    *buffer_reserve(buffer, 1) = character;
    buffer_set_length(buffer, buffer->length + 1);
}

void buffer_vformat(Buffer *buffer, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char *end = buffer_reserve(buffer, 0);
    size_t room = buffer->capacity - buffer->length;
    int printed = vsnprintf(end, room, format, arguments);
    size_t length = printed > 0 ? (size_t)printed : 0;
    if (length >= room)
        vsnprintf(buffer_reserve(buffer, length), length + 1, format, again);
    va_end(again);
    buffer_set_length(buffer, buffer->length + length);
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    BUFFER_FORMAT_ARGUMENTS(buffer, format);
}

void buffer_consume(Buffer *buffer, size_t length) {
    if (length == 0)
        return;
    memmove(buffer->data, buffer->data + length, buffer->length - length);
    buffer_set_length(buffer, buffer->length - length);
}

const char *buffer_text(const Buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

char *buffer_take(Buffer *buffer) {
    char *data = buffer->data ? buffer->data : must_strdup("");
    *buffer = (Buffer){};
    return data;
}

void buffer_clear(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){};
}
