/* common.h: attributes and allocation that every file uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Calls `function` with the variable's address when it leaves scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointer)
#define AUTO_CLOSE CLEANUP(close_descriptor)

/* Moves a pointer out of a variable, so that the variable's cleanup does nothing. */
#define TAKE(pointer)                                                                              \
    ({                                                                                             \
        typeof(pointer) taken_ = (pointer);                                                        \
        (pointer) = nullptr;                                                                       \
        taken_;                                                                                    \
    })

/* These end the process when memory runs out. The caller frees what they return. */
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_realloc(void *memory, size_t size) __attribute__((returns_nonnull));
/* nullptr copies to nullptr. */
char *must_strdup(const char *text);
char *must_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
#define NEW(Type) ((Type *)must_calloc(1, sizeof(Type)))

[[noreturn]] void out_of_memory(void);
void free_pointer(void *address_of_pointer);
/* Closes a descriptor that is not negative, and sets it to -1. */
void close_descriptor(int *descriptor);
