/* profctl report: what jobs held and did not use, and what to ask for instead. */
#include "client/profctl/commands/commands.h"
#include "client/profctl/page/page.h"
#include "client/profctl/report/advice.h"
#include "client/profctl/report/anonymous.h"
#include "client/profctl/report/limits.h"
#include "client/profctl/report/message.h"
#include "client/profctl/report/periods.h"
#include "client/profctl/report/replays.h"
#include "client/profctl/report/rows.h"
#include "client/profctl/report/stored-history.h"
#include "client/profctl/report/text.h"
#include "client/profctl/simulate/options.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

#define ROWS_IN_A_TABLE 20
#define TASKS_IN_A_MESSAGE 3

struct settings {
    const char *by, *sort, *user, *html;
    double confidence, limit, since, until;
    bool message, anonymous;
};

#define SETTING(name) #name, offsetof(struct settings, name)
static const struct field own_options[] = {
    {SETTING(by), UNIT_WORD},
    {SETTING(sort), UNIT_WORD},
    {SETTING(user), UNIT_NAME},
    {SETTING(since), UNIT_UNIX_TIME, 0, MAX_UNIX_TIME},
    {SETTING(until), UNIT_UNIX_TIME, 0, MAX_UNIX_TIME},
    {SETTING(confidence), UNIT_SHARE, 0.5, 1},
    {SETTING(limit), UNIT_COUNT, 1, 1e9},
    {SETTING(message), UNIT_FLAG},
    {SETTING(html), UNIT_TEXT},
    {SETTING(anonymous), UNIT_FLAG},
    {0},
};

struct report {
    struct invocation *invocation;
    json_t *options, *simulation_options; /* which the two settings borrow from */
    struct settings settings;
    struct simulation_settings simulation;
    enum grouping by;
    enum waste_order order;

    struct history history;
    struct history_gaps gaps;
    size_t left_out_undated;
    struct tallies tallies;
    struct model model; /* it learns the runs only if there is no daemon to ask */
    struct output_file page;
};

static void report_done(struct report *report) {
    json_decref(report->options);
    json_decref(report->simulation_options);
    tallies_done(&report->tallies);
    history_done(&report->history);
    model_done(&report->model);
    output_file_done(&report->page);
}

/* Such as 2026 and 20260301, which as Unix time would mean 1970. */
static bool is_date_without_dashes(double number) {
    return (number > 2000 && number < 2100) || (number > 19000000 && number < 21000000);
}

/* NULL if they go together. */
static const char *conflict_of_options(const struct report *report) {
    const struct invocation *invocation = report->invocation;
    const struct settings *settings = &report->settings;

    if (invocation->n_operands == 0 && json_object_size(invocation->options) > 0)
        return "options for reading files need a FILE";
    if (!settings->html && json_object_size(report->simulation_options) > 0)
        return "the options of 'profctl simulate' need --html";
    if (is_date_without_dashes(settings->since) || is_date_without_dashes(settings->until))
        return "--since and --until need a whole date with dashes, such as 2026-03-01";
    if (settings->since >= settings->until)
        return "--until must be later than --since; a date alone means the start of that day";
    if (settings->message && !settings->user)
        return "--message needs --user";
    if (settings->message && (settings->html || settings->anonymous || report->by != BY_TASK))
        return "--message does not go with --html, --anonymous or --by";
    if (settings->html && invocation->json)
        return "--html does not go with --json";
    return NULL;
}

static int parse_options(struct report *report) {
    static const char *const sorts[N_WASTE_ORDERS] = {"waste", "cores", "gpus", "memory", "time"};
    struct invocation *invocation = report->invocation;
    struct settings *settings = &report->settings;
    struct error *error = &invocation->error;
    int by, sort;

    FIELDS_FOREACH (field, own_options)
        json_object_set_new(report->options, field->name,
                            command_take_option(invocation, field->name));
    if (FIELDS_DECODE(report->options, error, {own_options, settings}) < 0 ||
        confidence_check(settings->confidence, error) < 0 ||
        (by = field_choose("by", settings->by, grouping_names, N_GROUPINGS, error)) < 0 ||
        (sort = field_choose("sort", settings->sort, sorts, N_WASTE_ORDERS, error)) < 0)
        return error_prefix(error, COMMAND_MISUSED, "--");
    report->by = (enum grouping)by;
    report->order = (enum waste_order)sort;

    int r = simulation_take_options(invocation, &report->simulation, report->simulation_options);
    const char *conflict = r < 0 ? NULL : conflict_of_options(report);
    return conflict ? error_set(error, COMMAND_MISUSED, "%s", conflict) : r;
}

