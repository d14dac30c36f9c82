/* Bar charts as inline SVG.
 *
 * Widths are percentages and heights are pixels, with no viewBox. So a chart fits a phone or a
 * sheet of paper while its text keeps its size. */
#pragma once

#include "client/profctl/page/markup.h"

#define MOST_SERIES 4

struct series {
    const char *label, *style;
};

struct bar {
    const char *name; /* users' text; if NULL, the next one stands for it */
    struct shown label;
    double values[MOST_SERIES]; /* UNKNOWN in all if the history does not tell */
    struct shown remark;        /* beside a row */
};

/* A series that is nowhere above 0 is left out of the legend. */
struct bar_chart {
    const char *title, *unit;
    const struct series *series;
    size_t n_series;
    const struct bar *bars;
    size_t n_bars;
};

/* Upright, with each bar's series on top of one another or side by side. */
void chart_stacked_columns(struct buffer *out, const struct bar_chart *chart);
void chart_grouped_columns(struct buffer *out, const struct bar_chart *chart);

/* Lying, stacked, and each under its name. */
void chart_rows(struct buffer *out, const struct bar_chart *chart);

/* For any upright chart: opens the SVG, whose plot is PLOT_HEIGHT high, and closes it. */
#define PLOT_HEIGHT 200
void chart_begin_plot(struct buffer *out, const char *title);
void chart_end_plot(struct buffer *out);

/* A line across the plot with a label at its left, and a label below it. Shares are from the bottom
 * and from the left. */
void chart_rule(struct buffer *out, double share, const char *label);
void chart_foot(struct buffer *out, double share, int line, const char *label);

static inline double chart_y(double share) {
    return PLOT_HEIGHT * (1 - share);
}
