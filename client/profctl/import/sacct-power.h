/* A Slurm job's clock, energy and use of GPUs, which sacct gives only for each step. */
#pragma once

#include "client/profctl/import/sacct-entry.h"

/* All zeros has no steps. */
struct sacct_power {
    double capped_s, capped_megacycles; /* of the steps of srun that asked for a clock */
    double script_mhz;

    bool sruns_have_energy;
    double whole_job_j;    /* by a step that held all the nodes all the time */
    double wide_j, wide_s; /* of the others that held all the nodes */

    bool has_gpu_use;
    double gpu_s;
};

void sacct_power_add_step(struct sacct_power *power, const struct sacct_entry *job,
                          const struct sacct_entry *step, bool is_sruns);

/* Each may be UNKNOWN. */
double sacct_power_mhz(const struct sacct_power *power, const struct sacct_entry *job);
double sacct_power_gpu_s(const struct sacct_power *power, const struct sacct_entry *job);

/* What the job's nodes drew while it ran, whoever else was on them. */
double sacct_power_node_energy_j(const struct sacct_power *power, const struct sacct_entry *job);
