/* profctl query, the main job, and profctl explain, which adds what the answer rests on. */
#include "client/profctl/cli/costs.h"
#include "client/profctl/cli/explanation.h"
#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/report/scheduler-options.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/answers.h"

static struct shown figure(const json_t *result, const char *key, enum unit unit) {
    return format_figure(unit, json_figure(result, key));
}

static bool has_basis(const json_t *result, const char *basis) {
    return strcmp(json_word(result, "basis"), basis) == 0;
}

static bool has_node(const json_t *params) {
    return json_member(params, "node") || json_member(params, "partition");
}

static void show_heading(const json_t *params, const json_t *result) {
    CLEANUP(buffer_done) struct buffer line = {0};

    buffer_append_string(&line, json_word(result, "task"));
    if (json_member(params, "node")) {
        buffer_append_string(&line, " on ");
        costs_describe_node(&line, json_member(params, "node"));
    }
    if (json_member(params, "partition"))
        buffer_printf(&line, " in partition %s, whose slowest class is %s",
                      json_word(result, "partition"), json_word(result, "node"));
    if (json_member(params, "size"))
        buffer_printf(&line, ", size %s", figure(params, "size", UNIT_NUMBER).text);
    if (json_member(params, "cores"))
        buffer_printf(&line, ", %s", format_count(json_figure(params, "cores"), "core").text);
    if (json_figure(result, "node_count") > 1)
        buffer_printf(&line, " over %.0f nodes", json_figure(result, "node_count"));
    if (json_figure(params, "gpus") > 0)
        buffer_printf(&line, ", %s", format_count(json_figure(params, "gpus"), "GPU").text);
    costs_describe_clock(&line, params);
    say("%s", buffer_string(&line));
}

static void add_bounded(struct table *table, const json_t *result, const char *key,
                        const char *bound_key, enum unit unit) {
    table_add_figure(table, unit, json_figure(result, key));
    if (json_member(result, key))
        table_add(table, "at most %s, with %g%% confidence", figure(result, bound_key, unit).text,
                  100 * json_figure(result, "confidence"));
    else
        table_add(table, "no run has measured it");
}

static const char *why_no_power(const json_t *params, const json_t *result) {
    if (!has_node(params))
        return "name a node to get it";
    if (strcmp(json_word(result, "power_basis"), "none") == 0)
        return costs_explain_power("none");
    return json_member(result, "busy_cores") ? "declare the node's --cores"
                                             : "the runs that it rests on have no CPU time";
}

static void show_totals(const json_t *params, const json_t *result) {
    static const struct column columns[] = {{0}, {.unit = UNIT_NUMBER}, {0}};
    CLEANUP(table_done) struct table table = TABLE_OF(columns);

    table_add(&table, "time");
    add_bounded(&table, result, "duration_s", "duration_bound_s", UNIT_SECONDS);
    table_add(&table, "memory");
    add_bounded(&table, result, "memory_bytes", "memory_bound_bytes", UNIT_BYTES);

    table_add(&table, "power");
    table_add_figure(&table, UNIT_WATTS, json_figure(result, "power_w"));
    if (!json_member(result, "power_w"))
        table_add(&table, "%s", why_no_power(params, result));
    else {
        const char *each = json_figure(result, "node_count") > 1 ? "a node, " : "";
        const char *basis = costs_explain_power(json_word(result, "power_basis"));

        /* A task's own energy gives its power without a load or a curve. */
        if (json_member(result, "load"))
            table_add(&table, "%sat %s load, %s", each, figure(result, "load", UNIT_SHARE).text,
                      basis);
        else
            table_add(&table, "%s%s", each, basis);
        table_add(&table, "energy");
        table_add_figure(&table, UNIT_JOULES, json_figure(result, "energy_j"));
        if (json_member(result, "added_energy_j"))
            table_add(&table, "%s of it above idle",
                      figure(result, "added_energy_j", UNIT_JOULES).text);
        else
            table_add(&table, "%s", "as its own runs drew");
    }
    table_print(&table);
}

