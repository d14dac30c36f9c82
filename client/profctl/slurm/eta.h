/* When the jobs in Slurm's queue will start and end. */
#pragma once

#include "client/profctl/queue/forecast.h"
#include "client/profctl/slurm/eta-lengths.h"
#include "client/profctl/slurm/facts.h"

/* Times that cannot be told are UNKNOWN. */
struct eta {
    struct time_range start, end;
    bool has_prediction;
    bool start_is_slurms; /* its own estimate, for a job that the forecast cannot place */
};

/* Gives a result for each of squeue's jobs, of which only the wanted ones are filled in. Free it.
 */
struct eta *eta_find(const struct facts *facts, const struct squeue *squeue, const bool *wanted,
                     const struct length *lengths, double now);

/* Whether Slurm keeps other users' jobs from the caller, so that the queue cannot be played. */
bool eta_queue_is_hidden(const struct facts *facts, const struct squeue *squeue);
