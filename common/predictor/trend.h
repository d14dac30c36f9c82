/* How a quantity grows with the input's size. All zeros is no trend.
 *
 * A straight line and a power law are fitted by least squares, and the one closer to the runs
 * is used. A line that bends down replaces it only if it is clearly closer. */
#pragma once

#include "common/base/macros.h"
#include "common/stats/fit.h"

#define TREND_MAX_POINTS 64

struct trend_point {
    double size, log_size, value, log_value, weight;
};

enum trend_form {
    TREND_NONE,
    TREND_LINE,
    TREND_POWER,   /* a line through the logarithms */
    TREND_KNEE,    /* the lower of two lines, for what levels off */
    TREND_PLATEAU, /* the same, but the second is a line in 1 / size */
};

struct trend_line {
    double x, y, slope;
};

struct trend {
    enum trend_form form;
    struct trend_line line, beyond;
    double plateau_from; /* the size */
    double error;        /* the mean square of ln(value / trend) */
};

/* The points must be in order of size. `prior_exponent` is the power of size that is assumed as far
 * as they do not show another. */
struct trend trend_fit(const struct trend_point *points, size_t count, double prior_exponent,
                       bool may_bend);

/* The trend must have a form. */
double trend_at(const struct trend *trend, double size);

/* The slope that a fit on size has when it is pulled towards proportion by the least ridge. */
double size_fit_slope(const struct fit *fit);

/* The line's value, kept above a tenth of what proportion would give. */
double size_fit_at(const struct fit *fit, double slope, double size);
