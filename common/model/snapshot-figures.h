/* The parts of the model that hold no pointers, for snapshots. */
#pragma once

#include "common/base/serializer.h"
#include "common/model/model.h"

void serialize_power_filter(struct serializer *serializer, struct power_filter *filter);
void serialize_scorecards(struct serializer *serializer, struct scorecard cards[N_PREDICTORS]);
void serialize_scoreboard(struct serializer *serializer, struct scoreboard *board);
