/* What is known of a run before its command starts. */
#pragma once

#include "client/profctl/cli/command.h"

/* Turns the options into a run without measurements, from the input files, Slurm and this machine.
 * It may still lack its cores. Only a mistake in the options is an error. */
int description_complete(struct invocation *invocation, const char *socket);

/* Unless an option or Slurm gave them, the cores are the threads that MPI ranks kept busy or, if
 * that is 0, those that this process may use. */
void description_fill_cores(json_t *record, double busy_threads);

/* For a command that turned out to run srun: the cap that Slurm puts on its steps. */
void description_fill_clock_of_steps(json_t *record);

/* The parameters of a `query` about that run. */
json_t *description_to_question(json_t *record);
