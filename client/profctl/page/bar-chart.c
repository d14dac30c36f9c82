#include "client/profctl/page/bar-chart.h"

#include <stdio.h>

#include "common/base/text.h"

/* In pixels. */
#define LINE_HEIGHT 15
#define ROW_HEIGHT 36
#define ROW_BAR_HEIGHT 12

/* What fits a phone. */
#define MOST_FOOT_LABELS 5
#define MOST_NAME_CHARACTERS 20

#define MOST_RULES 5
#define BAR_FILL 0.8
#define WIDEST_BAR 0.12

void chart_begin_plot(struct buffer *out, const char *title) {
    buffer_printf(
        out,
        "<div class=\"plot\"><svg role=\"img\" aria-label=\"%s\" width=\"100%%\" height=\"%d\">\n",
        title, PLOT_HEIGHT + 2 * LINE_HEIGHT + 6);
}

void chart_end_plot(struct buffer *out) {
    buffer_append_string(out, "</svg></div>\n");
}

void chart_rule(struct buffer *out, double share, const char *label) {
    double y = chart_y(share);

    buffer_printf(out,
                  "<line class=\"rule\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>"
                  "<text x=\"-6\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                  y, y, y + 4, label);
}

void chart_foot(struct buffer *out, double share, int line, const char *label) {
    buffer_printf(out, "<text x=\"%.2f%%\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                  100 * share, PLOT_HEIGHT + 2 + line * LINE_HEIGHT, label);
}

/* UNKNOWN if all its values are. */
static double sum_of(const struct bar_chart *chart, const struct bar *bar) {
    double sum = UNKNOWN;

    for (size_t i = 0; i < chart->n_series; i++)
        if (known(bar->values[i]))
            sum = known_or(sum, 0) + bar->values[i];
    return sum;
}

static double highest_sum(const struct bar_chart *chart) {
    double most = 0;

    for (size_t i = 0; i < chart->n_bars; i++)
        most = fmax(most, sum_of(chart, &chart->bars[i]));
    return most;
}

static double highest_value(const struct bar_chart *chart, size_t series) {
    double most = 0;

    for (size_t i = 0; i < chart->n_bars; i++)
        most = fmax(most, chart->bars[i].values[series]);
    return most;
}

static void begin_chart(struct buffer *out, const struct bar_chart *chart) {
    markup_begin_figure(out, chart->title, chart->unit);
    buffer_append_string(out, "<p class=\"legend\">");
    for (size_t i = 0; i < chart->n_series; i++)
        if (highest_value(chart, i) > 0)
            markup_key(out, chart->series[i].style, chart->series[i].label);
    buffer_append_string(out, "</p>\n");
}

static struct shown spell_tick(double value) {
    static const char *const suffixes[] = {"", "k", "M", "G", "T", "P"};
    struct shown shown;
    size_t i = 0;

    for (; value >= 1000 && i + 1 < ELEMENTS(suffixes); i++)
        value /= 1000;
    snprintf(shown.text, sizeof shown.text, "%.3g%s", value, suffixes[i]);
    return shown;
}

/* At round values. Returns the highest. */
static double draw_rules(struct buffer *out, double most) {
    double least_step = most > 0 ? most / MOST_RULES : 1,
           decade = pow(10, floor(log10(least_step)));
    double digit = least_step / decade;
    double step = decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
    int n_steps = (int)fmax(1, ceil(most / step));

    for (int i = 0; i <= n_steps; i++)
        chart_rule(out, (double)i / n_steps, spell_tick(i * step).text);
    return n_steps * step;
}

static const char *name_of(const struct bar *bar) {
    return bar->name ? bar->name : bar->label.text;
}

/* Across in shares, and down in pixels. */
struct box {
    double x, width, y, height;
};

static void draw_box(struct buffer *out, const struct bar_chart *chart, const struct bar *bar,
                     size_t series, struct box box) {
    buffer_printf(
        out, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.1f\" height=\"%.1f\"><title>",
        chart->series[series].style, 100 * box.x, 100 * box.width, box.y, box.height);
    markup_text(out, name_of(bar));
    buffer_printf(out, ": %s, %s</title></rect>\n", chart->series[series].label,
                  spell_amount(bar->values[series]).text);
}

void chart_stacked_columns(struct buffer *out, const struct bar_chart *chart) {
    size_t stride = (chart->n_bars + MOST_FOOT_LABELS - 1) / MOST_FOOT_LABELS;
    double slot = 1 / (double)chart->n_bars, width = fmin(BAR_FILL * slot, WIDEST_BAR);
    bool has_unknown = false;

    begin_chart(out, chart);
    chart_begin_plot(out, chart->title);
    double top = draw_rules(out, highest_sum(chart));
    for (size_t i = 0; i < chart->n_bars; i++) {
        const struct bar *bar = &chart->bars[i];
        double middle = ((double)i + 0.5) * slot, below = 0;

        for (size_t series = 0; series < chart->n_series; series++) {
            double share = bar->values[series] / top;

            if (!(share > 0))
                continue;
            below += share;
            draw_box(out, chart, bar, series,
                     (struct box){middle - width / 2, width, chart_y(below), share * PLOT_HEIGHT});
        }
        if (!known(sum_of(chart, bar))) {
            buffer_printf(out, "<text x=\"%.2f%%\" y=\"%d\" text-anchor=\"middle\">?</text>\n",
                          100 * middle, PLOT_HEIGHT - 4);
            has_unknown = true;
        }
        if (i % stride == 0)
            chart_foot(out, middle, 1, bar->label.text);
    }
    if (has_unknown)
        chart_foot(out, 0.5, 2, "? means not recorded");
    chart_end_plot(out);
    markup_end_figure(out);
}

/* Breaks the label at its last space. */
static void draw_foot_on_two_lines(struct buffer *out, double share, struct shown label) {
    char *space = strrchr(label.text, ' ');

    if (space) {
        *space = '\0';
        chart_foot(out, share, 2, space + 1);
    }
    chart_foot(out, share, 1, label.text);
}

void chart_grouped_columns(struct buffer *out, const struct bar_chart *chart) {
    double slot = 1 / (double)chart->n_bars, most = 0;
    double width = fmin(BAR_FILL * slot / (double)chart->n_series, WIDEST_BAR / 2);

    for (size_t series = 0; series < chart->n_series; series++)
        most = fmax(most, highest_value(chart, series));

    begin_chart(out, chart);
    chart_begin_plot(out, chart->title);
    double top = draw_rules(out, most);
    for (size_t i = 0; i < chart->n_bars; i++) {
        const struct bar *bar = &chart->bars[i];
        double middle = ((double)i + 0.5) * slot,
               left = middle - width * (double)chart->n_series / 2;

        for (size_t series = 0; series < chart->n_series; series++) {
            double share = bar->values[series] / top;

            if (share > 0)
                draw_box(out, chart, bar, series,
                         (struct box){left + width * (double)series, width, chart_y(share),
                                      share * PLOT_HEIGHT});
        }
        draw_foot_on_two_lines(out, middle, bar->label);
    }
    chart_end_plot(out);
    markup_end_figure(out);
}

static void append_short_name(struct buffer *out, const char *name) {
    CLEANUP(buffer_done) struct buffer start = {0};
    const char *end = name;
    uint32_t character;

    for (int i = 0; *end && i < MOST_NAME_CHARACTERS; i++)
        end += text_decode(end, &character);
    buffer_append(&start, name, (size_t)(end - name));
    markup_text(out, buffer_string(&start));
    if (*end)
        buffer_append_string(out, "…");
}

void chart_rows(struct buffer *out, const struct bar_chart *chart) {
    double most = highest_sum(chart);

    begin_chart(out, chart);
    buffer_printf(out, "<svg role=\"img\" aria-label=\"%s\" width=\"100%%\" height=\"%zu\">\n",
                  chart->title, chart->n_bars * ROW_HEIGHT);
    for (size_t i = 0; i < chart->n_bars; i++) {
        const struct bar *bar = &chart->bars[i];
        double y = (double)(i * ROW_HEIGHT + LINE_HEIGHT), left = 0;

        buffer_printf(out, "<text class=\"name\" y=\"%.0f\">", y - 2);
        append_short_name(out, name_of(bar));
        buffer_printf(out, "</text><text x=\"100%%\" y=\"%.0f\" text-anchor=\"end\">%s</text>\n",
                      y - 2, bar->remark.text);
        for (size_t series = 0; series < chart->n_series; series++) {
            double share = bar->values[series] / most;

            if (!(share > 0))
                continue;
            draw_box(out, chart, bar, series, (struct box){left, share, y + 2, ROW_BAR_HEIGHT});
            left += share;
        }
    }
    buffer_append_string(out, "</svg>\n");
    markup_end_figure(out);
}
