#include "common/base/ranges.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

void ranges_done(struct ranges *set) {
    free(set->items);
    *set = (struct ranges){0};
}

/* The position of the first item that ends at or after `number`, or the count if none does. */
static size_t first_reaching(const struct ranges *set, int64_t number) {
    size_t low = 0, high = set->count;

    /* Most changes are to the last item, or above it. */
    if (high > 1 && set->items[high - 2].to < number)
        low = high - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (set->items[middle].to < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool ranges_has_any(const struct ranges *set, struct range range) {
    size_t position = first_reaching(set, range.from);

    return range.from <= range.to && position < set->count && set->items[position].from <= range.to;
}

/* The items that share a number with a range are those from `first` to before `end`. */
struct overlap {
    size_t first, end;
};

static struct overlap find_overlap(const struct ranges *set, struct range range) {
    size_t first = first_reaching(set, range.from), end = first;

    while (end < set->count && set->items[end].from <= range.to)
        end++;
    return (struct overlap){first, end};
}

static uint64_t total_size(const struct range *items, size_t count) {
    uint64_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += (uint64_t)items[i].to - (uint64_t)items[i].from + 1;
    return size;
}

static void replace(struct ranges *set, struct overlap old, const struct range *new, size_t n_new) {
    size_t n_old = old.end - old.first, n_after = set->count - old.end;

    set->count = old.first + n_new + n_after;
    set->items = xgrow(set->items, &set->capacity, set->count, sizeof *set->items);
    set->size += total_size(new, n_new) - total_size(set->items + old.first, n_old);
    if (n_new != n_old)
        memmove(set->items + old.first + n_new, set->items + old.end, n_after * sizeof *new);
    memcpy(set->items + old.first, new, n_new * sizeof *new);
}

static struct range with_neighbours(struct range range) {
    return (struct range){range.from - (range.from > INT64_MIN), range.to + (range.to < INT64_MAX)};
}

void ranges_add(struct ranges *set, struct range range) {
    if (range.to < range.from)
        return;

    struct overlap old = find_overlap(set, with_neighbours(range));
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
