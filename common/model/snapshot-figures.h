/* The parts of the model that hold no pointers, on a tape. See state.h before changing one. */
#pragma once

#include "common/base/serializer.h"
#include "common/model/model.h"

void tape_weighted_average(struct tape *tape, struct weighted_average *average);
void tape_padded_average(struct tape *tape, struct padded_average *padded);
void tape_measure_stats(struct tape *tape, struct measure_stats *stats);
void tape_gauge(struct tape *tape, struct gauge *gauge);
void tape_scorecards(struct tape *tape, struct scorecard cards[N_PREDICTORS]);
void tape_scoreboard(struct tape *tape, struct scoreboard *board);

/* All but the class of its reference. */
void tape_series(struct tape *tape, struct series *series);
