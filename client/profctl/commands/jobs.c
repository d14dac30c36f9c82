/* profctl jobs: what is running, and when it will end. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/support/output.h"
#include "common/base/alloc.h"

#define PHASES_SHOWN 3
#define ID_SHOWN 8
#define TRACE_ID_LENGTH 32
/* Less than this is the usual delay of a trace's blocks. */
#define SILENCE_SHOWN_S 10
#define CLEAR_SCREEN "\033[H\033[2J"

static const struct field own_options[] = {
    {"task", 0, UNIT_NAME},
    {"confidence", 0, UNIT_SHARE},
    {"watch", 0, UNIT_FLAG},
    {0},
};

static int by_falling_duration(const void *a, const void *b) {
    double first = json_figure(*(json_t *const *)a, "duration_s");
    double second = json_figure(*(json_t *const *)b, "duration_s");

    return (first < second) - (first > second);
}

static void add_phases(struct table *table, const json_t *job) {
    size_t count = json_array_size(json_member(job, "phases"));
    CLEANUP(freep) json_t **phases = xcalloc(count + 1, sizeof(json_t *));
    CLEANUP(buffer_done) struct buffer text = {0};

    for (size_t i = 0; i < count; i++)
        phases[i] = json_array_get(json_member(job, "phases"), i);
    qsort(phases, count, sizeof(json_t *), by_falling_duration);

    for (size_t i = 0; i < min_size(count, PHASES_SHOWN); i++)
        buffer_printf(&text, "%s%s %.0f%%", i > 0 ? ", " : "", json_word(phases[i], "name"),
                      100 * json_figure(phases[i], "duration_s") / json_figure(job, "elapsed_s"));
    table_add(table, "%s%s", count > 0 ? buffer_string(&text) : "-",
              count > PHASES_SHOWN ? ", ..." : "");
}

static void add_job(struct table *table, const json_t *job) {
    const char *id = json_word(job, "id");
    double silent_s = json_figure(job, "silent_s");
    bool is_hash = strspn(id, "0123456789abcdef") == TRACE_ID_LENGTH;

    table_add(table, "%.*s", is_hash ? ID_SHOWN : INT32_MAX, *id ? id : "-");
    table_add_json(table, UNIT_NAME, json_member(job, "task"));
    table_add_json(table, UNIT_NAME, json_member(job, "node"));
    if (json_figure(job, "ranks_seen") < json_figure(job, "ranks"))
        table_add(table, "%.0f of %.0f", json_figure(job, "ranks_seen"), json_figure(job, "ranks"));
    else
        table_add_json(table, UNIT_COUNT, json_member(job, "ranks"));
    table_add_json(table, UNIT_SECONDS, json_member(job, "elapsed_s"));
    table_add_json(table, UNIT_SHARE, json_member(job, "share_done"));
    table_add_json(table, UNIT_SECONDS, json_member(job, "remaining_s"));
    table_add_json(table, UNIT_SECONDS, json_member(job, "remaining_bound_s"));
    table_add_figure(table, UNIT_SECONDS, silent_s >= SILENCE_SHOWN_S ? silent_s : UNKNOWN);
    add_phases(table, job);
}

static void show(const json_t *result) {
    static const struct column columns[] = {
        {"JOB", NULL, UNIT_NAME},          {"TASK", NULL, UNIT_NAME},
        {"NODE", NULL, UNIT_NAME},         {"RANKS", NULL, UNIT_COUNT},
        {"ELAPSED", NULL, UNIT_SECONDS},   {"DONE", NULL, UNIT_SHARE},
        {"REMAINING", NULL, UNIT_SECONDS}, {"AT MOST", NULL, UNIT_SECONDS},
        {"SILENT", NULL, UNIT_SECONDS},    {"PHASES SO FAR", NULL, UNIT_TEXT},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    bool all_predicted = true;
    json_t *job;
    size_t i;

    json_array_foreach (json_member(result, "jobs"), i, job) {
        add_job(&table, job);
        all_predicted &= json_member(job, "remaining_s") != NULL;
    }
    table_print(&table);
    if (i == 0)
        say("No job is running. Those under 'profctl run' or 'profctl follow' show here.");
    if (!all_predicted)
        say("A job has no remaining time until its task has a run to compare it with.");
}

static void show_afresh(const json_t *result) {
    fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "\n", stdout);
    show(result);
}

static int run(struct invocation *invocation) {
    json_auto_t *watch = command_take_option(invocation, "watch");

    if (!json_is_true(watch))
        return command_ask(invocation, "jobs", invocation->options, show);

    for (bool has_answered = false;; sleep(1)) {
        int r = command_ask(invocation, "jobs", invocation->options, show_afresh);

        /* A restart of the daemon is no reason to stop watching. */
        if (r == -ENOTCONN && has_answered) {
            complain("%s", invocation->error.message);
            channel_close(&invocation->channel);
        } else if (r < 0 || fflush(stdout) != 0)
            return r;
        has_answered = true;
    }
}

const struct command command_jobs = {
    "jobs",
    "",
    "Show the running jobs and when they will end",
    "  --watch               refresh every second\n"
    "  --task NAME           only this task's jobs\n"
    "  --confidence P        how often AT MOST is to hold (0.95)\n"
    "\n"
    "Times are as of a job's latest event. SILENT shows how long ago that arrived.\n",
    .options = {own_options},
    .run = run,
};
