/* A Slurm job's peak memory, which sacct gives only for each step. */
#pragma once

#include "client/profctl/import/sacct-entry.h"

/* All zeros has no steps. Bytes are per node unless said otherwise. */
struct sacct_memory {
    double largest_step_bytes;
    double largest_srun_bytes;
    double
        resident_bytes; /* of the batch, extern and interactive steps, which last the whole job */
    double largest_allocation_bytes, most_nodes;

    struct memory_change {
        double at, bytes; /* over all nodes; negative where a step of srun ends */
    } * changes;
    size_t n_changes, capacity;

    double untimed_s; /* the least that the steps of srun without a start and an end took in all */
    bool lacks_tasks;
};

void sacct_memory_done(struct sacct_memory *memory);

void sacct_memory_add_step(struct sacct_memory *memory, const struct sacct_entry *step,
                           bool is_sruns);

/* On the node that was given the most. UNKNOWN unless the job's allocation is shown. */
double sacct_memory_limit_bytes(const struct sacct_memory *memory, const struct sacct_entry *job);

/* The columns without which the peak cannot be told, or NULL. */
const char *sacct_memory_lack(const struct sacct_memory *memory, const struct sacct_entry *job);

/* On the fullest node, or UNKNOWN. */
double sacct_memory_peak_bytes(struct sacct_memory *memory, const struct sacct_entry *job);
