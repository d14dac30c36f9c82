/* What each task's jobs have asked for. */
#pragma once

#include "client/profctl/import/backlog.h"

/* An array with an item for each `task`, which has the request of its `latest` run. Runs that
 * failed or were cancelled show no need, and do not count. */
json_t *requests_by_task(const struct backlog *runs);

/* Raises each request of the question to the task's largest that is below the limit. Returns
 * whether any has risen. */
bool requests_raise(const json_t *task, const double limits[static N_QUANTITIES], json_t *question);
