/* A job as a batch scheduler sees it. */
#pragma once

#include <stdint.h>

#include "common/base/macros.h"

enum resource {
    RESOURCE_CORES,
    RESOURCE_MEMORY_MIB,
    RESOURCE_GPUS,
    N_RESOURCES,
};

/* Amounts are whole numbers, so that sums of them are exact. */
struct demand {
    double amounts[N_RESOURCES];
    double limit_s;
};

/* A scheduler's jobs lie in one array, whose order breaks ties. */
struct queue_job {
    struct demand demand;
    double rank;  /* lower goes first: the time of submission, less any head start or other lead */
    double run_s; /* within the limit. No decision depends on it */
    double started_at; /* UNKNOWN while it waits */
    uint32_t partition, user;

    /* For waiting.c. */
    struct queue_job *before, *after;
    struct demand least;
};
