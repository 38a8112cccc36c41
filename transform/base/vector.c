#include "transform/base/vector.h"

#include <stdlib.h>
#include <string.h>

static void grow(Arena *arena, Vector *vector) {
    vector->capacity = vector->capacity ? vector->capacity * 2 : 4;
    size_t size = vector->capacity * sizeof(void *);
    if (!arena) {
        vector->items = must_realloc(vector->items, size);
        return;
    }
    void **items = arena_alloc(arena, size);
    if (vector->count > 0)
        memcpy(items, vector->items, vector->count * sizeof(void *));
    vector->items = items;
}

void vector_push(Arena *arena, Vector *vector, const void *item) {
    if (vector->count == vector->capacity)
        grow(arena, vector);
    vector->items[vector->count++] = (void *)item;
}

static size_t position_of(const Vector *vector, const void *item) {
    size_t position = 0;
    while (position < vector->count && vector->items[position] != item)
        position++;
    return position;
}

bool vector_remove(Vector *vector, const void *item) {
    size_t position = position_of(vector, item);
    if (position == vector->count)
        return false;
    vector->count--;
    memmove(vector->items + position, vector->items + position + 1,
            (vector->count - position) * sizeof(void *));
    return true;
}

bool vector_contains(const Vector *vector, const void *item) {
    return position_of(vector, item) < vector->count;
}

bool vector_contains_text(const Vector *vector, const char *text) {
    VECTOR_EACH (const char, item, vector)
        if (strcmp(item, text) == 0)
            return true;
    return false;
}

typedef struct {
    void *item;
    size_t position;
} Ranked;

typedef struct {
    int (*compare)(const void *left, const void *right);
} Comparison;

static int compare_ranked(const void *left, const void *right, void *context) {
    const Ranked *first = left;
    const Ranked *second = right;
    int order = ((Comparison *)context)->compare(first->item, second->item);
    if (order != 0)
        return order;
    return first->position < second->position ? -1 : 1;
}

void vector_sort(Vector *vector, int (*compare)(const void *left, const void *right)) {
    if (vector->count < 2)
        return;
    AUTO_FREE Ranked *ranked = must_calloc(vector->count, sizeof(Ranked));
    for (size_t i = 0; i < vector->count; i++)
        ranked[i] = (Ranked){vector->items[i], i};
    qsort_r(ranked, vector->count, sizeof(Ranked), compare_ranked, &(Comparison){compare});
    for (size_t i = 0; i < vector->count; i++)
        vector->items[i] = ranked[i].item;
}

void vector_clear(Vector *vector) {
    free(vector->items);
    *vector = (Vector){};
}
