#include "transform/base/arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "transform/base/buffer.h"

struct ArenaBlock {
    ArenaBlock *previous;
    char bytes[];
};

enum {
    ALIGNMENT = 8,
    SMALLEST_BLOCK = 1024,
    SMALLEST_PREFAULTED = 64 * 1024,
    LARGEST_BLOCK = 1024 * 1024,
};

/* A block for each item lets AddressSanitizer see an overrun. */
#ifdef __SANITIZE_ADDRESS__
static const bool block_per_item = true;
#else
static const bool block_per_item = false;
#endif

static char *add_block(Arena *arena, size_t size) {
    ArenaBlock *block = must_calloc(1, sizeof(ArenaBlock) + size);
    block->previous = arena->blocks;
    arena->blocks = block;
    arena->total += size;
    return block->bytes;
}

/* Blocks grow with the arena, so small arenas stay small and large ones make few calls. */
static size_t next_block_size(const Arena *arena) {
    if (arena->total < SMALLEST_BLOCK)
        return SMALLEST_BLOCK;
    return arena->total < LARGEST_BLOCK ? arena->total : LARGEST_BLOCK;
}

/* Only advice: a kernel before 5.14 refuses it, and nothing is lost. */
static void prefault(char *memory, size_t size) {
    size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
    madvise(memory - into_page, size + into_page, MADV_POPULATE_WRITE);
}

void *arena_alloc(Arena *arena, size_t size) {
    if (block_per_item)
        return add_block(arena, size);
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > arena->room || !arena->next) {
        size_t block_size = next_block_size(arena);
        if (size > block_size / 2)
            return add_block(arena, size);
        arena->next = add_block(arena, block_size);
        arena->room = block_size;
        if (arena->prefaults && block_size >= SMALLEST_PREFAULTED)
            prefault(arena->next, block_size);
    }
    char *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}

char *arena_copy(Arena *arena, const void *bytes, size_t length) {
    char *copy = arena_alloc(arena, length + 1);
    if (length > 0)
        memcpy(copy, bytes, length);
    return copy;
}

char *arena_strdup(Arena *arena, const char *text) {
    return text ? arena_copy(arena, text, strlen(text)) : nullptr;
}

char *arena_format(Arena *arena, const char *format, ...) {
    AUTO_BUFFER Buffer text = {};
    BUFFER_FORMAT_ARGUMENTS(&text, format);
    return arena_copy(arena, text.data, text.length);
}

char *arena_join(Arena *arena, const char *const *parts) {
    size_t length = 0;
    for (const char *const *part = parts; *part; part++)
        length += strlen(*part);
    char *joined = arena_alloc(arena, length + 1);
    for (char *end = joined; *parts; parts++)
        end = stpcpy(end, *parts);
    return joined;
}

void arena_free(Arena *arena) {
    ArenaBlock *block = arena->blocks;
    *arena = (Arena){};
    while (block) {
        ArenaBlock *previous = block->previous;
        free(block);
        block = previous;
    }
}