static bool reads_files(const struct report *report) {
    return report->invocation->n_operands > 0;
}

static int count_jobs(struct report *report) {
    const struct settings *settings = &report->settings;
    struct job_filter filter = {settings->since, settings->until, settings->user};
    struct history *history = &report->history;
    struct fleet *fleet = &report->model.fleet;

    int r = reads_files(report)
                ? history_read(history, report->invocation, fleet)
                : stored_history_read(history, report->invocation, fleet, &report->gaps);
    if (r < 0)
        return r;
    if (reads_files(report))
        limits_learn(&report->model, &history->runs);

    ceilings_learn(&report->tallies.ceilings, &history->runs);
    report->left_out_undated = jobs_keep(&history->runs, &filter);
    report->tallies.is_partial = report->gaps.retired_before > known_or(settings->since, 0);
    tallies_count(&report->tallies, &history->runs, fleet);
    return 0;
}

static bool lists(const struct report *report, enum grouping by) {
    return report->settings.html || by == report->by;
}

static void encode_rows(struct writer *writer, struct report *report) {
    const struct settings *settings = &report->settings;
    double limit = known_or(settings->limit, report->invocation->json ? INFINITY : ROWS_IN_A_TABLE);
    double counts[N_GROUPINGS] = {0};

    /* A message passes over the tasks that need no change. */
    if (settings->message)
        limit = fmax(limit, ROWS_IN_A_TABLE);
    for (enum grouping by = 0; by < N_GROUPINGS; by++)
        if (lists(report, by))
            counts[by] = (double)rows_encode(writer, &report->tallies, by, report->order, limit);

    writer_begin_object(writer, "counts");
    for (enum grouping by = 0; by < N_GROUPINGS; by++)
        if (lists(report, by))
            writer_number(writer, grouping_plurals[by], counts[by]);
    writer_end_object(writer);
}

static json_t *make_result(struct report *report) {
    CLEANUP(buffer_done) struct buffer text = {0};
    const struct tallies *tallies = &report->tallies;
    struct writer writer = {&text};

    writer_begin_object(&writer, NULL);
    writer_number(&writer, "confidence", report->settings.confidence);
    writer_string(&writer, "user", report->settings.user);
    writer_number(&writer, "first_ended_at", tallies->first_ended_at);
    writer_number(&writer, "last_ended_at", tallies->last_ended_at);
    writer_number(&writer, "undated", (double)tallies->n_undated);
    writer_number(&writer, "left_out_undated", (double)report->left_out_undated);
    writer_number(&writer, "rejected", (double)report->history.rejected);
    writer_number(&writer, "retired_before",
                  tallies->is_partial ? report->gaps.retired_before : UNKNOWN);
    writer_bool(&writer, "own_jobs_only", report->gaps.hides_others);
    rows_encode_total(&writer, tallies);
    encode_rows(&writer, report);
    if (report->settings.html)
        periods_encode(&writer, tallies);
    writer_end_object(&writer);
    return must(json_loadb(text.data, text.length, JSON_DECODE_INT_AS_REAL, NULL));
}

static int advise(struct report *report, json_t *task) {
    json_auto_t *question = advice_question(task, report->settings.confidence);
    double limits[N_QUANTITIES] = {UNKNOWN, UNKNOWN};

    int r = limits_find(report->invocation, reads_files(report) ? &report->model : NULL, question,
                        limits);
    advice_put(task, limits);
    return r;
}

