/* profctl slurm eta: when will my jobs start and end? */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "client/profctl/cli/table.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/slurm/eta.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/system.h"

/* Further from now, a weekday could mean either of two dates. */
#define WEEKDAY_REACH_S (6 * 86400)

struct listing {
    struct squeue squeue;
    bool *wanted;
    struct eta *etas;
    double now;
};

static void listing_done(struct listing *listing) {
    squeue_done(&listing->squeue);
    free(listing->wanted);
    free(listing->etas);
}

static int check_ids(struct invocation *invocation) {
    for (size_t i = 0; i < invocation->n_operands; i++) {
        const char *ids = invocation->operands[i];

        if (!*ids || ids[strspn(ids, "0123456789_+,")])
            return error_set(&invocation->error, COMMAND_MISUSED,
                             "\"%.60s\" is not a job id such as 1234 or 1234_5", ids);
    }
    return 0;
}

static bool want_id(struct listing *listing, const char *id) {
    bool found = false;

    for (size_t i = 0; i < listing->squeue.count; i++) {
        const struct squeue_job *job = &listing->squeue.jobs[i];

        if (squeue_says(job, SQUEUE_ID, id) || squeue_says(job, SQUEUE_RAW_ID, id) ||
            squeue_says(job, SQUEUE_ARRAY_ID, id))
            found = listing->wanted[i] = true;
    }
    if (!found)
        complain("job %s is neither running nor waiting", id);
    return found;
}

/* Returns whether all that were named are there. */
static bool choose_jobs(struct listing *listing, const struct invocation *invocation) {
    bool has_all = true;

    listing->wanted = xcalloc(listing->squeue.count + 1, sizeof *listing->wanted);
    for (size_t i = 0; invocation->n_operands == 0 && i < listing->squeue.count; i++)
        listing->wanted[i] = squeue_number(&listing->squeue.jobs[i], SQUEUE_UID) == getuid();

    for (size_t i = 0; i < invocation->n_operands; i++) {
        CLEANUP(freep) char *ids = xstrdup(invocation->operands[i]);

        for (char *rest = ids, *id; (id = strsep(&rest, ","));)
            has_all &= !*id || want_id(listing, id);
    }
    return has_all;
}

static const char *state_of(const struct squeue_job *job) {
    return squeue_is_waiting(job) ? "waiting" : "running";
}

static void encode_job(struct writer *writer, const struct squeue_job *job, const struct eta *eta) {
    bool is_waiting = squeue_is_waiting(job);

    writer_begin_object(writer, NULL);
    writer_string(writer, "id", job->cells[SQUEUE_ID]);
    writer_string(writer, "name", job->cells[SQUEUE_NAME]);
    writer_string(writer, "user", job->cells[SQUEUE_USER]);
    writer_string(writer, "state", state_of(job));
    writer_string(writer, "reason", is_waiting ? job->cells[SQUEUE_REASON] : NULL);
    writer_string(writer, "basis", eta->has_prediction ? "prediction" : "request");
    writer_number(writer, "start_at", eta->start.at);
    writer_number(writer, "start_earliest_at", eta->start.earliest);
    writer_number(writer, "start_latest_at", eta->start.latest);
    writer_number(writer, "end_at", eta->end.at);
    writer_number(writer, "end_earliest_at", eta->end.earliest);
    writer_number(writer, "end_latest_at", eta->end.latest);
    writer_number(writer, "slurm_start_at",
                  is_waiting ? squeue_number(job, SQUEUE_START) : UNKNOWN);
    writer_end_object(writer);
}

static void show_json(const struct listing *listing) {
    CLEANUP(buffer_done) struct buffer text = {0};
    struct writer writer = {&text};

    writer_begin_object(&writer, NULL);
    writer_number(&writer, "now", listing->now);
    writer_begin_array(&writer, "jobs");
    for (size_t i = 0; i < listing->squeue.count; i++)
        if (listing->wanted[i])
            encode_job(&writer, &listing->squeue.jobs[i], &listing->etas[i]);
    writer_end_array(&writer);
    writer_end_object(&writer);

    json_auto_t *result = must(json_loadb(text.data, text.length, 0, NULL));
    say_json(result);
}

/* In local time, with as much of the date as it takes. */
static struct shown clock_time(double at, double now) {
    struct shown shown = {"?"};
    struct tm then, today;

