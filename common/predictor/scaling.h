/* Fitting how a quantity depends on size, width, clock and the request. */
#pragma once

#include "common/predictor/rescale.h"

struct fit_run {
    struct sample *sample;
    struct run_context context;
    double value, weight;
    bool is_excluded; /* takes no part in the fits */
    bool is_censored; /* nor does this: it was cut short below what they give */
    double residual;  /* ln(value / what the scaling gives), less the mean of those included */
    struct scaling_values scaling;
};

/* A task's runs, newest first. At least one is included. */
struct fit_input {
    enum quantity quantity;
    struct fit_run runs[TREND_MAX_POINTS];
    size_t count;
    struct width_curve widths; /* what the series points to during the fit */
};

/* Sets the series' scaling and level, given its reference, and every run's residual. A trend
 * that `may_bend` can have a knee. */
void scaling_fit(struct series *series, struct fit_input *input, bool may_bend);
