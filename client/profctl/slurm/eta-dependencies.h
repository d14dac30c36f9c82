/* Which of Slurm's waiting jobs wait for which others to end: by a dependency, or by their array's
 * throttle. */
#pragma once

#include "client/profctl/queue/forecast.h"
#include "client/profctl/slurm/squeue.h"

/* The forecast has a job for each of squeue's, in the same order. One whose dependency cannot be
 * followed never becomes eligible. */
void eta_add_dependencies(struct queue_forecast *forecast, const struct squeue *squeue);
