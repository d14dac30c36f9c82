/* The parts of the model that hold no pointers, in a serializer. See state.h before changing one.
 */
#pragma once

#include "common/base/serializer.h"
#include "common/model/model.h"

void serialize_weighted_average(struct serializer *serializer, struct weighted_average *average);
void serialize_padded_average(struct serializer *serializer, struct padded_average *padded);
void serialize_measure_stats(struct serializer *serializer, struct measure_stats *stats);
void serialize_power_filter(struct serializer *serializer, struct power_filter *filter);
void serialize_scorecards(struct serializer *serializer, struct scorecard cards[N_PREDICTORS]);
void serialize_scoreboard(struct serializer *serializer, struct scoreboard *board);

/* All but the class of its reference. */
void serialize_series(struct serializer *serializer, struct series *series);
