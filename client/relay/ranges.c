#include "client/relay/ranges.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

void ranges_done(struct ranges *set) {
    free(set->items);
    *set = (struct ranges){0};
}

/* The items that share a number with `range` are those from `first` to before `end`. */
struct overlap {
    size_t first, end;
};

static struct overlap find_overlap(const struct ranges *set, struct range range) {
    struct overlap overlap = {set->count, set->count};

    /* From the top, where most changes are. */
    while (overlap.first > 0 && set->items[overlap.first - 1].to >= range.from)
        if (set->items[--overlap.first].from > range.to)
            overlap.end = overlap.first;
    return overlap;
}

static void replace(struct ranges *set, struct overlap old, const struct range *new, size_t n_new) {
    size_t n_after = set->count - old.end;

    set->items = xgrow(set->items, &set->capacity, set->count + 1, sizeof *set->items);
    memmove(set->items + old.first + n_new, set->items + old.end, n_after * sizeof *set->items);
    memcpy(set->items + old.first, new, n_new * sizeof *new);
    set->count = old.first + n_new + n_after;
}

void ranges_add(struct ranges *set, struct range range) {
    if (range.to < range.from)
        return;

    struct overlap old = find_overlap(set, (struct range){range.from - 1, range.to + 1});
    if (old.first < old.end && set->items[old.first].from < range.from)
        range.from = set->items[old.first].from;
    if (old.first < old.end && set->items[old.end - 1].to > range.to)
        range.to = set->items[old.end - 1].to;
    replace(set, old, &range, 1);
}

void ranges_remove(struct ranges *set, struct range range) {
    struct overlap old = find_overlap(set, range);
    struct range rest[2];
    size_t n_rest = 0;

    if (range.to < range.from || old.first == old.end)
        return;
    if (set->items[old.first].from < range.from)
        rest[n_rest++] = (struct range){set->items[old.first].from, range.from - 1};
    if (set->items[old.end - 1].to > range.to)
        rest[n_rest++] = (struct range){range.to + 1, set->items[old.end - 1].to};
    replace(set, old, rest, n_rest);
}
