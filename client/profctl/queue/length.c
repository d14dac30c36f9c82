#include "client/profctl/queue/length.h"

#include "common/base/macros.h"

#define MINUTE_S 60.0
#define DAY_S 86400.0

/* The scale of ln(length) where a prediction has no bound, or the job has outlived it. It puts the
 * 95% bound at eight times the point. */
#define WIDE_SCALE 0.7
/* No prediction is taken to be closer than about 3%. */
#define LEAST_SCALE 0.01

static double logit(double probability) {
    return log(probability / (1 - probability));
}

double length_typical_s(const struct length *length, double limit_s) {
    return fmin(length->point_s, limit_s);
}

/* A log-logistic distribution through the point and the bound. */
double length_quantile_s(const struct length *length, double limit_s, double elapsed_s,
                         double probability) {
    /* With nothing known, the job more likely than not takes its limit, but may end at any time. */
    if (!known(length->point_s))
        return fmin(limit_s, elapsed_s + (limit_s - elapsed_s) * probability / 0.45);

    double point_s = fmax(length->point_s, 1);
    double scale = log(length->bound_s / point_s) / logit(length->confidence);
    if (!isfinite(scale))
        scale = WIDE_SCALE;
    scale = fmax(scale, elapsed_s > length->bound_s ? WIDE_SCALE : LEAST_SCALE);

    double odds_of_having_ended = pow(elapsed_s / point_s, 1 / scale);
    double odds = (odds_of_having_ended + probability) / (1 - probability);
    return fmin(fmax(point_s * pow(odds, scale), elapsed_s), limit_s);
}

double head_start_unbounded_share(double length_s) {
    return 1 - log(fmax(length_s, MINUTE_S) / MINUTE_S) / log(DAY_S / MINUTE_S);
}

double head_start_share(double length_s) {
    return fmax(head_start_unbounded_share(length_s), 0);
}
