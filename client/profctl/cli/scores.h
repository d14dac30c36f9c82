/* Scorecards for people: the figures side by side, the coverage curve and the worst tasks. */
#pragma once

#include "common/wire/json.h"

/* `result` has the members "time" and "memory". Each is null, or an object with the scorecard
 * "profd" and any of: the scorecards "requests" and "last_two", "curve", and "worst", an array of
 * scorecards that each have a "task". Every part is printed after a blank line. */
void scores_show(const json_t *result);
