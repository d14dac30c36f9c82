/* The runs behind a prediction and its distribution, for people. */
#pragma once

#include "common/wire/json.h"

/* `params` are those of `explain`, and `result` is its answer. That of `query` shows nothing. */
void explanation_show(const json_t *params, const json_t *result);
