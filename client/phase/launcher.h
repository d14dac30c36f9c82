/* What mpiexec or srun has told this process. */
#pragma once

#include <stdlib.h>

/* -1 unless it was started as an MPI rank. */
static inline int launcher_rank(void) {
    const char *rank = getenv("PMIX_RANK");

    if (!rank)
        rank = getenv("PMI_RANK");
    return rank ? (int)strtol(rank, NULL, 10) : -1;
}
