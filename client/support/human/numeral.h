/* Numbers as people write them: with either decimal mark, and with digits in groups of three. */
#pragma once

#include "client/support/human/spelling.h"

/* Reads the number at `*text` and moves past it. Returns -EINVAL if there is none, -ERANGE if it is
 * too large for a double, and -ENOTUNIQ if its mark may be decimal or may group thousands. */
int numeral_scan(const char **text, struct spelling *spelling, double *ret);

/* Past any white space, of the kinds that spreadsheets put in numbers too. */
const char *numeral_skip_space(const char *text);
