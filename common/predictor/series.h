/* What a task's kept runs show about one quantity: how it depends on size, width, clock and the
 * request, where its level has shifted, and how much it varies. All zeros is an empty series.
 *
 * Runs are counted from the newest, which has age 0, and only if they have the quantity. */
#pragma once

#include "common/predictor/constants.h"
#include "common/predictor/trend.h"
#include "common/predictor/width-curve.h"
#include "common/stats/average.h"

/* Multiplying the runs of that age and older by the factor brings them to today's level. */
struct shift {
    uint32_t age; /* 0 if there is no shift */
    double factor;
};

/* Every task has two, so the small members lie together. */
struct series {
    struct trend trend;
    struct width_curve *widths; /* NULL if the runs show none; owned, except during a fit */

    /* Time only. */
    double sensitivity; /* the share of its time at the node's own clock that follows the clock */
    double request_exponent;
    /* What stands for the clock of a node that declares none, or 0; and the class that showed it.
     */
    double top_mhz;
    uint32_t top_mhz_class;
    bool per_core; /* the trend is in size per usable core, and there is no curve of widths */
    bool knows_sensitivity;
    bool has_gpu_runs;

    /* Runs are compared in a context with every figure that any of them has. The scaling gives
     * exp(log_level) there. */
    struct run_context reference;
    double log_level;

    struct shift pause, step;
    uint8_t runs, runs_since_fit;
    bool has_outlier; /* one run that is far from all the others */
    bool outlier_is_high;
    uint16_t outlier_age;

    /* Of the residuals: the logarithms of the runs over what the scaling gives. */
    bool steady; /* they are small, and one says nothing about the next */
    struct padded_average residual;
    double squares, freedom; /* their weighted sum of squares, and its degrees of freedom */
};

static inline bool series_is_outlier(const struct series *series, size_t age) {
    return series->has_outlier && age == series->outlier_age;
}

static inline bool series_has_axis(const struct series *series, enum width_axis axis) {
    return series->widths && !width_curve_is_flat(series->widths) && series->widths->axis == axis;
}

static inline bool series_compares_cores(const struct series *series) {
    return series->per_core || (series->widths && !width_curve_is_flat(series->widths));
}

/* Whether the fits account for what differs between the resources of two runs. */
static inline bool series_compares_resources(const struct series *series,
                                             const struct run_context *a,
                                             const struct run_context *b) {
    return (series_compares_cores(series) || !islessgreater(a->cores, b->cores)) &&
           (series_has_axis(series, AXIS_GPUS) || !islessgreater(a->gpus, b->gpus));
}

/* Whether its level differs with the size, the width or the clock. */
static inline bool series_has_scaling(const struct series *series) {
    return series->trend.form != TREND_NONE || series->widths || series->top_mhz > 0;
}

static inline bool shift_applies_to(const struct shift *shift, size_t age) {
    return shift->age > 0 && age >= shift->age;
}

static inline bool series_has_shift(const struct series *series, size_t age) {
    return shift_applies_to(&series->pause, age) || shift_applies_to(&series->step, age);
}

/* The step's part in series_shift(). */
static inline double series_step(const struct series *series, size_t age) {
    return shift_applies_to(&series->step, age) ? series->step.factor : 1;
}

/* The factor that brings a run of that age to today's level. */
static inline double series_shift(const struct series *series, size_t age) {
    return (shift_applies_to(&series->pause, age) ? series->pause.factor : 1) *
           series_step(series, age);
}

/* How much a run of that age still counts for having been before a pause. */
static inline double series_relevance(const struct series *series, size_t age) {
    return shift_applies_to(&series->pause, age) ? BEFORE_PAUSE_WEIGHT : 1;
}
