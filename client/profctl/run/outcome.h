/* Why a command ended, as far as its status and its surroundings tell. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Figures that are not known are UNKNOWN. */
struct ending {
    int status;        /* as from wait() */
    sigset_t received; /* by the wrapper */
    double time_left_s, requested_s;
    double peak_memory_bytes, requested_bytes;
    double memory_kills; /* in its cgroup while it ran */
    bool owns_cgroup;    /* so whatever was killed there was the job's */
};

/* The word for a run's `outcome`. */
const char *outcome_of(const struct ending *ending);

/* How many processes the kernel has killed for memory in this process's cgroup, or UNKNOWN. `root`
 * goes before /proc and /sys. */
double outcome_count_memory_kills(const char *root);
