/* Adds up parts of a job, with no rank twice, to a run. */
#pragma once

#include "common/records/run.h"
#include "common/trace/part.h"

/* The parts must be settled and have events. Returns how many ranks they hold. */
int tally_run(const struct states *states, const struct part *const *parts, size_t count,
              struct run *run, struct error *error);
