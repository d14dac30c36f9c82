/* What a task should request. */
#pragma once

#include "common/records/run.h"
#include "common/wire/json.h"

/* How often limits are made to hold. */
#define ADVICE_CONFIDENCE 0.99

/* The parameters of a `query` about a report's task, as it ran last. */
json_t *advice_question(const json_t *task, double confidence);

/* Gives the task the limits and any cut in its cores, in figures and as options. */
void advice_put(json_t *task, const double limits[static N_QUANTITIES]);
