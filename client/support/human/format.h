/* Figures for people: three significant digits, in a unit that suits their size. */
#pragma once

#include "common/wire/field.h"

/* Returned by value, so that several can be arguments of one call. */
struct shown {
    char text[48];
};

/* An unknown figure is "-". */
struct shown format_figure(enum unit unit, double value);

/* Such as "1 run" and "3 runs". */
struct shown format_count(double count, const char *noun);

/* A figure whose unit the caller adds. Large ones keep all their whole digits. */
struct shown format_rounded(double value);
