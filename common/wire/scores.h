/* Scores as JSON. profctl-backtest(1) lists the members. */
#pragma once

#include "common/scoring/scoreboard.h"
#include "common/wire/writer.h"

/* "time" or "memory". */
const char *quantity_name(enum quantity quantity);

/* Each writes the member "time" or "memory", which is null if no run was judged. */
void scoreboard_encode(struct writer *writer, enum quantity quantity,
                       const struct scoreboard *board, const struct worst_tasks *worst);
void task_cards_encode(struct writer *writer, enum quantity quantity,
                       const struct scorecard cards[N_PREDICTORS]);
