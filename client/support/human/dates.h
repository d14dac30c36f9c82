/* Points in time, as people and spreadsheets write them. One without a zone is in UTC, so that a
 * file means the same wherever it is read, unless the spelling says that it is local. */
#pragma once

#include "client/support/human/spelling.h"

/* Gives Unix time. Returns -EINVAL for what is no time, -ENOTUNIQ if day and month could be either
 * way round, -EDOM for a number that may be a date or a spreadsheet's day, and -ENODATA for one
 * that a spreadsheet has rounded. */
int dates_parse(const char *text, struct spelling *spelling, double *ret);

/* What a time that was read as UTC is, if it was in this machine's zone. UNKNOWN stays so. */
double dates_as_local(double as_utc);
