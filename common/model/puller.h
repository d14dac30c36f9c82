/* Who a run speaks for when it teaches something that all share. */
#pragma once

#include "common/model/model.h"
#include "common/stats/pull.h"

/* The run's user, or the owner of its task, or else the task: never who reported it. The run of a
 * site's second user takes back what the first had moved beyond one user's reach. */
struct puller model_admit_puller(struct model *model, const struct run *run);
