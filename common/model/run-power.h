/* What a run's measured energy teaches about its class's power. */
#pragma once

#include "common/history/task.h"

/* Does nothing unless the run has energy, a node and a load, and does it once for each run. */
void run_power_teach_class(const struct task *task, struct sample *sample, struct puller puller);
