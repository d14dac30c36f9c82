#include "client/profctl/import/sacct-power.h"

/* Slurm counts whole seconds, at both ends. */
#define ROUNDING_S 2
/* Steps that cover this much of a job show its mean power. */
#define TELLING_SHARE 0.9

static void add_energy(struct sacct_power *power, const struct sacct_entry *job,
                       const struct sacct_entry *step, bool is_sruns) {
    /* The batch step measures only the first node. */
    double nodes = known_or(step->nodes, is_sruns ? known_or(job->nodes, 1) : 1);

    power->sruns_have_energy |= is_sruns;
    if (nodes < job->nodes)
        return;
    if (step->elapsed_s >= job->elapsed_s - ROUNDING_S)
        power->whole_job_j = fmax(power->whole_job_j, step->energy_j);
    else if (step->elapsed_s > 0) {
        power->wide_j += step->energy_j;
        power->wide_s += step->elapsed_s;
    }
}

void sacct_power_add_step(struct sacct_power *power, const struct sacct_entry *job,
                          const struct sacct_entry *step, bool is_sruns) {
    if (!is_sruns)
        power->script_mhz = fmax(power->script_mhz, step->mhz);
    else if (known(step->mhz * step->elapsed_s)) {
        power->capped_s += step->elapsed_s;
        power->capped_megacycles += step->mhz * step->elapsed_s;
    }

    if (known(step->energy_j))
        add_energy(power, job, step, is_sruns);

    if (known(step->busy_gpus * step->elapsed_s)) {
        power->has_gpu_use = true;
        power->gpu_s += step->busy_gpus * step->elapsed_s;
    }
}

/* The clock is the job's if it held for most of the job's time. */
double sacct_power_mhz(const struct sacct_power *power, const struct sacct_entry *job) {
    if (power->capped_s > 0 && 2 * power->capped_s >= job->elapsed_s)
        return round(power->capped_megacycles / power->capped_s);
    return power->script_mhz > 0 ? power->script_mhz : job->mhz;
}

/* The samples need not have been taken at once, so their sum can pass what the GPUs can give. */
double sacct_power_gpu_s(const struct sacct_power *power, const struct sacct_entry *job) {
    double gpu_s = power->has_gpu_use ? power->gpu_s : job->busy_gpus * job->elapsed_s;

    return known(gpu_s) && job->gpus != 0 ? round(fmin(gpu_s, job->gpus * job->elapsed_s))
                                          : UNKNOWN;
}

/* Without PrologFlags=contain, the job's own figure is the sum of its steps of srun. That counts
 * twice where they overlap, and leaves out the time between them. */
double sacct_power_node_energy_j(const struct sacct_power *power, const struct sacct_entry *job) {
    /* The nodes went on drawing while the job was suspended. */
    if (job->ended_at - job->started_at > job->elapsed_s + ROUNDING_S)
        return UNKNOWN;
    if (known(job->energy_j) && !power->sruns_have_energy)
        return job->energy_j;
    if (power->whole_job_j > 0)
        return power->whole_job_j;
    return power->wide_s >= TELLING_SHARE * job->elapsed_s
               ? power->wide_j / power->wide_s * job->elapsed_s
               : UNKNOWN;
}
