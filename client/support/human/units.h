/* Figures with units, as people type them: 90m, 1-02:03:00, 4GiB, 10Gbit, 95%. */
#pragma once

#include "client/support/human/spelling.h"
#include "common/wire/field.h"

/* The errors are those of numeral_scan(). */
int units_parse(enum unit unit, const char *text, struct spelling *spelling, double *ret);

/* How many of the wire's unit a word such as "ms" stands for. UNKNOWN if it is no such unit. */
double units_scale(enum unit unit, const char *word);

/* Such as "a duration such as 90s, 1h30m or 01:30:00". */
const char *units_describe(enum unit unit);
