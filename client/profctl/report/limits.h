/* A task's limits, from the daemon or from a model that has learned a history in its place. */
#pragma once

#include "client/profctl/cli/command.h"
#include "client/profctl/import/backlog.h"
#include "common/model/model.h"

void limits_learn(struct model *model, const struct backlog *runs);

/* `question` is as `query` takes it. The daemon is asked if `model` is NULL. */
int limits_find(struct invocation *invocation, struct model *model, json_t *question,
                double limits[static N_QUANTITIES]);
