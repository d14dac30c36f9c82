/* The page on what was held and not used. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "client/profctl/page/bar-chart.h"
#include "client/profctl/page/sections.h"
#include "common/base/alloc.h"

#define MOST_GROUPS_DRAWN 8
/* With less of the time measured, a share is said to be of the measured jobs. */
#define NEARLY_ALL 0.9

enum part {
    PART_LOST,
    PART_IDLE,
    PART_USED,
    PART_UNMEASURED,
};

static const struct series parts_of_holding[MOST_SERIES] = {
    [PART_LOST] = {"lost at a limit", "lost"},
    [PART_IDLE] = {"idle", "idle"},
    [PART_USED] = {"busy", "used"},
    [PART_UNMEASURED] = {"use not recorded", "unmeasured"},
};

static const struct series parts_of_memory[MOST_SERIES] = {
    [PART_IDLE] = {"unused", "idle"},
    [PART_USED] = {"used at the peak", "used"},
};

struct resource_view {
    const char *name, *unit;
    const struct series *series;
    const char *held, *measured, *idle, *lost; /* the members of a row that tell of it */
};

// clang-format off
static const struct resource_view
    cores  = {"Cores",  "core-hours", parts_of_holding, "held_core_h",    "measured_core_h", "idle_core_h", "lost_core_h"},
    gpus   = {"GPUs",   "GPU-hours",  parts_of_holding, "held_gpu_h",     "measured_gpu_h",  "idle_gpu_h",  "lost_gpu_h"},
    memory = {"Memory", "GB-hours",   parts_of_memory,  "requested_gb_h", "requested_gb_h",  "unused_gb_h", ""};
// clang-format on

static double idle_share(const json_t *row, const struct resource_view *view) {
    return row_share(row, view->idle, view->measured);
}

static struct shown roughly(const json_t *row, const char *key) {
    return spell_roughly(json_figure(row, key));
}

static bool is_mostly_measured(const json_t *total, const struct resource_view *view) {
    double lost = known_or(json_figure(total, view->lost), 0);

    /* The memory of a job with no peak is in no sum. */
    if (view == &memory)
        return json_figure(total, "jobs_with_memory") >= NEARLY_ALL * json_figure(total, "runs");
    return json_figure(total, view->measured) >=
           NEARLY_ALL * (json_figure(total, view->held) - lost);
}

/* Returns whether there was any to give. */
static bool append_idle_shares(struct buffer *out, const json_t *total, const char *their) {
    static const struct {
        const struct resource_view *view;
        const char *noun;
    } parts[] = {{&cores, "core time"}, {&gpus, "GPU time"}, {&memory, "memory"}};
    size_t n_known = 0, n_written = 0;

    for (size_t i = 0; i < ELEMENTS(parts); i++)
        n_known += known(idle_share(total, parts[i].view));
    for (size_t i = 0; i < ELEMENTS(parts); i++) {
        const struct resource_view *view = parts[i].view;

        if (!known(idle_share(total, view)))
            continue;
        n_written++;
        buffer_printf(out, "%s<strong>%s of %s %s%s %s</strong>",
                      n_written == 1         ? ", and left "
                      : n_written == n_known ? " and "
                                             : ", ",
                      spell_share(idle_share(total, view)).text, their,
                      is_mostly_measured(total, view) ? "" : "measured ", parts[i].noun,
                      view->series[PART_IDLE].label);
    }
    return n_known > 0;
}

static bool mostly_has_limits(const json_t *total) {
    return json_figure(total, "jobs_with_time_limit") >= NEARLY_ALL * json_figure(total, "runs");
}

void waste_write_summary(struct buffer *out, const json_t *report) {
    const json_t *total = json_member(report, "total");
    double jobs = json_figure(total, "jobs");

    buffer_printf(out, "%s held %s core-hours",
                  jobs == 1 ? "One job" : spell_count(jobs, "job").text,
                  roughly(total, "held_core_h").text);
    if (!append_idle_shares(out, total, jobs == 1 ? "its" : "their"))
        buffer_append_string(out, ", but the history does not record how much of that was used");
    buffer_append_string(out, ".\n");

    if (json_figure(total, "lost_core_h") > 0)
        buffer_printf(out,
                      "Of the core-hours, <strong>%s were lost</strong> in %s that ran out of time "
                      "or memory.\n",
                      spell_share(row_share(total, "lost_core_h", "held_core_h")).text,
                      spell_count(row_kills(total), "job").text);
    else if (json_member(total, "unused_core_h") && mostly_has_limits(total))
        buffer_printf(out, "Of the time that was asked for, %s was used.\n",
                      spell_share(1 - row_share(total, "unused_core_h", "requested_core_h")).text);
}

