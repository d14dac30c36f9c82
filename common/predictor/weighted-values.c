#include "common/predictor/weighted-values.h"

#include <assert.h>
#include <string.h>

/* Votes within this ratio of the winner are averaged with it. */
#define CLUSTER_RATIO 1.2
/* Sums that differ by less are equal but for rounding. */
#define TIE_RATIO (1 + 1e-12)

void ballot_add(struct ballot *ballot, double value, double weight) {
    ballot_add_split(ballot, value, weight, weight);
}

double ballot_drop_up_to(struct ballot *ballot, double floor) {
    double weight = 0;
    size_t dropped = 0;

    while (dropped < ballot->count && ballot->votes[dropped].value <= floor)
        weight += ballot->votes[dropped++].quantile_weight;
    ballot->count -= dropped;
    memmove(ballot->votes, ballot->votes + dropped, ballot->count * sizeof *ballot->votes);
    return weight;
}

void ballot_lower_to(struct ballot *ballot, double cap) {
    for (size_t i = 0; i < ballot->count; i++)
        ballot->votes[i].value = lesser(ballot->votes[i].value, cap);
}

/* The vote with most support, where each vote lends its weight times smaller / larger. */
static double winning_value(const struct ballot *ballot) {
    const struct vote *votes = ballot->votes;
    double from_above[BALLOT_MAX_VOTES], sum = 0;

    for (size_t i = ballot->count; i-- > 0;) {
        from_above[i] = sum * votes[i].value;
        sum += votes[i].weight / votes[i].value;
    }

    double winner = votes[0].value, most = 0;
    sum = 0;
    for (size_t i = 0; i < ballot->count; i++) {
        sum += votes[i].weight * votes[i].value;

        double support = sum / votes[i].value + from_above[i];
        if (support > most * TIE_RATIO) {
            most = support;
            winner = votes[i].value;
        }
    }
    return winner;
}

double ballot_point(const struct ballot *ballot) {
    assert(ballot->count > 0);

    double winner = winning_value(ballot), offset = 0, weight = 0;
    for (size_t i = 0; i < ballot->count; i++) {
        const struct vote *vote = &ballot->votes[i];

        if (vote->value >= winner / CLUSTER_RATIO && vote->value <= winner * CLUSTER_RATIO) {
            offset += vote->weight * (vote->value - winner);
            weight += vote->weight;
        }
    }
    return weight > 0 ? winner + offset / weight : winner;
}

double ballot_quantile(const struct ballot *ballot, double share) {
    assert(ballot->count > 0);

    double total = 0, so_far = 0;
    for (size_t i = 0; i < ballot->count; i++)
        total += ballot->votes[i].quantile_weight;

    for (size_t i = 0; i + 1 < ballot->count; i++) {
        so_far += ballot->votes[i].quantile_weight;
        if (so_far >= share * total)
            return ballot->votes[i].value;
    }
    return ballot->votes[ballot->count - 1].value;
}
