/* What a scheduler has to give out.
 *
 * Jobs are not placed on nodes. A pool is the sum of some nodes' resources, and a job draws on each
 * pool that has all of its partition's nodes. So partitions that share nodes compete for them. */
#pragma once

#include "client/profctl/queue/job.h"
#include "common/nodes/fleet.h"

/* The partition of jobs that name none that is known. */
#define WHOLE_MACHINE 0

struct pool {
    double capacity[N_RESOURCES]; /* INFINITY where it is not known */
    size_t n_nodes;               /* 0 if that is not known */
};

struct partition {
    uint64_t name_key;
    size_t *pools, n_pools; /* the first has just its own nodes */
};

/* All zeros is empty. */
struct machine {
    struct pool *pools;
    struct partition *partitions;
    size_t n_pools, n_partitions, n_nodes;
};

void machine_done(struct machine *machine);
void machine_of_cores(struct machine *machine, double cores);

/* Of the nodes whose cores are known. Returns false if there are none. */
bool machine_of_fleet(struct machine *machine, const struct fleet *fleet);

/* `name_key` is the name's hash_of_string(). */
uint32_t machine_find_partition(const struct machine *machine, uint64_t name_key);

static inline const struct pool *machine_pool(const struct machine *machine, uint32_t partition) {
    return &machine->pools[machine->partitions[partition].pools[0]];
}

/* Sets a job's amounts, of which any may be UNKNOWN. Slurm has accepted the job, so more memory or
 * GPUs than its partition has are taken as all of them. Returns false if it has too few cores. */
bool machine_admit(const struct machine *machine, struct queue_job *job, double cores,
                   double memory_bytes, double gpus);
