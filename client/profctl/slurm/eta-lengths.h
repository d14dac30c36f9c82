/* How long the jobs in Slurm's queue will run.
 *
 * profd tells an ordinary user only of their own tasks. For the others there is the hook's word in
 * the admin comment, which squeue shows to everyone. */
#pragma once

#include "client/profctl/cli/command.h"
#include "client/profctl/queue/length.h"
#include "client/profctl/slurm/squeue.h"

/* A length for each of squeue's jobs. Free them. If profd cannot be asked, this says so and goes on
 * without it. */
struct length *eta_find_lengths(struct invocation *invocation, const struct squeue *squeue);