static void show_limits(const json_t *result) {
    CLEANUP(freep)
    char *options =
        sbatch_limits(json_figure(result, "limit_s"), json_figure(result, "limit_bytes"));

    if (*options)
        say("Safe limits: %s", options);
    else
        say("No safe limits: too few runs are like this one, or they differ too much.");
}

static void show_basis(const json_t *params, const json_t *result) {
    struct shown runs = format_count(json_figure(result, "runs"), "run");
    json_t *note;
    size_t i;

    if (has_basis(result, "similar"))
        say("Based on the user's other tasks or the request: this one has no run to learn from.");
    else if (has_basis(result, "converted"))
        say("Based on %s, converted from other hardware.", runs.text);
    else
        say("Based on %s%s.", runs.text,
            has_node(params) ? ", with measurements on this hardware" : "");

    json_array_foreach (json_member(result, "notes"), i, note)
        if (json_is_string(note))
            say("Note: %s", note_meaning(json_string_value(note)));
}

static void show_what_to_do(const json_t *result) {
    CLEANUP(freep) char *task = shell_word(json_word(result, "task"));
    double runs = json_figure(result, "runs");

    if (runs > 0)
        say("No prediction for %s: it has %s, but those that failed or took no time teach nothing.",
            task, format_count(runs, "run").text);
    else
        say("No prediction for %s: it has no runs yet. 'profctl tasks' lists those that have.",
            task);
    say("Record a run in one of these ways:");
    say("  profctl observe %s NODE --duration 90s", task);
    say("  profctl ingest TRACE --task %s --node NODE", task);
    say("  profctl import HISTORY.csv");
}

static void show(const json_t *params, const json_t *result) {
    show_heading(params, result);
    say_blank_line();
    show_totals(params, result);
    say_blank_line();
    if (json_array_size(json_member(result, "phases")) > 0) {
        costs_show_phases(result);
        say_blank_line();
    }
    show_limits(result);
    show_basis(params, result);
    explanation_show(params, result);
}

static int ask(struct invocation *invocation, const char *method) {
    json_auto_t *result = NULL;

    int r = costs_ask_about_task(invocation, method, &result);
    if (r < 0)
        return r;

    if (invocation->json)
        say_json(result);
    else if (has_basis(result, "none"))
        show_what_to_do(result);
    else
        show(invocation->options, result);
    return has_basis(result, "none") ? COMMAND_NO_PREDICTION : 0;
}

static int run_query(struct invocation *invocation) {
    return ask(invocation, "query");
}

static int run_explain(struct invocation *invocation) {
    return ask(invocation, "explain");
}

#define QUERY_HELP                                                                                 \
    "  --partition NAME      in place of NODE: answer for its slowest class\n"                     \
    "  --size N              the input's size, in the unit of the task's runs\n"                   \
    "  --cores N, --gpus N   what it will be given in all\n"                                       \
    "  --node-count N        how many nodes it will span (1)\n"                                    \
    "  --mhz F               a cap on its clock, such as 2GHz (the node's own clock)\n"            \
    "  --requested-time T    its time limit, which the answer then never passes\n"                 \
    "  --requested-memory B  its memory limit on each node\n"                                      \
    "  --confidence P        how often the bounds are to hold (0.95)\n"                            \
    "  --elapsed T           how long it has run already\n"                                        \
    "  --user NAME           judge a new task by this user's others\n"                             \
    "  --account NAME, --work-dir PATH\n"                                                          \
    "  --submitted-at TIME   when it is submitted, so that the pause since earlier jobs counts\n"  \
    "  --no-phases           leave out the phases\n" WITH_HELP

const struct command command_query = {
    "query",
    "TASK [NODE]",
    "Predict a task's time, memory, power and energy",
    QUERY_HELP,
    .min_operands = 1,
    .max_operands = 2,
    .options = {query_own_fields, request_fields, with_option},
    .run = run_query,
};

const struct command command_explain = {
    "explain",
    "TASK [NODE]",
    "Show the runs behind a prediction, and its distribution",
    QUERY_HELP,
    .min_operands = 1,
    .max_operands = 2,
    .options = {query_own_fields, request_fields, with_option},
    .run = run_explain,
};
