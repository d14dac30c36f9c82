/* The one rule for what a job can be killed at. docs/limits.md gives it in words.
 *
 * A bound is a quantile, which some jobs are meant to pass. A limit starts from the most that any
 * like run needed, and no run is an outlier to it. */
#pragma once

#include "common/predictor/predict.h"

/* Gives the limits for a prediction that has its bounds and notes. A limit is UNKNOWN where the
 * evidence is too thin. `task` is NULL if it has never run. */
void limits_find(const struct task *task, const struct question *question,
                 const struct prediction *prediction, double limits[static N_QUANTITIES]);
