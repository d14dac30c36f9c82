/* One attempt of a Slurm job, with its steps folded in, and the run that it stands for. */
#pragma once

#include "client/profctl/import/import-file.h"
#include "client/profctl/import/sacct-memory.h"
#include "client/profctl/import/sacct-power.h"

/* Set the first group, and zero the rest. */
struct sacct_job {
    struct sacct_entry entry;
    enum attempt_start start;

    bool has_steps, has_failed_step, has_oom_step, has_warned_step;
    double steps_cpu_s, largest_killed_step_bytes;
    struct sacct_memory memory;
    struct sacct_power power;
};

void sacct_job_done(struct sacct_job *job);

/* `name` is what follows the dot in the step's id. */
void sacct_job_add_step(struct sacct_job *job, const char *name, const struct sacct_entry *step);

/* Gives the row its figures, outcome and times, but none that its record has already. Its energy is
 * left to node_energy_offer(). */
void sacct_job_to_row(struct sacct_job *job, struct row *row);
