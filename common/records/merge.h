/* How a scheduler's record of a job and another record of it make one run. The result is the same
 * in either order, and borrows its phases. Names are left to the caller. */
#pragma once

#include "common/records/run.h"

/* At least one of the two must be the scheduler's. If `is_part`, the other is known to be of a part
 * of the job, however long it took. */
struct run run_merge(const struct run *kept, const struct run *new, bool is_part);
