/* Which readings are worth the daemon's keeping for ever. All zeros is a meter that has sent none.
 */
#pragma once

#include "common/records/spec.h"

struct reading_filter {
    struct sent_reading {
        double at_s, power_w;
        double pause_s;  /* before the same is sent again; 0 if none was sent */
    } last[POWER_KNOTS]; /* by the knot nearest to the load */
};

bool reading_filter_wants(const struct reading_filter *filter, double now_s, double load,
                          double power_w);
void reading_filter_note_sent(struct reading_filter *filter, double now_s, double load,
                              double power_w);