static void write_headline(struct buffer *out, const char *label, const char *value,
                           const char *detail) {
    buffer_printf(out, "<div><dt>%s</dt><dd%s><b>%s</b> %s</dd></div>\n", label,
                  value ? "" : " class=\"unknown\"", value ? value : "Not recorded", detail);
}

static void write_part_headline(struct buffer *out, const json_t *total, const char *label,
                                const char *part, const char *whole, const char *unit,
                                const char *lack) {
    CLEANUP(buffer_done) struct buffer detail = {0};
    double share = row_share(total, part, whole);

    buffer_printf(&detail, "%s of %s <span>%s</span>", roughly(total, part).text,
                  roughly(total, whole).text, unit);
    write_headline(out, label, known(share) ? spell_share(share).text : NULL,
                   known(share) ? buffer_string(&detail) : lack);
}

void waste_write_headline_figures(struct buffer *out, const json_t *report) {
    const json_t *total = json_member(report, "total");

    buffer_append_string(out, "<dl class=\"headlines\">\n");
    write_part_headline(out, total, "Idle cores", cores.idle, cores.measured, cores.unit,
                        "needs cores and CPU time");
    write_part_headline(out, total, "Unused memory", memory.idle, memory.measured, memory.unit,
                        "needs requests and peaks");
    if (json_member(total, gpus.held))
        write_part_headline(out, total, "Idle GPUs", gpus.idle, gpus.measured, gpus.unit,
                            "needs the GPUs' load");
    write_part_headline(out, total, "Lost at a limit", cores.lost, cores.held, cores.unit,
                        "needs how jobs ended");
    if (known(row_energy_j(total)))
        write_headline(out, "Energy wasted", format_figure(UNIT_JOULES, row_energy_j(total)).text,
                       "an estimate, for idling and lost work");
    else
        write_headline(out, "Energy wasted", NULL, "needs power and use");
    buffer_append_string(out, "</dl>\n");
}

/* Sums that should cancel leave a rounding error, which must not count as a series. */
static double rest_of(double whole, double part) {
    return whole - part < 1e-9 * whole ? 0 : whole - part;
}

static void fill_bar(struct bar *bar, const json_t *row, const struct resource_view *view) {
    double held = json_figure(row, view->held), lost = json_figure(row, view->lost);
    double measured = json_figure(row, view->measured), idle = json_figure(row, view->idle);
    /* Jobs that held no GPU, and a period without jobs, are a true zero. */
    bool held_none = !known(held) && (view == &gpus || json_figure(row, "jobs") == 0);

    bar->values[PART_LOST] = lost;
    bar->values[PART_IDLE] = idle;
    bar->values[PART_USED] = rest_of(measured, idle);
    bar->values[PART_UNMEASURED] =
        held_none ? 0 : rest_of(held, known_or(lost, 0) + known_or(measured, 0));
}

static struct shown label_period(const char *period, double began_at) {
    struct shown shown;
    struct tm date;

    gmtime_r(&(time_t){(time_t)began_at}, &date);
    if (strcmp(period, "hour") == 0)
        strftime(shown.text, sizeof shown.text, "%a %Hh", &date);
    else if (strcmp(period, "day") == 0 || strcmp(period, "week") == 0)
        strftime(shown.text, sizeof shown.text, "%e %b", &date);
    else if (strcmp(period, "year") == 0)
        strftime(shown.text, sizeof shown.text, "%Y", &date);
    else
        strftime(shown.text, sizeof shown.text, "%b %Y", &date);
    return shown;
}

static void draw_over_time(struct buffer *out, const json_t *report,
                           const struct resource_view *view) {
    const json_t *periods = json_member(report, "periods");
    const char *period = json_word(report, "period");
    size_t count = json_array_size(periods);
    CLEANUP(freep) struct bar *bars = xcalloc(count, sizeof *bars);
    CLEANUP(buffer_done) struct buffer title = {0}, unit = {0};

    for (size_t i = 0; i < count; i++) {
        bars[i].label = label_period(period, json_figure(json_array_get(periods, i), "began_at"));
        fill_bar(&bars[i], json_array_get(periods, i), view);
    }
    buffer_printf(&title, "%s over time", view->name);
    buffer_printf(&unit, "%s, by the %s in which jobs ended", view->unit, period);
    chart_stacked_columns(out, &(struct bar_chart){buffer_string(&title), buffer_string(&unit),
                                                   view->series, MOST_SERIES, bars, count});
}

