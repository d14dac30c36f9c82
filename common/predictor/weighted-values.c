#include "common/predictor/weighted-values.h"

#include <assert.h>
#include <float.h>

#include "common/predictor/constants.h"

/* Sums that differ by less are equal but for rounding. */
#define TIE_RATIO (1 + 1e-12)

void weighted_values_add(struct weighted_values *values, double value, double weight) {
    if (!(value >= DBL_MIN && value <= DBL_MAX && weight > 0))
        return;
    assert(values->count < ELEMENTS(values->items));

    struct weighted_value *item = &values->items[values->count++];
    for (; item > values->items && item[-1].value > value; item--)
        *item = item[-1];
    *item = (struct weighted_value){value, weight};
}

/* The value that has the best expected accuracy, which is the smaller over the larger. */
static double weighted_mode(const struct weighted_values *values) {
    const struct weighted_value *items = values->items;
    double from_above[MAX_WEIGHTED_VALUES], sum = 0;

    for (size_t i = values->count; i-- > 0;) {
        from_above[i] = sum * items[i].value;
        sum += items[i].weight / items[i].value;
    }

    double mode = items[0].value, most = 0;
    sum = 0;
    for (size_t i = 0; i < values->count; i++) {
        sum += items[i].weight * items[i].value;

        double support = sum / items[i].value + from_above[i];
        if (support > most * TIE_RATIO) {
            most = support;
            mode = items[i].value;
        }
    }
    return mode;
}

double weighted_values_point(const struct weighted_values *values) {
    assert(values->count > 0);

    double mode = weighted_mode(values), offset = 0, weight = 0;
    for (size_t i = 0; i < values->count; i++) {
        const struct weighted_value *item = &values->items[i];

        if (item->value >= mode / CLUSTER_RATIO && item->value <= mode * CLUSTER_RATIO) {
            offset += item->weight * (item->value - mode);
            weight += item->weight;
        }
    }
    return weight > 0 ? mode + offset / weight : mode;
}

double weighted_values_quantile(const struct weighted_values *values, double share) {
    assert(values->count > 0);

    double total = 0, so_far = 0;
    for (size_t i = 0; i < values->count; i++)
        total += values->items[i].weight;

    for (size_t i = 0; i + 1 < values->count; i++) {
        so_far += values->items[i].weight;
        if (so_far >= share * total)
            return values->items[i].value;
    }
    return values->items[values->count - 1].value;
}
