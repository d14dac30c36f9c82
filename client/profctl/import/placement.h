/* What a job held on each of its hosts, from a list that may name a host many times.
 * All zeros has no hosts. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/intmap.h"

struct allotment {
    double cores, bytes, gpus;
};

struct placement {
    struct intmap positions; /* from 1, by name */
    struct allotment *hosts;
    size_t count, capacity;
    struct buffer first_host;
    struct allotment total, most; /* the most of each on any one host */
};

void placement_done(struct placement *placement);
void placement_add(struct placement *placement, const char *host, struct allotment allotment);

/* The part of the job's cores that its fullest host has. 1 if it has no cores. */
static inline double placement_fullest_share(const struct placement *placement) {
    return placement->total.cores > 0 ? placement->most.cores / placement->total.cores : 1;
}
