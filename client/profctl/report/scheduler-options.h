/* A job's request, as its scheduler takes it. */
#pragma once

#include "common/wire/json.h"

struct job_change {
    double cores, limit_s, limit_bytes; /* UNKNOWN for no change. Memory is for each node */
    /* What the job has now, which some options must repeat. Each may be UNKNOWN. */
    double had_cores, had_gpus, had_nodes;
};

/* Such as "pbs", by how an imported job's id begins. NULL if it does not tell. */
const char *scheduler_of_id(const char *id);

/* Slurm's, unless `name` is another scheduler's. Gives "" for no change. Free it. */
char *scheduler_options(const char *name, const struct job_change *change);

/* "--time=... --mem=...", without one that is UNKNOWN. Free it. */
char *sbatch_limits(double limit_s, double limit_bytes);

/* The values of those two, or JSON's null. */
json_t *sbatch_time(double limit_s);
json_t *sbatch_memory(double limit_bytes);
