/* map.h: a hash map from strings to pointers. {} is an empty map.
 * Keys are borrowed and must outlive their entry; values are never nullptr and never owned.
 * Every call that adds takes the arena that holds the map, or nullptr for the heap;
 * a map on the heap is released with map_clear(). */
#pragma once

#include "transform/base/arena.h"

typedef struct {
    const char *key;
    void *value;
    uint64_t hash;
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count;
    size_t capacity;
} Map;

/* Returns nullptr when the key is absent. */
void *map_get(const Map *map, const char *key);
/* Adds the entry, or replaces its key and value. */
void map_put(Arena *arena, Map *map, const char *key, const void *value);
/* Returns the value that was removed, or nullptr. */
void *map_remove(Map *map, const char *key);
void map_clear(Map *map);
#define AUTO_MAP CLEANUP(map_clear)

/* The first used slot after `previous`, or the first of all for nullptr. */
MapSlot *map_next(const Map *map, const MapSlot *previous);
/* Declares `MapSlot *slot`. The order is arbitrary, and the body must not add or remove. */
// NOLINTBEGIN(bugprone-macro-parentheses): `slot` is a name.
#define MAP_EACH(slot, map)                                                                        \
    for (MapSlot *slot = map_next(map, nullptr); slot; slot = map_next(map, slot))
// NOLINTEND(bugprone-macro-parentheses)
