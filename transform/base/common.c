#include "transform/base/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void out_of_memory(void) {
    fprintf(stderr, "out of memory\n");
    _exit(EXIT_FAILURE);
}

static void *checked(void *memory) {
    if (!memory)
        out_of_memory();
    return memory;
}

void *must_calloc(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *must_realloc(void *memory, size_t size) {
    return checked(realloc(memory, size ? size : 1));
}

char *must_strdup(const char *text) {
    return text ? checked(strdup(text)) : nullptr;
}

char *must_format(const char *format, ...) {
    char *text = nullptr;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    return text;
}

void free_pointer(void *address_of_pointer) {
    free(*(void **)address_of_pointer);
}

void close_descriptor(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
