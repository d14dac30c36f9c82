/* Fitting how a quantity depends on size, cores and the request. */
#pragma once

#include "common/predictor/rescale.h"

struct lesson_run {
    struct sample *sample;
    struct setting setting;
    double value, weight;
    bool muted;      /* takes no part in the fits */
    double residual; /* ln(value / what the laws give), less the mean of those not muted */
    struct law_values laws;
};

/* A task's runs, newest first. At least one is not muted. */
struct lesson {
    enum quantity quantity;
    struct lesson_run runs[TREND_MAX_POINTS];
    size_t count;
};

/* Sets the series' laws and level, given its reference, and what they make of every run. A trend
 * that `may_bend` can have a knee. */
void laws_fit(struct series *series, struct lesson *lesson, bool may_bend);
