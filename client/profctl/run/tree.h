/* What this process's descendants use at one moment. All zeros is a tree not yet looked at. */
#pragma once

#include "client/profctl/run/process.h"
#include "common/base/intmap.h"

struct tree_usage {
    double cpu_s; /* so far, of those alive and all that they have reaped */
    double memory_bytes;
    double runnable_threads;
    bool has_srun; /* whose tasks are the children of Slurm's daemons */
};

struct tree {
    struct process *members; /* parents first */
    size_t count, capacity;
    struct intmap strangers;    /* from other processes' pids to their inodes in /proc */
    struct intmap shared_bytes; /* from members' pids to the latest figure plus 1 */
    double next_walk_at_s;      /* by system_uptime_s() */
};

void tree_done(struct tree *tree);

/* `left_out` is a child that does not count. Memory is exact only where it may pass `peak_bytes`.
 */
struct tree_usage tree_measure(struct tree *tree, pid_t left_out, double peak_bytes);
