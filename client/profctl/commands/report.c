/* profctl report: what was requested and not used, and what to ask for instead. */
#include "client/profctl/backtest/history.h"
#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/report/advice.h"
#include "client/profctl/report/recount.h"
#include "client/profctl/report/rows.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

#define ROWS_IN_A_TABLE 20

struct settings {
    const char *by, *sort, *user;
    double confidence, limit;
};

#define SETTING(name) #name, offsetof(struct settings, name)
static const struct field own_options[] = {
    {SETTING(by), UNIT_WORD},
    {SETTING(sort), UNIT_WORD},
    {SETTING(user), UNIT_NAME},
    {SETTING(confidence), UNIT_SHARE, 0.5, 1},
    {SETTING(limit), UNIT_COUNT, 1, 1e9},
    {0},
};

struct report {
    struct invocation *invocation;
    json_t *options; /* its own, which `settings` borrows from */
    struct settings settings;
    bool by_user;
    const char *order;

    /* Used in place of the daemon if files are given. */
    struct history history;
    struct model model;
};

static void report_done(struct report *report) {
    json_decref(report->options);
    history_done(&report->history);
    model_done(&report->model);
}

static int parse_options(struct report *report) {
    static const char *const groupings[] = {[false] = "task", [true] = "user"};
    static const char *const sorts[] = {[QUANTITY_TIME] = "time", [QUANTITY_MEMORY] = "memory"};
    struct invocation *invocation = report->invocation;
    struct settings *settings = &report->settings;
    struct error *error = &invocation->error;
    int by, sort;

    FIELDS_FOREACH (field, own_options)
        json_object_set_new(report->options, field->name,
                            command_take_option(invocation, field->name));
    if (FIELDS_DECODE(report->options, error, {own_options, settings}) < 0 ||
        confidence_check(settings->confidence, error) < 0 ||
        (by = field_choose("by", settings->by, groupings, ELEMENTS(groupings), error)) < 0 ||
        (sort = field_choose("sort", settings->sort, sorts, ELEMENTS(sorts), error)) < 0)
        return error_prefix(error, COMMAND_MISUSED, "--");
    if (invocation->n_operands == 0 && json_object_size(invocation->options) > 0)
        return error_set(error, COMMAND_MISUSED, "options for reading files need a FILE");

    report->by_user = by;
    report->order = sort == QUANTITY_TIME ? "unused_core_h" : "unused_gb_h";
    return 0;
}

static int gather_tasks(struct report *report, json_t **ret) {
    struct invocation *invocation = report->invocation;
    int r;

    if (invocation->n_operands > 0) {
        if ((r = history_read(&report->history, invocation, &report->model.fleet)) == 0)
            *ret = recount_slack(&report->history.runs, &report->model);
        return r;
    }
    *ret = must(json_array());
    r = command_connect(invocation);
    return r < 0 ? r
                 : command_collect(&invocation->channel, "task.slack", NULL, "tasks", *ret,
                                   &invocation->error);
}

static int predict_here(struct report *report, json_t *question, double *limits) {
    struct phase_cost phases[LIMIT_PHASES];
    struct prediction prediction;
    struct query query;

    int r = query_decode(question, &report->model.fleet, &query, &report->invocation->error);
    if (r < 0)
        return r;
    model_catch_up(&report->model, query.question.task);
    model_predict(&report->model, &query.question, &prediction, phases);
    memcpy(limits, prediction.limits, sizeof prediction.limits);
    return 0;
}

static int ask_daemon(struct report *report, json_t *question, double *limits) {
    json_auto_t *answer = NULL;

    int r = command_call(report->invocation, "query", question, &answer);
    limits[QUANTITY_TIME] = json_figure(answer, "limit_s");
    limits[QUANTITY_MEMORY] = json_figure(answer, "limit_bytes");
    return r;
}

static int advise(struct report *report, json_t *task) {
    json_auto_t *question = advice_question(task, report->settings.confidence);
    double limits[N_QUANTITIES] = {UNKNOWN, UNKNOWN};

    int r =
        (report->invocation->n_operands > 0 ? predict_here : ask_daemon)(report, question, limits);
    advice_put(task, limits);
    return r;
}

static json_t *task_of(const struct report *report, json_t *row) {
    return report->by_user ? json_member(row, "first_task") : row;
}

static struct shown hours(double value) {
    return known(value) ? format_rounded(round(value * 100) / 100)
                        : format_figure(UNIT_NUMBER, value);
}

