/* Lines for the operator, on standard error. Text from the network is escaped. */
#pragma once

#include "common/base/macros.h"

/* Lets a few lines through each minute, and counts the rest. It starts as all zeros. */
struct throttle {
    double minute_ends_s;
    unsigned written, held_back;
};

void log_line(const char *format, ...) PRINTF(1, 2);

/* Returns whether it was written. */
bool log_throttled(struct throttle *throttle, const char *format, ...) PRINTF(2, 3);
