/* Weighted votes for the value of a quantity, and how a point and a quantile are read off them. */
#pragma once

#include <assert.h>
#include <float.h>

#include "common/base/macros.h"

/* Two for each run in a task's ring, one for each in a user's, and the few others. */
#define BALLOT_MAX_VOTES 168
#define BALLOT_OTHER_VOTES 3

struct vote {
    double value;
    double weight, quantile_weight;
};

struct ballot {
    size_t count;
    struct vote votes[BALLOT_MAX_VOTES]; /* by rising value */
};

/* A vote that is not finite and positive is ignored. */
void ballot_add(struct ballot *ballot, double value, double weight);

/* The same, with one weight towards the point and another towards quantiles. */
static inline void ballot_add_split(struct ballot *ballot, double value, double weight,
                                    double quantile_weight) {
    if (!(value >= DBL_MIN && value <= DBL_MAX && weight + quantile_weight > 0))
        return;
    assert(ballot->count < BALLOT_MAX_VOTES);

    struct vote *vote = &ballot->votes[ballot->count++];
    for (; vote > ballot->votes && vote[-1].value > value; vote--)
        *vote = vote[-1];
    *vote = (struct vote){value, weight, quantile_weight};
}

/* Removes the votes at or below `floor`, and returns their weight towards quantiles. */
double ballot_drop_up_to(struct ballot *ballot, double floor);

void ballot_lower_to(struct ballot *ballot, double cap);

/* The rest need a vote at least. */

/* The centre of the heaviest cluster. A mean would fall between a task's two kinds of run. */
double ballot_point(const struct ballot *ballot);

/* The smallest vote that, with those below it, has that share of the weight. */
double ballot_quantile(const struct ballot *ballot, double share);
