/* profctl show: the averages and fits of a task's phases. */
#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/wire/records.h"

static const struct column columns[] = {
    {"CLASS", "class", UNIT_NAME},       {"PHASE", "name", UNIT_NAME},
    {"RUNS", "runs", UNIT_COUNT},        {"MEASURE", NULL, UNIT_NAME},
    {"AVERAGE", "average", UNIT_NUMBER}, {"DEVIATION", "deviation", UNIT_NUMBER},
    {"PADDED", "padded", UNIT_NUMBER},   {"FIT ON SIZE", NULL, UNIT_TEXT},
};
#define N_PHASE_COLUMNS 3
#define FIRST_FIGURE_COLUMN 4

static void add_measure(struct table *table, const struct field *field, const json_t *stats) {
    double slope = json_figure(stats, "slope");

    table_add(table, "%s", field->name);
    for (const struct column *column = columns + FIRST_FIGURE_COLUMN; column->key; column++)
        table_add_figure(table, field->unit, json_figure(stats, column->key));

    if (known(slope) && slope != 0)
        table_add(table, "%.3g %c %.3g x", json_figure(stats, "intercept"), slope < 0 ? '-' : '+',
                  fabs(slope));
    else
        table_add(table, "-");
}

/* A measure that has always been 0 would only add a row of zeros. */
static void add_phase(struct table *table, const json_t *phase) {
    FIELDS_FOREACH (field, measure_fields) {
        const json_t *stats = json_member(phase, field->name);
        bool is_first = field == &measure_fields[MEASURE_DURATION];

        if (!is_first && !(json_figure(stats, "padded") > 0))
            continue;
        for (size_t i = 0; i < N_PHASE_COLUMNS; i++)
            if (is_first || !json_member(phase, columns[i].key))
                table_add_json(table, columns[i].unit, json_member(phase, columns[i].key));
            else
                table_add(table, "%s", "");
        add_measure(table, field, stats);
    }
}

static void show(const json_t *task) {
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    json_t *phase;
    size_t i;

    say("%s: %s, the last ending %s", json_word(task, "task"),
        format_count(json_figure(task, "runs"), "run").text,
        format_figure(UNIT_UNIX_TIME, json_figure(task, "last_ended_at")).text);
    json_array_foreach (json_member(task, "phases"), i, phase)
        add_phase(&table, phase);
    if (i > 0)
        say_blank_line();
    table_print(&table);
}

static int run(struct invocation *invocation) {
    int r = command_name_operand(invocation, 0, "task");
    return r < 0 ? r : command_ask(invocation, "task.get", invocation->options, show);
}

const struct command command_show = {
    "show",
    "TASK",
    "Show the averages and fits of a task's phases",
    "PADDED is the average plus three deviations. A fit is in the measure's own unit, and x is\n"
    "the size.\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
