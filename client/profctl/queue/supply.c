#include "client/profctl/queue/supply.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/macros.h"

/* How many steps are at that time or earlier. */
static size_t count_until(const struct steps *steps, double at) {
    size_t low = 0, high = steps->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (steps->items[middle].at <= at)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(struct steps *steps, size_t place, struct step step) {
    steps->items = xgrow(steps->items, &steps->capacity, steps->count + 1, sizeof step);
    memmove(steps->items + place + 1, steps->items + place, (steps->count++ - place) * sizeof step);
    steps->items[place] = step;
}

/* The place of the step at that time. A new one has the amount of the one before, or else 0. */
static size_t ensure_step(struct steps *steps, double at, bool continues) {
    size_t place = count_until(steps, at);

    if (place > 0 && steps->items[place - 1].at == at)
        return place - 1;
    insert(steps, place, (struct step){at, continues ? steps->items[place - 1].amount : 0});
    return place;
}

void supply_done(struct supply *supply) {
    free(supply->ends.items);
    free(supply->plan.items);
    free(supply->lows.items);
}

static void subtract(struct supply *supply, double amount, double from, double until) {
    size_t first = ensure_step(&supply->plan, from, true);
    size_t end = ensure_step(&supply->plan, until, true);

    for (size_t i = first; i < end; i++)
        supply->plan.items[i].amount -= amount;
    supply->lows.count = 0;
}

void supply_take(struct supply *supply, double amount, double now, double until) {
    size_t place = ensure_step(&supply->ends, until, false);

    supply->ends.items[place].amount += amount;
    supply->free_now -= amount;
    if (supply->plan.count > 0)
        subtract(supply, amount, now, until);
}

void supply_give_back(struct supply *supply, double amount, double until) {
    struct steps *ends = &supply->ends;
    size_t after = count_until(ends, until);

    assert(after > 0 && supply->plan.count == 0);
    struct step *end = &ends->items[after - 1];
    supply->free_now += amount;
    end->amount -= amount;
    if (end->amount == 0)
        memmove(end, end + 1, (ends->count-- - after) * sizeof *end);
}

static void find_lows(struct supply *supply) {
    const struct step *step = supply->plan.items, *end = step + supply->plan.count;

    for (double low = INFINITY; step < end && step->at <= supply->last_reserved_at && low > 0;
         step++)
        if (step->amount < low) {
            insert(&supply->lows, supply->lows.count, *step);
            low = step->amount;
        }
}

bool supply_has_now(struct supply *supply, double amount, double until) {
    if (amount > supply->free_now || supply->plan.count == 0)
        return amount <= supply->free_now;
    if (supply->lows.count == 0)
        find_lows(supply);

    for (size_t i = 0; i < supply->lows.count && supply->lows.items[i].at < until; i++)
        if (supply->lows.items[i].amount < amount)
            return false;
    return true;
}

static void draw_up_plan(struct supply *supply, double now) {
    const struct steps *ends = &supply->ends;
    struct steps *plan = &supply->plan;
    size_t stride = ends->count / supply->most_ends + 1;
    double amount = supply->free_now;

    plan->items = xgrow(plan->items, &plan->capacity, ends->count + 1, sizeof *plan->items);
    plan->items[plan->count++] = (struct step){now, amount};
    for (size_t i = 0; i < ends->count;) {
        for (size_t end = min_size(i + stride, ends->count); i < end; i++)
            amount += ends->items[i].amount;
        plan->items[plan->count++] = (struct step){ends->items[i - 1].at, amount};
    }
    supply->last_reserved_at = now;
}

double supply_find(struct supply *supply, double amount, double now, double from, double length_s) {
    if (supply->plan.count == 0)
        draw_up_plan(supply, now);

    const struct step *steps = supply->plan.items;
    size_t place = count_until(&supply->plan, from) - 1, last = supply->plan.count - 1;
    for (; steps[place].at < supply->last_reserved_at; place++)
        if (steps[place].amount < amount)
            from = steps[place + 1].at;
        else if (steps[place + 1].at >= from + length_s)
            return from;

    /* From the last reservation on, what is free only grows, up to the whole capacity. */
    while (place < last) {
        size_t middle = (place + last) / 2;

        if (steps[middle].amount < amount) {
            place = middle + 1;
            from = steps[place].at;
        } else
            last = middle;
    }
    return from;
}

void supply_reserve(struct supply *supply, double amount, double from, double until) {
    subtract(supply, amount, from, until);
    supply->last_reserved_at = greater(supply->last_reserved_at, from);
}

void supply_drop_plan(struct supply *supply) {
    supply->plan.count = supply->lows.count = 0;
}