static struct shown remark_on(const json_t *row, const struct resource_view *view) {
    struct shown remark = {"use not recorded"};
    double lost = row_share(row, view->lost, view->held), idle = idle_share(row, view);

    if (known(idle))
        snprintf(remark.text, sizeof remark.text, "%.20s %.8s (%.8s)",
                 roughly(row, view->idle).text, view->series[PART_IDLE].label,
                 spell_share(idle).text);
    else if (lost > 0)
        snprintf(remark.text, sizeof remark.text, "%.20s lost (%.8s)",
                 roughly(row, view->lost).text, spell_share(lost).text);
    return remark;
}

static double wasted_in(const struct bar *bar) {
    return known_or(bar->values[PART_LOST], 0) + known_or(bar->values[PART_IDLE], 0);
}

static int compare_bars(const void *first, const void *second) {
    const struct bar *a = first, *b = second;
    double x = wasted_in(a), y = wasted_in(b);

    if (x == y) {
        x = a->values[PART_UNMEASURED];
        y = b->values[PART_UNMEASURED];
    }
    return (x < y) - (x > y);
}

static void draw_by_group(struct buffer *out, const json_t *report,
                          const struct resource_view *view, enum grouping by) {
    const json_t *rows = json_member(report, grouping_plurals[by]);
    CLEANUP(freep) struct bar *bars = xcalloc(json_array_size(rows) + 1, sizeof *bars);
    CLEANUP(buffer_done) struct buffer title = {0}, unit = {0};
    size_t count = 0, i;
    json_t *row;

    json_array_foreach (rows, i, row)
        if (json_member(row, view->held)) {
            bars[count] = (struct bar){
                json_text(row, grouping_names[by]), {"(none)"}, .remark = remark_on(row, view)};
            fill_bar(&bars[count++], row, view);
        }
    if (count == 0)
        return;

    qsort(bars, count, sizeof *bars, compare_bars);
    buffer_printf(&title, "%s by %s", view->name, grouping_names[by]);
    buffer_printf(&unit, "%s, most waste first", view->unit);
    chart_rows(out, &(struct bar_chart){buffer_string(&title), buffer_string(&unit), view->series,
                                        MOST_SERIES, bars, min_size(count, MOST_GROUPS_DRAWN)});
}

static void write_limits(struct buffer *out, const json_t *total) {
    double share = row_share(total, "unused_core_h", "requested_core_h");

    buffer_append_string(out, "<h3>Time limits</h3>\n");
    if (!known(share)) {
        markup_absence(out, "No finished job in this history has a time limit.");
        return;
    }
    buffer_printf(
        out,
        "<p>Apart from all that, jobs left %s of their time limits unused, or %s core-hours. "
        "These hours were never held, but the scheduler had to plan with them, which keeps "
        "short jobs out of gaps that they would fit.",
        spell_share(share).text, roughly(total, "unused_core_h").text);
    if (!mostly_has_limits(total))
        buffer_printf(out, " This rests on only %s with a limit.",
                      spell_count(json_figure(total, "jobs_with_time_limit"), "job").text);
    buffer_append_string(out, "</p>\n");
}

void waste_write_section(struct buffer *out, const json_t *report, enum grouping by) {
    static const struct resource_view *const views[] = {&cores, &memory, &gpus};
    const json_t *total = json_member(report, "total");
    bool has_dates = json_array_size(json_member(report, "periods")) > 0;

    buffer_append_string(out, "<section>\n<h2>Held and not used</h2>\n");
    if (!has_dates)
        markup_absence(out, "Waste over time is not drawn: no job says when it ended.");
    for (size_t i = 0; i < ELEMENTS(views); i++) {
        const struct resource_view *view = views[i];

        if (!json_member(total, view->held)) {
            if (view == &memory)
                markup_absence(
                    out, "Memory is not drawn: no job has both a request and a measured peak.");
            continue;
        }
        buffer_append_string(out, "<div class=\"charts\">\n");
        if (has_dates)
            draw_over_time(out, report, view);
        draw_by_group(out, report, view, by);
        buffer_append_string(out, "</div>\n");
    }
    if (json_figure(total, "idle_gpu_jobs") > 0)
        buffer_printf(out, "<p>%s held GPUs and never used them.</p>\n",
                      spell_count(json_figure(total, "idle_gpu_jobs"), "job").text);
    write_limits(out, total);
    buffer_append_string(out, "</section>\n");
}
