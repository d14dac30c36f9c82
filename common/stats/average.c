#include "common/stats/average.h"

#include <assert.h>
#include <math.h>

double warmup_gain(uint64_t count, unsigned weight_percent) {
    assert(count > 0 && weight_percent <= 100);

    uint64_t warmup_percent = 100 / count;
    return (double)(warmup_percent > weight_percent ? warmup_percent : weight_percent) / 100;
}

/* In this form a constant stays exactly itself, so its deviation stays exactly zero. */
static double blend(double average, double sample, double gain) {
    return gain == 1 ? sample : average + gain * (sample - average);
}

void weighted_average_add(struct weighted_average *average, double sample,
                          unsigned weight_percent) {
    average->value = blend(average->value, sample, warmup_gain(++average->count, weight_percent));
}

void padded_average_blend(struct padded_average *padded, double sample, double gain) {
    padded->average.count++;
    padded->average.value = blend(padded->average.value, sample, gain);
    padded->deviation = blend(padded->deviation, fabs(sample - padded->average.value), gain);
}

void padded_average_add(struct padded_average *padded, double sample, unsigned weight_percent) {
    padded_average_blend(padded, sample, warmup_gain(padded->average.count + 1, weight_percent));
}

void padded_average_add_sparse(struct padded_average *padded, double sample,
                               unsigned weight_percent) {
    /* The classic estimator works in single precision, where tiny samples are zero too. */
    if (fabs(sample) < 1 && (float)sample == 0)
        weighted_average_add(&padded->average, sample, weight_percent);
    else
        padded_average_add(padded, sample, weight_percent);
}

double padded_average_value(const struct padded_average *padded, double padding) {
    return padded->average.value + padding * padded->deviation;
}

void serialize_weighted_average(struct serializer *serializer, struct weighted_average *average) {
    SERIALIZE_UP_TO(serializer, average->count, INT64_MAX);
    SERIALIZE_FIGURES(serializer, &average->value);
}

void serialize_padded_average(struct serializer *serializer, struct padded_average *padded) {
    serialize_weighted_average(serializer, &padded->average);
    SERIALIZE_FIGURES(serializer, &padded->deviation);
}
