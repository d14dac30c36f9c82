/* What one of a command's files leaves for the next, since a job's records may lie in several.
 * All zeros is the start of the first. */
#pragma once

#include "client/profctl/import/attempts.h"
#include "client/profctl/import/reruns.h"
#include "common/wire/json.h"

struct carryover {
    struct attempts attempts; /* of Slurm's jobs */
    struct reruns reruns;     /* of other schedulers' */
    struct intmap deleted;    /* the jobs that PBS was told to delete, until they end */
    json_t *parallel_tasks;   /* what Grid Engine's tasks used, until their job ends; may be NULL */
    size_t files_with_omissions;
};

static inline void carryover_done(struct carryover *carryover) {
    attempts_done(&carryover->attempts);
    reruns_done(&carryover->reruns);
    intmap_done(&carryover->deleted);
    json_decref(carryover->parallel_tasks);
}
