/* Sets of integers that mostly come in runs, such as sequence numbers. */
#pragma once

#include <stdint.h>

#include "common/base/macros.h"

/* Both ends belong to it, so it is empty if `to` is less than `from`. */
struct range {
    int64_t from, to;
};

/* All zeros is the empty set. */
struct ranges {
    struct range *items; /* ascending, none empty, and with a gap between any two */
    size_t count, capacity;
    uint64_t size; /* how many numbers it holds */
};

void ranges_done(struct ranges *set);

/* Takes a binary search. */
bool ranges_has_any(const struct ranges *set, struct range range);

/* Adding at the top takes constant time. Any other change takes a binary search, and may move the
 * items above it. */
void ranges_add(struct ranges *set, struct range range);
void ranges_remove(struct ranges *set, struct range range);
