/* What the daemon's `task.slack` would say of a history, had it kept every run. */
#pragma once

#include "client/profctl/import/backlog.h"
#include "common/model/model.h"

/* Teaches the model the runs, and returns an array with an item for each task. */
json_t *recount_slack(const struct backlog *runs, struct model *model);
