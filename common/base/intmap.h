/* A hash table from 64-bit keys to 64-bit values. All zeros is an empty map.
 *
 * The value 0 means absent, so it cannot be stored. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct intmap_slot {
    uint64_t key;
    uint64_t value;
};

struct intmap {
    struct intmap_slot *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

void intmap_done(struct intmap *map);
void intmap_put(struct intmap *map, uint64_t key, uint64_t value);
void intmap_remove(struct intmap *map, uint64_t key);

size_t intmap_bytes(const struct intmap *map);

/* Of a map that has grown to that count. */
size_t intmap_capacity_for(size_t count);

/* Makes room for that many. Keys put in another map's order would pile up in one that grows. */
void intmap_reserve(struct intmap *map, size_t count);

/* Visits the entries in no set order, from a `slot` of 0. Returns 0 after the last. */
uint64_t intmap_next(const struct intmap *map, size_t *slot, uint64_t *key);

/* The slot that holds the key, or the empty one where it belongs. The top bits of a product with
 * the golden ratio spread consecutive keys more evenly than chance would. */
static inline size_t intmap_find_slot(const struct intmap *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t i = (size_t)(key * 0x9e3779b97f4a7c15U >> __builtin_clzll(mask));

    while (map->slots[i].value != 0 && map->slots[i].key != key)
        i = (i + 1) & mask;
    return i;
}

static inline uint64_t intmap_get(const struct intmap *map, uint64_t key) {
    return map->count > 0 ? map->slots[intmap_find_slot(map, key)].value : 0;
}

static inline uint64_t intmap_pair(int32_t first, int32_t second) {
    return (uint64_t)(uint32_t)first << 32 | (uint32_t)second;
}
