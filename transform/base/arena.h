/* arena.h: memory that is freed all at once. {} is an empty arena. Allocations never move. */
#pragma once

#include "transform/base/common.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *blocks;
    char *next;
    size_t room;
    size_t total; /* Bytes taken from the system. */
    /* Large blocks are made resident at once, which is quicker than a fault for each page.
     * It is for programs that soon end. */
    bool prefaults;
} Arena;

/* Returns zeroed memory, aligned for pointers and 64-bit numbers. */
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (count)))

/* Copies the bytes and adds a NUL. */
char *arena_copy(Arena *arena, const void *bytes, size_t length) __attribute__((returns_nonnull));
/* nullptr copies to nullptr. */
char *arena_strdup(Arena *arena, const char *text);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));

/* Joins a nullptr-terminated list of strings. */
char *arena_join(Arena *arena, const char *const *parts) __attribute__((returns_nonnull));
#define ARENA_JOIN(arena, ...) arena_join(arena, (const char *const[]){__VA_ARGS__, nullptr})

/* Frees everything. The arena can be used again. */
void arena_free(Arena *arena);
#define AUTO_ARENA CLEANUP(arena_free)
