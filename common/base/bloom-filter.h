/* A set of hashes in fixed memory, which may claim to have one that it lacks. At 12 bits for each,
 * that happens to one in a hundred. All zeros has none, and no room. */
#pragma once

#include <stdbool.h>

#include "common/base/hash.h"

struct bloom_filter {
    uint64_t *words;
    size_t n_words;
};

/* All of a hash's bits lie in one word, so that a lookup misses the processor's cache once. */
static inline uint64_t bloom_filter_bits(uint64_t hash) {
    uint64_t choices = hash_mix(hash), bits = 0;

    for (int i = 0; i < 4; i++, choices >>= 6)
        bits |= UINT64_C(1) << (choices & 63);
    return bits;
}

static inline void bloom_filter_add(struct bloom_filter *filter, uint64_t hash) {
    filter->words[hash % filter->n_words] |= bloom_filter_bits(hash);
}

static inline bool bloom_filter_may_have(const struct bloom_filter *filter, uint64_t hash) {
    return filter->n_words > 0 &&
           (bloom_filter_bits(hash) & ~filter->words[hash % filter->n_words]) == 0;
}
