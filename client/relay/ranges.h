/* Sets of an origin's sequence numbers. */
#pragma once

#include <stdint.h>

#include "common/base/macros.h"

/* Both ends belong to it, so it is empty if `to` is less than `from`. */
struct range {
    int64_t from, to;
};

/* In rising order, with gaps between. All zeros is the empty set. */
struct ranges {
    struct range *items;
    size_t count, capacity;
};

void ranges_done(struct ranges *set);
void ranges_add(struct ranges *set, struct range range);
void ranges_remove(struct ranges *set, struct range range);
