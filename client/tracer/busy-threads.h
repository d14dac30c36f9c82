/* How many threads this process keeps busy, whether or not they call MPI. All zeros is a start. */
#pragma once

#include "common/base/intmap.h"

#define MAX_BUSY_THREADS 1024

struct busy_threads {
    struct intmap cpu_ns; /* of each thread, by its id, at the latest count */
    int64_t began_ns, counted_ns, process_cpu_ns;
    int64_t held_ns[MAX_BUSY_THREADS + 1]; /* for how long there was each number of them */
};

/* Looks at the time since the last call, and returns the highest number that has held for a tenth
 * of all the time. It is at least 1. The calling thread does not count. */
int busy_threads_count(struct busy_threads *busy);
