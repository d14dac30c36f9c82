/* The one rule for what a job can be killed at. docs/limits.md gives it in words.
 *
 * A bound is a quantile, which some jobs are meant to pass. A limit starts from the most that any
 * like run needed, and no run is an outlier to it. */
#pragma once

#include "common/model/estimate.h"

struct limit_question {
    const struct task *task; /* NULL if it has never run */
    const union shape *shape;
    const struct setting *setting;
    bool needs_same_script; /* since its name is generic */
    uint64_t script_key;
    double elapsed_s;
};

/* A limit is UNKNOWN where the evidence is too thin. `bounds` are the prediction's. */
void limits_find(const struct limit_question *question, const double bounds[static N_QUANTITIES],
                 double limits[static N_QUANTITIES]);