static void add_unused(struct table *table, const json_t *row, const char *unused,
                       const char *requested) {
    table_add(table, "%s", hours(json_figure(row, unused)).text);
    table_add_figure(table, UNIT_SHARE, json_figure(row, unused) / json_figure(row, requested));
}

static void show_rows(const struct report *report, const json_t *rows) {
    const struct column columns[] = {
        {report->by_user ? "USER" : "TASK", NULL, UNIT_NAME},
        {"RUNS", NULL, UNIT_COUNT},
        {"UNUSED CORE-H", NULL, UNIT_NUMBER},
        {"SHARE", NULL, UNIT_SHARE},
        {"UNUSED GB-H", NULL, UNIT_NUMBER},
        {"SHARE", NULL, UNIT_SHARE},
        {"FIRST TASK", NULL, UNIT_NAME},
        {"ASK FOR", NULL, UNIT_TEXT},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        const json_t *task = task_of(report, row);
        CLEANUP(freep)
        char *limits =
            sbatch_limits(json_figure(task, "limit_s"), json_figure(task, "limit_bytes"));

        table_add_json(&table, UNIT_NAME, json_member(row, report->settings.by));
        table_add(&table, "%.0f%s", json_figure(row, "runs"),
                  json_is_true(json_member(row, "partial")) ? "+" : "");
        add_unused(&table, row, "unused_core_h", "requested_core_h");
        add_unused(&table, row, "unused_gb_h", "requested_gb_h");
        table_add(&table, "%s", report->by_user ? json_word(task, "task") : "-");
        table_add(&table, "%s", *limits ? limits : "-");
    }
    table_print(&table);
}

static void show(const struct report *report, const json_t *rows, size_t n_rows,
                 const json_t *total) {
    if (n_rows == 0) {
        say("No run has both a request and a measurement to compare it with.");
        return;
    }
    show_rows(report, rows);
    say_blank_line();
    say("%s of %s left %s core-hours and %s GB-hours unused.",
        format_count(json_figure(total, "runs"), "run").text,
        format_count((double)n_rows, report->settings.by).text,
        hours(json_figure(total, "unused_core_h")).text,
        hours(json_figure(total, "unused_gb_h")).text);
    if (n_rows > json_array_size(rows))
        say("These are the first %zu; --limit shows more.", json_array_size(rows));
    if (json_is_true(json_member(total, "partial")))
        say("+ Only a task's latest %d runs count. Give sacct's output as FILE to count all.",
            TASK_RING_RUNS);
}

static int run(struct invocation *invocation) {
    CLEANUP(report_done)
    struct report report = {
        invocation,
        must(json_object()),
        {"task", "time", NULL, ADVICE_CONFIDENCE, invocation->json ? INFINITY : ROWS_IN_A_TABLE},
    };
    json_auto_t *all = NULL;

    int r = parse_options(&report);
    if (r < 0 || (r = gather_tasks(&report, &all)) < 0)
        return r;

    json_auto_t *tasks = report_tasks(all, report.settings.user, report.order);
    json_auto_t *rows = report.by_user ? report_users(tasks, report.order) : json_incref(tasks);
    json_auto_t *result =
        must(json_pack("{sfsos[]}", "confidence", report.settings.confidence, "total",
                       report_total(tasks), report.by_user ? "users" : "tasks"));
    json_t *shown = json_member(result, report.by_user ? "users" : "tasks");

    for (size_t i = 0; i < json_array_size(rows) && (double)i < report.settings.limit; i++) {
        if ((r = advise(&report, task_of(&report, json_array_get(rows, i)))) < 0)
            return r;
        json_array_append(shown, json_array_get(rows, i));
    }
    if (invocation->json)
        say_json(result);
    else
        show(&report, shown, json_array_size(rows), json_member(result, "total"));
    return report.history.rejected > 0 ? COMMAND_HAS_COMPLAINED : 0;
}

const struct command command_report = {
    "report",
    "[FILE...]",
    "List what was requested and not used",
    "  --by task|user          a row for each task, or for each user (task)\n"
    "  --sort time|memory      what the first rows waste most of (time)\n"
    "  --user NAME             only that user's tasks\n"
    "  --limit N               the number of rows (20; all in JSON)\n"
    "  --confidence P          raise the limits to the bounds at P, if that is above 0.99\n"
    "\n"
    "It covers the latest runs of the daemon's tasks. With FILE it needs no daemon, covers all\n"
    "runs in the files, and takes the options of 'profctl import'.\n",
    .max_operands = ANY_NUMBER,
    .options = {own_options, import_options},
    .run = run,
};
