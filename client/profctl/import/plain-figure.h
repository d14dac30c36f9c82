/* Figures in what programs write, where there is only one way to spell them. */
#pragma once

#include "common/base/macros.h"

/* UNKNOWN if the text is NULL, or is not one number. */
double plain_figure(const char *text);

/* For logs that write 0 or -1 for what they do not know. */
static inline double if_positive(double figure) {
    return figure > 0 ? figure : UNKNOWN;
}
