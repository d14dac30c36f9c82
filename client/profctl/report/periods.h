/* Waste over time, in a unit of the calendar that gives few enough periods to draw. */
#pragma once

#include "client/profctl/report/tallies.h"

/* Writes "period", such as "week", and the array "periods". That has an item with `began_at` for
 * each from the first job's end to the last's, in UTC, and is empty if no job has a date. */
void periods_encode(struct writer *writer, const struct tallies *tallies);
