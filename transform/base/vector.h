/* vector.h: a growing list of pointers. {} is an empty vector.
 * Every call that adds takes the arena that holds the vector, or nullptr for the heap;
 * a vector on the heap is released with vector_clear(). Items are never owned. */
#pragma once

#include "transform/base/arena.h"

typedef struct {
    void **items;
    size_t count;
    size_t capacity;
} Vector;

void vector_push(Arena *arena, Vector *vector, const void *item);
/* Removes the first occurrence and keeps the order. Returns whether there was one. */
bool vector_remove(Vector *vector, const void *item);
bool vector_contains(const Vector *vector, const void *item);
/* For vectors of strings. */
bool vector_contains_text(const Vector *vector, const char *text);
/* A stable sort. `compare` gets the items themselves. */
void vector_sort(Vector *vector, int (*compare)(const void *left, const void *right));
void vector_clear(Vector *vector);
#define AUTO_VECTOR CLEANUP(vector_clear)

/* VECTOR_EACH (App, app, &apps) declares `App *app`. The body may push, but not remove. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name.
#define VECTOR_EACH(Type, item, vector)                                                            \
    for (Type * item, *item##_index = nullptr;                                                     \
         (uintptr_t)item##_index < (vector)->count &&                                              \
         (item = (vector)->items[(uintptr_t)item##_index], true);                                  \
         item##_index = (void *)((uintptr_t)item##_index + 1))
// NOLINTEND(bugprone-macro-parentheses)
