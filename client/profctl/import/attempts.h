/* Tells apart the rows of sacct that share a job's id: an attempt that is listed again, a restart,
 * and another job that got the id after it wrapped or Slurm lost its state.
 *
 * A job's attempts must come oldest first, as sacct lists them. All zeros has seen none. */
#pragma once

#include "client/profctl/import/sacct-entry.h"
#include "common/base/buffer.h"
#include "common/base/intmap.h"

struct attempts {
    struct intmap latest; /* positions from 1, by job */
    struct attempt *items;
    size_t count, capacity;
};

void attempts_done(struct attempts *attempts);

enum attempt_start {
    START_AFRESH,
    START_AFTER_ATTEMPTS, /* it may have gone on from their checkpoints */
    START_AFTER_RESIZE,
};

/* Takes note of an attempt that has ended. `id` holds the job's, "slurm:CLUSTER:JOBID", and is
 * completed to the attempt's. */
enum attempt_start attempts_identify(struct attempts *attempts, const struct sacct_entry *entry,
                                     const char *task, struct buffer *id);
