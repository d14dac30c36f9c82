/* The work that a cpu_score times. Scores are in users' stores, so it must stay as it is.
 *
 * Each piece takes some tens of microseconds, so that most run between two interruptions. */
#pragma once

#include <stdint.h>

#define N_WORKLOADS 4
#define CHASE_LINKS 32768

struct workspace {
    uint32_t links[CHASE_LINKS]; /* one cycle, too large for a first-level cache */
    uint64_t state;              /* every piece starts from it and adds its result */
};

void workspace_init(struct workspace *workspace);

extern void (*const workloads[N_WORKLOADS])(struct workspace *workspace);
