/* How a file or a person spells what could be read in two ways, such as 1,234 and 01/02/2024.
 *
 * A value that can only be read in one way is always read so, and is noted as proof. All zeros
 * settles nothing, so ambiguous values are refused. */
#pragma once

#include <stdbool.h>

/* Sets of these. A value is read in a way if that is the only one in the set. */
enum {
    SPELT_DECIMAL_POINT = 1 << 0,
    SPELT_DECIMAL_COMMA = 1 << 1,
    SPELT_DAY_FIRST = 1 << 2,
    SPELT_MONTH_FIRST = 1 << 3,
    SPELT_UNIX_TIME = 1 << 4,    /* plain numbers are no spreadsheet's day numbers */
    SPELT_BINARY_BYTES = 1 << 5, /* 1 KB is 1,024 bytes */
    SPELT_LOCAL_TIME = 1 << 6,   /* a time without a zone is in this machine's */
    SPELT_WITHOUT_ZONE = 1 << 7, /* only ever proved: some time had no zone */

    SPELT_DECIMALS = SPELT_DECIMAL_POINT | SPELT_DECIMAL_COMMA,
    SPELT_DATES = SPELT_DAY_FIRST | SPELT_MONTH_FIRST,
};

struct spelling {
    unsigned settled;
    unsigned proved;
    char usual_mark;        /* taken as decimal while that is not settled either way */
    const char *plain_unit; /* of a number that has none, such as "ms"; NULL for the wire's */
};

#define SPELLING_OF_COMMAND_LINE                                                                   \
    ((struct spelling){.settled = SPELT_DECIMAL_POINT | SPELT_UNIX_TIME})

/* Lets the proof so far settle what the user has not. */
static inline void spelling_settle(struct spelling *spelling) {
    unsigned open = SPELT_UNIX_TIME;

    if (!(spelling->settled & SPELT_DECIMALS))
        open |= SPELT_DECIMALS;
    if (!(spelling->settled & SPELT_DATES))
        open |= SPELT_DATES;
    spelling->settled |= spelling->proved & open;
}