static int advise_all(struct report *report, json_t *result) {
    json_t *row;
    size_t i;

    for (enum grouping by = 0; by < N_GROUPINGS; by++)
        json_array_foreach (json_member(result, grouping_plurals[by]), i, row) {
            json_t *task = by == BY_TASK ? row : json_member(row, "first_task");

            int r = task ? advise(report, task) : 0;
            if (r < 0)
                return r;
        }
    return 0;
}

static int write_page(struct report *report, const json_t *result) {
    CLEANUP(replays_done) struct replays replays = {0};
    CLEANUP(buffer_done) struct buffer html = {0};
    struct error *error = &report->invocation->error;
    bool is_whole_site = !report->settings.user && !report->gaps.hides_others;

    replays_run(&replays, &report->history.runs, &report->model.fleet,
                is_whole_site ? &report->simulation : NULL);
    page_write(&html, result, &replays, report->by);

    int r = output_file_write(&report->page, &html, error);
    return r < 0 ? r : output_file_finish(&report->page, error);
}

static int deliver(struct report *report, json_t *result) {
    const struct settings *settings = &report->settings;
    CLEANUP(freep) char *message = NULL;

    if (settings->anonymous)
        report_anonymise(result);
    if (settings->html)
        return write_page(report, result);
    if (settings->message) {
        message = message_write(result, known_or(settings->limit, TASKS_IN_A_MESSAGE));
        json_put_text(result, "message", message);
    }

    if (report->invocation->json)
        say_json(result);
    else if (message)
        fputs(message, stdout);
    else
        report_show(result, report->by);
    return 0;
}

static int refuse_empty(const struct report *report) {
    struct error *error = &report->invocation->error;

    if (report->left_out_undated > 0)
        return error_set(error, -EINVAL, "found no jobs in that period, and %zu have no date",
                         report->left_out_undated);
    return error_set(
        error, -EINVAL, "found no jobs%s%s to write about",
        report->settings.user ? " of that user" : "",
        known(report->settings.since) || known(report->settings.until) ? " in that period" : "");
}

static int run(struct invocation *invocation) {
    CLEANUP(report_done)
    struct report report = {
        invocation,
        must(json_object()),
        must(json_object()),
        {"task", "waste", NULL, NULL, ADVICE_CONFIDENCE, UNKNOWN, UNKNOWN, UNKNOWN},
        SIMULATION_DEFAULTS,
        .gaps = {UNKNOWN},
    };
    const struct settings *settings = &report.settings;

    int r = parse_options(&report);
    if (r == 0 && settings->html)
        r = page_open_file(&report.page, settings->html, &invocation->error);
    if (r < 0 || (r = count_jobs(&report)) < 0)
        return r;
    if (report.history.runs.count == 0 && (settings->html || settings->message))
        return refuse_empty(&report);

    json_auto_t *result = make_result(&report);
    if ((r = advise_all(&report, result)) < 0 || (r = deliver(&report, result)) < 0)
        return r;
    return report.history.rejected > 0 ? COMMAND_HAS_COMPLAINED : 0;
}

const struct command command_report = {
    "report",
    "[FILE...]",
    "Show what jobs held and did not use",
    "  --by WHAT               a row for each task, user, account or partition (task)\n"
    "  --sort WHAT             waste in all, or cores, gpus, memory or time (waste)\n"
    "  --since DATE            only the jobs that ended then or later\n"
    "  --until DATE            only those that ended before then\n"
    "  --user NAME             only that user's jobs\n"
    "  --message               with --user: a letter on the worst jobs and what to request\n"
    "  --html OUT.html         write a page with charts, a backtest and a simulation. It takes\n"
    "                          the options of 'profctl simulate', such as --cores\n"
    "  --anonymous             numbers in place of all names\n"
    "  --limit N               the number of rows (20; all in JSON; 3 in a message)\n"
    "  --confidence P          raise the limits to the bounds at P, if that is above 0.99\n"
    "\n"
    "It covers the daemon's whole stored history. With FILE it needs no daemon, and takes the\n"
    "options of 'profctl import'.\n",
    .max_operands = ANY_NUMBER,
    .options = {own_options, simulation_options, import_options},
    .run = run,
};
