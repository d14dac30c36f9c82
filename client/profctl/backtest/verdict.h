/* Whether profd beats the requests on a history, and where it does not. */
#pragma once

#include "client/profctl/backtest/replay.h"

/* Writes the member "verdict". */
void verdict_encode(struct writer *writer, const struct replay *replay);

/* Says that member in a sentence or two. */
void verdict_show(const json_t *verdict);
