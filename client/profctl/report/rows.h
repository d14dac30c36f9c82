/* The rows of a report, as profctl-report(1) describes them. */
#pragma once

#include "client/profctl/report/tallies.h"

/* Writes the array of that grouping, with the rows that waste most first and at most `limit` of
 * them. Returns how many there are in all. */
size_t rows_encode(struct writer *writer, struct tallies *tallies, enum grouping by,
                   enum waste_order order, double limit);

/* Writes the member "total". */
void rows_encode_total(struct writer *writer, const struct tallies *tallies);
