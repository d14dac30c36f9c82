#include "client/profctl/report/text.h"

#include "client/profctl/cli/table.h"
#include "client/profctl/report/figures.h"
#include "client/support/output.h"

static const char *const headings[N_GROUPINGS] = {"TASK", "USER", "ACCOUNT", "PARTITION"};

/* Only nothing shows as 0. */
static struct shown hours(double value) {
    return value > 0 ? format_rounded(fmax(1, round(value * 100)) / 100)
                     : format_figure(UNIT_NUMBER, value);
}

static void add_name(struct table *table, const json_t *row, enum grouping by) {
    const char *name = json_text(row, grouping_names[by]);

    table_add(table, "%s", name ? name : "(none)");
}

static void add_part(struct table *table, const json_t *row, const char *part, const char *whole) {
    table_add(table, "%s", hours(json_figure(row, part)).text);
    table_add_figure(table, UNIT_SHARE, row_share(row, part, whole));
}

static void show_held(const json_t *rows, enum grouping by) {
    const struct column columns[] = {
        {headings[by], NULL, UNIT_NAME},    {"JOBS", NULL, UNIT_COUNT},
        {"IDLE CORE-H", NULL, UNIT_NUMBER}, {"SHARE", NULL, UNIT_SHARE},
        {"UNUSED GB-H", NULL, UNIT_NUMBER}, {"SHARE", NULL, UNIT_SHARE},
        {"GPU-H", NULL, UNIT_NUMBER},       {"IDLE", NULL, UNIT_SHARE},
        {"LOST CORE-H", NULL, UNIT_NUMBER}, {"ENERGY", NULL, UNIT_JOULES},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        add_name(&table, row, by);
        table_add_figure(&table, UNIT_COUNT, json_figure(row, "jobs"));
        add_part(&table, row, "idle_core_h", "measured_core_h");
        add_part(&table, row, "unused_gb_h", "requested_gb_h");
        table_add(&table, "%s", hours(json_figure(row, "held_gpu_h")).text);
        table_add_figure(&table, UNIT_SHARE, row_share(row, "idle_gpu_h", "measured_gpu_h"));
        table_add(&table, "%s", hours(json_figure(row, "lost_core_h")).text);
        table_add_figure(&table, UNIT_JOULES, row_energy_j(row));
    }
    table_print(&table);
}

static void show_requests(const json_t *rows, enum grouping by) {
    const struct column columns[] = {
        {headings[by], NULL, UNIT_NAME}, {"UNUSED LIMIT CORE-H", NULL, UNIT_NUMBER},
        {"SHARE", NULL, UNIT_SHARE},     {"FIRST TASK", NULL, UNIT_NAME},
        {"ASK FOR", NULL, UNIT_TEXT},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        const json_t *first = json_member(row, "first_task");
        const char *options = json_text(first ? first : row, "options");

        add_name(&table, row, by);
        add_part(&table, row, "unused_core_h", "requested_core_h");
        table_add(&table, "%s", first ? json_word(first, "task") : "-");
        table_add(&table, "%s", options ? options : "-");
    }
    table_print(&table);
}

/* Such as "1,200 of 4,000 core-hours (30%)". */
static void say_part(const char *label, const json_t *total, const char *part, const char *whole,
                     const char *unit, const char *otherwise) {
    if (known(row_share(total, part, whole)))
        say("%-15s%s of %s %s (%s)", label, spell_amount(json_figure(total, part)).text,
            spell_amount(json_figure(total, whole)).text, unit,
            spell_share(row_share(total, part, whole)).text);
    else
        say("%-15snot known: %s", label, otherwise);
}

static void show_total(const json_t *report) {
    const json_t *total = json_member(report, "total");
    CLEANUP(buffer_done) struct buffer dates = {0};

    report_append_dates(&dates, report);
    say("%s%s%s held %s.", spell_count(json_figure(total, "jobs"), "job").text,
        dates.length > 0 ? " that ended" : "", buffer_string(&dates),
        spell_count(json_figure(total, "held_core_h"), "core-hour").text);
    say_part("Idle cores", total, "idle_core_h", "measured_core_h", "measured core-hours",
             "no job has both its cores and its CPU time");
    say_part("Unused memory", total, "unused_gb_h", "requested_gb_h", "GB-hours",
             "no job has both a request and a peak");
    if (json_member(total, "held_gpu_h"))
        say_part("Idle GPUs", total, "idle_gpu_h", "measured_gpu_h", "measured GPU-hours",
                 "no job says how busy its GPUs were");
    if (json_figure(total, "idle_gpu_jobs") > 0)
        say("%-15s%s never used theirs", "",
            spell_count(json_figure(total, "idle_gpu_jobs"), "job").text);
    say_part("Lost work", total, "lost_core_h", "held_core_h", "core-hours",
             "no job says how it ended");
    if (row_kills(total) > 0)
        say("%-15sin %s and %s", "", spell_count(json_figure(total, "timeouts"), "timeout").text,
            spell_count(json_figure(total, "memory_kills"), "memory kill").text);
    if (known(row_energy_j(total)))
        say("%-15sabout %s for idling and lost work, in the %s whose power is known", "Energy",
            format_figure(UNIT_JOULES, row_energy_j(total)).text,
            spell_count(json_figure(total, "jobs_with_energy"), "job").text);
}

static void show_gaps(const json_t *report) {
    if (json_figure(report, "left_out_undated") > 0)
        say("Left out %s with no date.",
            spell_count(json_figure(report, "left_out_undated"), "job").text);
    if (json_member(report, "retired_before"))
        say("Retention has deleted most jobs that were stored before %s.",
            spell_date(json_figure(report, "retired_before")).text);
    if (json_is_true(json_member(report, "own_jobs_only")))
        say("Other users' jobs are private, and are not counted.");
}

void report_show(const json_t *report, enum grouping by) {
    const json_t *rows = json_member(report, grouping_plurals[by]);
    const json_t *total = json_member(report, "total");
    double n_rows = json_figure(json_member(report, "counts"), grouping_plurals[by]);

    if (n_rows == 0) {
        say(json_figure(total, "jobs") > 0
                ? "No run has both a request and a measurement to compare it with."
                : "No run has been found.");
        show_gaps(report);
        return;
    }
    show_held(rows, by);
    say_blank_line();
    show_total(report);
    say_blank_line();
    show_requests(rows, by);
    say_blank_line();
    say_part("Unused limits", total, "unused_core_h", "requested_core_h", "requested core-hours",
             "no job has a time limit");
    if (json_figure(total, "unused_core_h") > 0)
        say("%-15snever held, but the scheduler had to plan with them", "");
    if (n_rows > (double)json_array_size(rows))
        say("These are the first %zu of %s; --limit shows more.", json_array_size(rows),
            spell_count(n_rows, grouping_names[by]).text);
    show_gaps(report);
}
