/* What /proc says of one process. It may end at any moment, so nothing here is an error. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct process {
    pid_t pid, parent;
    char name[16];
    bool is_runnable; /* its first thread */
    double threads;
    double cpu_s; /* with that of the children that it has reaped */
    double resident_bytes;
};

bool process_exists(pid_t pid);

/* False if it has gone. */
bool process_read(pid_t pid, struct process *ret);

/* Its threads that have a core or wait for one. */
double process_runnable_threads(const struct process *process);

/* The part of its resident memory that is other processes' share of the same pages, or 0. The
 * kernel walks its page tables for this, which takes some milliseconds for each GiB. */
double process_shared_bytes(const struct process *process);
