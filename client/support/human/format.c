#include "client/support/human/format.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static struct shown show(const char *format, ...) PRINTF(1, 2);

static struct shown show(const char *format, ...) {
    struct shown shown;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(shown.text, sizeof shown.text, format, arguments);
    va_end(arguments);
    return shown;
}

static struct shown three_digits(double value, const char *unit) {
    double size = fabs(value);

    if (size < 0.9995 || size >= 1e6)
        return show("%.3g%s", value, unit);
    return show("%.*f%s", size < 9.995 ? 2 : size < 99.95 ? 1 : 0, value, unit);
}

static struct shown scaled(double value, double step, const char *const *units) {
    for (; fabs(value) >= step - 0.5 && units[1]; units++)
        value /= step;
    return three_digits(value, *units);
}

static struct shown duration(double seconds) {
    double minutes = round(seconds / 60), hours = round(seconds / 3600);

    if (seconds != 0 && fabs(seconds) < 0.9995)
        return scaled(seconds * 1e9, 1000, (const char *[]){" ns", " us", " ms", NULL});
    if (seconds < 99.95)
        return three_digits(seconds, " s");
    if (round(seconds) < 3600)
        return show("%.0fm %02.0fs", floor(round(seconds) / 60), fmod(round(seconds), 60));
    if (minutes < 48 * 60)
        return show("%.0fh %02.0fm", floor(minutes / 60), fmod(minutes, 60));
    if (hours < 1000 * 24)
        return show("%.0fd %02.0fh", floor(hours / 24), fmod(hours, 24));
    return three_digits(hours / 24, " days");
}

static struct shown date(double unix_time) {
    time_t seconds = (time_t)unix_time;
    struct shown shown;
    struct tm fields;

    strftime(shown.text, sizeof shown.text, "%F %R UTC", gmtime_r(&seconds, &fields));
    return shown;
}

struct shown format_figure(enum unit unit, double value) {
    static const char *const bytes[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL};
    static const char *const bits[] = {" bit/s", " kbit/s", " Mbit/s", " Gbit/s", " Tbit/s", NULL};

    if (!known(value))
        return show("-");

    switch (unit) {
    case UNIT_SECONDS:
        return duration(value);
    case UNIT_BYTES:
        return fabs(value) < 1023.5 ? show("%.0f B", value) : scaled(value, 1024, bytes);
    case UNIT_BYTES_PER_S:
        return scaled(value * 8, 1000, bits);
    case UNIT_MHZ:
        return scaled(value, 1000, (const char *[]){" MHz", " GHz", NULL});
    case UNIT_WATTS:
        return scaled(value, 1000, (const char *[]){" W", " kW", " MW", NULL});
    case UNIT_JOULES:
        if (value != 0 && fabs(value) < 0.9995)
            return scaled(value * 1e6, 1000, (const char *[]){" uJ", " mJ", NULL});
        if (value >= 3.6e6)
            return scaled(value / 3.6e6, 1000, (const char *[]){" kWh", " MWh", " GWh", NULL});
        return scaled(value, 1000, (const char *[]){" J", " kJ", " MJ", NULL});
    case UNIT_SHARE:
        return show("%.1f%%", value * 100);
    case UNIT_UNIX_TIME:
        return date(value);
    default:
        return value == floor(value) && fabs(value) < 1e15 ? show("%.0f", value)
                                                           : show("%.4g", value);
    }
}

struct shown format_count(double count, const char *noun) {
    return show("%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

struct shown format_rounded(double value) {
    return fabs(value) >= 1e6 && fabs(value) < 1e15 ? show("%.0f", value) : three_digits(value, "");
}
