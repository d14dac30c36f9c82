/* Linear probing, at most three quarters full, with no tombstones. */
#include "common/base/intmap.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/alloc.h"

#define LEAST_CAPACITY 4

void intmap_done(struct intmap *map) {
    free(map->slots);
    *map = (struct intmap){0};
}

static void grow(struct intmap *map) {
    struct intmap old = *map;

    map->capacity = old.capacity > 0 ? 2 * old.capacity : LEAST_CAPACITY;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value != 0)
            map->slots[intmap_find_slot(map, old.slots[i].key)] = old.slots[i];
    free(old.slots);
}

size_t intmap_bytes(const struct intmap *map) {
    return map->capacity * sizeof *map->slots;
}

size_t intmap_capacity_for(size_t count) {
    size_t capacity = count > 0 ? LEAST_CAPACITY : 0;

    while (4 * count > 3 * capacity)
        capacity *= 2;
    return capacity;
}

void intmap_reserve(struct intmap *map, size_t count) {
    while (4 * count > 3 * map->capacity)
        grow(map);
}

uint64_t intmap_next(const struct intmap *map, size_t *slot, uint64_t *key) {
    while (*slot < map->capacity) {
        const struct intmap_slot *found = &map->slots[(*slot)++];

        *key = found->key;
        if (found->value != 0)
            return found->value;
    }
    return 0;
}

void intmap_put(struct intmap *map, uint64_t key, uint64_t value) {
    assert(value != 0);
    intmap_reserve(map, map->count + 1);

    struct intmap_slot *slot = &map->slots[intmap_find_slot(map, key)];
    map->count += slot->value == 0;
    *slot = (struct intmap_slot){key, value};
}

void intmap_remove(struct intmap *map, uint64_t key) {
    if (intmap_get(map, key) == 0)
        return;

    size_t mask = map->capacity - 1, hole = intmap_find_slot(map, key);
    map->slots[hole].value = 0;
    map->count--;

    /* The hole would hide the rest of its cluster, so those are placed again. */
    for (size_t i = (hole + 1) & mask; map->slots[i].value != 0; i = (i + 1) & mask) {
        struct intmap_slot moved = map->slots[i];
        map->slots[i].value = 0;
        map->slots[intmap_find_slot(map, moved.key)] = moved;
    }
}
