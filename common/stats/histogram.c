#include "common/stats/histogram.h"

#include "common/base/macros.h"

/* About a nanosecond each. */
#define FIRST_BINS_PER_S 0x1p30

void histogram_begin(struct histogram *histogram, double start_s) {
    histogram->start_s = histogram->end_s = start_s;
    histogram->bins_per_s = FIRST_BINS_PER_S;
}

/* In bins from the start. */
static double position_of(const struct histogram *histogram, double time_s) {
    return time_s > histogram->start_s ? (time_s - histogram->start_s) * histogram->bins_per_s : 0;
}

static void double_width(struct histogram *histogram) {
    double *bins = histogram->bins;

    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        bins[i] = i < HISTOGRAM_BINS / 2 ? bins[2 * i] + bins[2 * i + 1] : 0;
    histogram->bins_per_s /= 2;
}

static void reach(struct histogram *histogram, double time_s) {
    if (time_s > histogram->end_s)
        histogram->end_s = time_s;
    while (position_of(histogram, time_s) >= HISTOGRAM_BINS)
        double_width(histogram);
}

void histogram_count(struct histogram *histogram, double time_s) {
    if (histogram->bins_per_s == 0)
        histogram_begin(histogram, time_s);
    reach(histogram, time_s);
    histogram->bins[(int)position_of(histogram, time_s)]++;
}

void histogram_cover(struct histogram *histogram, double from_s, double to_s) {
    if (histogram->bins_per_s == 0)
        histogram_begin(histogram, from_s);
    if (to_s <= from_s)
        return;

    reach(histogram, to_s);
    double from = position_of(histogram, from_s), to = position_of(histogram, to_s);
    for (int bin = (int)from; bin < (int)to; bin++) {
        double covered_s = ((double)bin + 1 - from) / histogram->bins_per_s;

        histogram->bins[bin] += covered_s;
        from_s += covered_s;
        from = (double)bin + 1;
    }
    histogram->bins[(int)to] += to_s - from_s;
}

double histogram_until(const struct histogram *histogram, double time_s) {
    double end = position_of(histogram, histogram->end_s), amount = 0;
    double until = fmin(position_of(histogram, time_s), end);
    size_t last = (size_t)until;

    if (time_s < histogram->start_s)
        return 0;
    for (size_t bin = 0; bin < last; bin++)
        amount += histogram->bins[bin];

    /* The newest bin is filled only as far as the end. */
    double filled = fmin(1, end - (double)last);
    return amount + histogram->bins[last] * (filled > 0 ? (until - (double)last) / filled : 1);
}
