#include "transform/base/map.h"

#include "transform/base/digest.h"

#include <stdlib.h>
#include <string.h>

static uint64_t hash_key(const char *key) {
    return digest_quick(key, strlen(key));
}

/* Returns the key's slot, or the free slot where it would go. */
static MapSlot *probe(const Map *map, const char *key, uint64_t hash) {
    size_t mask = map->capacity - 1;
    for (size_t position = hash & mask;; position = (position + 1) & mask) {
        MapSlot *slot = &map->slots[position];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = arena ? ARENA_ARRAY(arena, MapSlot, map->capacity)
                       : must_calloc(map->capacity, sizeof(MapSlot));
    MAP_EACH (slot, &old)
        *probe(map, slot->key, slot->hash) = *slot;
    if (!arena)
        free(old.slots);
}

void *map_get(const Map *map, const char *key) {
    return map->count > 0 ? probe(map, key, hash_key(key))->value : nullptr;
}

void map_put(Arena *arena, Map *map, const char *key, const void *value) {
    if (map->count * 4 >= map->capacity * 3)
        grow(arena, map);
    uint64_t hash = hash_key(key);
    MapSlot *slot = probe(map, key, hash);
    if (!slot->key)
        map->count++;
    *slot = (MapSlot){key, (void *)value, hash};
}

/* Moves later entries of the run back, so that no probe stops early at the hole. */
static void close_hole(Map *map, size_t hole) {
    size_t mask = map->capacity - 1;
    for (size_t next = (hole + 1) & mask; map->slots[next].key; next = (next + 1) & mask) {
        size_t distance_from_home = (next - map->slots[next].hash) & mask;
        if (distance_from_home >= ((next - hole) & mask)) {
            map->slots[hole] = map->slots[next];
            hole = next;
        }
    }
    map->slots[hole] = (MapSlot){};
}

void *map_remove(Map *map, const char *key) {
    if (map->count == 0)
        return nullptr;
    MapSlot *slot = probe(map, key, hash_key(key));
    if (!slot->key)
        return nullptr;
    void *value = slot->value;
    close_hole(map, (size_t)(slot - map->slots));
    map->count--;
    return value;
}

void map_clear(Map *map) {
    free(map->slots);
    *map = (Map){};
}

MapSlot *map_next(const Map *map, const MapSlot *previous) {
    size_t position = previous ? (size_t)(previous - map->slots) + 1 : 0;
    for (; position < map->capacity; position++)
        if (map->slots[position].key)
            return &map->slots[position];
    return nullptr;
}
