/* How much of one resource is free, now and as planned from the jobs' limits.
 *
 * A plan is drawn up when the first reservation needs it, and lasts until it is dropped. Without
 * one, what is free can only grow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct step {
    double at, amount;
};

/* In order of time. */
struct steps {
    struct step *items;
    size_t count, capacity;
};

/* Set the first two, and zero the rest. */
struct supply {
    double free_now;
    size_t most_ends; /* that a plan tells apart. Further ones are rounded up to a neighbour */

    struct steps ends; /* what the running jobs give back at their limits */
    struct steps plan; /* what is free from each time on */
    struct steps lows; /* the steps of the plan that are lower than all before. Empty if stale */
    double last_reserved_at;
};

void supply_done(struct supply *supply);

/* A job starts or ends. `until` is when it reaches its limit. */
void supply_take(struct supply *supply, double amount, double now, double until);
void supply_give_back(struct supply *supply, double amount, double until);

/* Whether the amount is free from now until then. */
bool supply_has_now(struct supply *supply, double amount, double until);

/* The earliest time, no earlier than `from`, at which the amount is free for that long. It must be
 * within the capacity. */
double supply_find(struct supply *supply, double amount, double now, double from, double length_s);

/* Of a time that supply_find() has given. */
void supply_reserve(struct supply *supply, double amount, double from, double until);
void supply_drop_plan(struct supply *supply);
