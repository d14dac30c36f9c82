/* The parts of the model that point to no other part, for snapshots. */
#pragma once

#include "common/base/serializer.h"
#include "common/model/model.h"

void serialize_power_filter(struct serializer *serializer, struct power_filter *filter);
void serialize_scorecards(struct serializer *serializer, struct scorecard cards[N_PREDICTORS]);
void serialize_worst_candidates(struct serializer *serializer, struct worst_candidates *worst);
void serialize_group_scores(struct serializer *serializer, struct group_scores *group);
void serialize_scoreboard(struct serializer *serializer, struct scoreboard *board);