    if (!known(at) || !localtime_r(&(time_t){(time_t)at}, &then) ||
        !localtime_r(&(time_t){(time_t)now}, &today))
        return shown;

    if (fabs(at - now) > WEEKDAY_REACH_S)
        strftime(shown.text, sizeof shown.text, "%Y-%m-%d", &then);
    else if (then.tm_yday != today.tm_yday)
        strftime(shown.text, sizeof shown.text, "%a %H:%M", &then);
    else
        strftime(shown.text, sizeof shown.text, "%H:%M", &then);
    return shown;
}

static void add_times(struct table *table, const struct time_range *range, bool has_range,
                      double now) {
    table_add(table, "%s", known(range->at) ? clock_time(range->at, now).text : "-");
    if (has_range && known(range->earliest))
        table_add(table, "%s to %s", clock_time(range->earliest, now).text,
                  clock_time(range->latest, now).text);
    else
        table_add(table, "-");
}

static void add_note(struct table *table, const struct squeue_job *job, const struct eta *eta) {
    const char *reason = job->cells[SQUEUE_REASON];

    if (eta->start_is_slurms)
        table_add(table, "Slurm's own estimate (%s)", reason);
    else if (!known(eta->start.at))
        table_add(table, "cannot tell (%s)", reason);
    else if (!eta->has_prediction)
        table_add(table, known(eta->end.at) ? "by its time limit" : "no prediction and no limit");
    else
        table_add(table, "-");
}

static void show(const struct listing *listing) {
    static const struct column columns[] = {
        {"JOB", NULL, UNIT_TEXT},   {"NAME", NULL, UNIT_TEXT},  {"STATE", NULL, UNIT_TEXT},
        {"START", NULL, UNIT_TEXT}, {"RANGE", NULL, UNIT_TEXT}, {"END", NULL, UNIT_TEXT},
        {"RANGE", NULL, UNIT_TEXT}, {"NOTE", NULL, UNIT_TEXT},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);

    for (size_t i = 0; i < listing->squeue.count; i++) {
        const struct squeue_job *job = &listing->squeue.jobs[i];

        if (!listing->wanted[i])
            continue;
        table_add(&table, "%s", job->cells[SQUEUE_ID]);
        table_add(&table, "%.24s", job->cells[SQUEUE_NAME]);
        table_add(&table, "%s", state_of(job));
        add_times(&table, &listing->etas[i].start, squeue_is_waiting(job), listing->now);
        add_times(&table, &listing->etas[i].end, true, listing->now);
        add_note(&table, job, &listing->etas[i]);
    }
    table_print(&table);
}

static int forecast_wanted(struct listing *listing, struct invocation *invocation) {
    CLEANUP(facts_done) struct facts facts;

    int r = facts_gather_cluster(&facts, &invocation->error);
    if (r < 0)
        return r;
    if (eta_queue_is_hidden(&facts, &listing->squeue))
        complain("Slurm hides other users' jobs, so start times are its own estimates");

    CLEANUP(freep) struct length *lengths = eta_find_lengths(invocation, &listing->squeue);
    listing->etas = eta_find(&facts, &listing->squeue, listing->wanted, lengths, listing->now);
    return 0;
}

static int run(struct invocation *invocation) {
    CLEANUP(listing_done) struct listing listing = {0};

    int r = check_ids(invocation);
    if (r < 0 || (r = squeue_read(&listing.squeue, &invocation->error)) < 0)
        return r;
    listing.now = floor(system_time());

    bool has_all = choose_jobs(&listing, invocation);
    bool has_any = memchr(listing.wanted, true, listing.squeue.count);
    if (has_any && (r = forecast_wanted(&listing, invocation)) < 0)
        return r;

    if (invocation->json)
        show_json(&listing);
    else if (has_any)
        show(&listing);
    else if (has_all)
        say("You have no running or waiting jobs.");
    return has_all ? 0 : COMMAND_HAS_COMPLAINED;
}

const struct command command_slurm_eta = {
    "slurm eta",
    "[JOBID...]",
    "Say when your Slurm jobs will start and end",
    "It plays Slurm's queue forward with the predicted lengths of the jobs. Jobs that are\n"
    "submitted later can delay yours. A JOBID may be anyone's, and an array's gives all its "
    "tasks.\n",
    .max_operands = ANY_NUMBER,
    .run = run,
};
