/* A prediction's power and energy: by the class's curve, and the task's own measured energy. */
#pragma once

#include "common/predictor/learned.h"

/* The prediction has its phases, priced by the class's curve. `task` may be NULL. Its
 * runs count if they were on `original`: the class, or the one that an imagined class is like. */
void energy_predict(const struct task *task, const struct node_class *original,
                    const struct run_context *asked, struct prediction *prediction);
