/* The range set, against a flag for each number. */
#include "common/base/ranges.h"
#include "tests/unit/support.h"

#define NUMBERS 200

/* The numbers from `lowest` on. */
struct bitmap {
    int64_t lowest;
    bool has[NUMBERS];
};

/* Mostly short, and now and then empty. */
static struct range random_range(const struct bitmap *bitmap) {
    size_t from = random_below(NUMBERS), length = random_below(random_below(50) ? 4 : NUMBERS);
    size_t last = min_size(from + length, NUMBERS) - 1;

    if (length == 0)
        return (struct range){bitmap->lowest + (int64_t)(from | 1), bitmap->lowest};
    return (struct range){bitmap->lowest + (int64_t)from, bitmap->lowest + (int64_t)last};
}

static void bitmap_fill(struct bitmap *bitmap, struct range range, bool value) {
    for (int64_t i = range.from - bitmap->lowest; i <= range.to - bitmap->lowest; i++)
        bitmap->has[i] = value;
}

static bool bitmap_has_any(const struct bitmap *bitmap, struct range range) {
    for (int64_t i = range.from - bitmap->lowest; i <= range.to - bitmap->lowest; i++)
        if (bitmap->has[i])
            return true;
    return false;
}

static void check_same(const struct ranges *set, const struct bitmap *expected) {
    struct bitmap listed = {.lowest = expected->lowest};
    struct range asked = random_range(expected);
    size_t size = 0;

    for (size_t i = 0; i < set->count; i++) {
        assert_true(set->items[i].from <= set->items[i].to);
        assert_true(i == 0 || set->items[i - 1].to + 1 < set->items[i].from);
        bitmap_fill(&listed, set->items[i], true);
    }
    assert_memory_equal(listed.has, expected->has, sizeof listed.has);

    for (int64_t i = 0; i < NUMBERS; i++) {
        assert_int_equal(
            ranges_has_any(set, (struct range){expected->lowest + i, expected->lowest + i}),
            expected->has[i]);
        size += expected->has[i];
    }
    assert_int_equal(set->size, size);
    assert_int_equal(ranges_has_any(set, asked), bitmap_has_any(expected, asked));
}

TEST(a_set_agrees_with_a_bitmap_even_at_the_ends_of_the_integers) {
    const int64_t lowest[] = {INT64_MIN, -NUMBERS / 2, INT64_MAX - NUMBERS + 1};

    for (size_t i = 0; i < ELEMENTS(lowest); i++) {
        CLEANUP(ranges_done) struct ranges set = {0};
        struct bitmap expected = {.lowest = lowest[i]};

        for (int round = 0; round < 10000; round++) {
            struct range range = random_range(&expected);
            bool adds = random_below(2);

            check_same(&set, &expected);
            (adds ? ranges_add : ranges_remove)(&set, range);
            bitmap_fill(&expected, range, adds);
        }
    }
}

TEST(no_gap_is_forgotten_however_many_there_are) {
    CLEANUP(ranges_done) struct ranges set = {0};
    const int64_t count = 200000;

    for (int64_t i = 0; i < count; i++)
        ranges_add(&set, (struct range){2 * i, 2 * i});
    assert_int_equal(set.count, count);
    for (int64_t number = 0; number < 2 * count; number++)
        assert_int_equal(ranges_has_any(&set, (struct range){number, number}), number % 2 == 0);

    ranges_add(&set, (struct range){1, 2 * count - 1});
    assert_int_equal(set.count, 1);
    assert_int_equal(set.size, 2 * count);
}

int main(void) {
    return RUN_TESTS(T(a_set_agrees_with_a_bitmap_even_at_the_ends_of_the_integers),
                     T(no_gap_is_forgotten_however_many_there_are));
}
