/* Divides a prediction's time among the task's phases, each with its own load. */
#pragma once

#include "common/predictor/learned.h"

/* The prediction has its time. `task` may be NULL. */
void phase_costs_predict(const struct task *task, const struct question *question,
                         const struct run_context *asked, struct prediction *prediction);
