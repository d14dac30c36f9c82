/* profctl run: measure a command and record it. */
#include <stdio.h>
#include <stdlib.h>

#include "client/phase/launcher.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/home/catch-up.h"
#include "client/profctl/run/description.h"
#include "client/profctl/run/tracing.h"
#include "client/profctl/run/untraced.h"
#include "client/profctl/run/watch.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

/* As in a shell. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static const struct field own_options[] = {
    {"task", 0, UNIT_NAME},
    {"node", 0, UNIT_NAME},
    {"id", 0, UNIT_NAME},
    {"user", 0, UNIT_NAME},
    {"issued_bound_s", 0, UNIT_SECONDS},
    {"issued_bound_bytes", 0, UNIT_BYTES},
    {"confidence", 0, UNIT_SHARE},
    {"mpi", 0, UNIT_FLAG},
    {"regions", 0, UNIT_FLAG},
    {"spool", 0, UNIT_TEXT},
    REPEATED_OPTION("size_of"),
    {0},
};

static bool take_flag(struct invocation *invocation, const char *name) {
    json_auto_t *flag = command_take_option(invocation, name);

    return json_is_true(flag);
}

/* Whatever keeps the daemon from taking the run may pass, or be mended. */
static void hand_over(struct invocation *invocation, struct reporter *reporter, json_t *record) {
    json_auto_t *result = NULL;
    int r = -ENOTCONN;

    if (reporter_finish(reporter, record))
        r = command_call(invocation, "job.end", record, &result);
    if (r < 0 && r != -ENOTCONN)
        complain("the run is spooled, since profd refused it: %s", invocation->error.message);
    if (r < 0 && pending_add(reporter->pending, record, &invocation->error) < 0)
        complain("the run is lost, since it cannot be spooled: %s", invocation->error.message);
}

/* Standard output is the command's. */
static void show_on_standard_error(json_t *record) {
    CLEANUP(buffer_done) struct buffer line = {0};

    writer_json(&(struct writer){&line}, NULL, record);
    fprintf(stderr, "%s\n", buffer_string(&line));
}

/* With what shows only once the command has run. */
static void complete_record(json_t *record, const struct watch *watch) {
    /* Under mpiexec, this process measures only its own rank. */
    description_fill_cores(record, launcher_rank() < 0 ? watch->ranks.busy_everywhere
                                                       : watch->ranks.busy_here);
    if (watch->account.has_seen_srun)
        description_fill_clock_of_steps(record);
}

/* Exits from here, since the reporter may still be waiting for the daemon. */
static _Noreturn void measure(struct invocation *invocation, const struct pending *pending,
                              bool traces, const char *trace_directory) {
    /* Bounds for another number of ranks would be scored as this run's. */
    bool lacks_cores = traces && !json_member(invocation->options, "cores");
    struct reporter reporter = {pending, invocation->timeout_s,
                                lacks_cores ? NULL : description_to_question(invocation->options)};
    struct watch watch;
    json_t *record = NULL;

    int r = watch_start(&watch, invocation->options, invocation->operands, &invocation->error);
    if (r == 0) {
        record = watch_until_end(&watch, &reporter);
        complete_record(record, &watch);
        hand_over(invocation, &reporter, record);
    } else
        complain("%s", invocation->error.message);

    size_t n_files = trace_directory ? tracing_conclude(trace_directory, record) : 0;
    if (traces && record)
        untraced_explain(&watch, invocation->operands, record, trace_directory, n_files);
    if (record && invocation->json)
        show_on_standard_error(record);
    json_decref(record);
    watch_done(&watch);

    if (r < 0)
        exit(r == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    child_exit_alike(&watch.child);
}

/* A trace has to be streamed. The daemon starts before the command, and so is not measured. */
static void start_home_daemon(struct invocation *invocation) {
    if (home_prepare(&invocation->home, &invocation->error) < 0 ||
        home_connect(&invocation->home, NULL, &invocation->channel, invocation->timeout_s,
                     &invocation->error) < 0)
        complain("%s; the trace may be lost", invocation->error.message);
}

static int run(struct invocation *invocation) {
    CLEANUP(pending_done) struct pending pending = command_pending(invocation);
    CLEANUP(freep) char *trace_directory = NULL;
    bool traces = take_flag(invocation, "mpi"), regions = take_flag(invocation, "regions");

    if (regions && !traces)
        return error_set(&invocation->error, COMMAND_MISUSED, "--regions needs --mpi");

    int r = description_complete(invocation, pending.socket);
    if (r < 0)
        return r;

    if (traces && invocation->home.root)
        start_home_daemon(invocation);
    if (traces && tracing_prepare(invocation->options, regions, &pending, &trace_directory,
                                  &invocation->error) < 0) {
        complain("%s; running without a trace", invocation->error.message);
        traces = false;
    }
    /* An MPI job's cores show only once it has run. */
    if (!traces)
        description_fill_cores(invocation->options, 0);
    measure(invocation, &pending, traces, trace_directory);
}

const struct command command_run = {
    "run",
    "COMMAND...",
    "Measure a command and record it",
    "  --task NAME           required\n"
    "  --size N              the input's size, in any unit that the task keeps to\n"
    "  --size-of PATH        or the bytes of this file or directory; repeat it to add up\n"
    "  --node NAME, --cores N, --requested-time T, --account NAME, --work-dir PATH, --id ID, ...\n"
    "                        by default from Slurm's variables, or this machine\n"
    "  --mhz F               the cap on the clock; by default from cpufreq or Slurm, if there is "
    "one\n"
    "  --mpi                 trace its MPI calls, under MPICH or Open MPI\n"
    "  --regions             with --mpi, take phases from MPI_Pcontrol(1 or -1, \"name\")\n"
    "  --spool DIR           where the run waits if profd does not take it ($PROFD_SPOOL)\n"
    "  --issued-bound-s T, --issued-bound-bytes B, --confidence P\n"
    "                        the bounds that it was given; by default profd is asked\n"
    "  --timeout T           the longest wait for profd, once the command has ended (0.5s)\n"
    "  --json                print the run on standard error\n"
    "\n"
    "Options go before the command, whose input, output, signals and exit status pass through.\n"
    "In a script, 'profctl phase NAME' starts a new phase. For programs, see profd-phase(3).\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = {own_options, request_fields, submission_fields},
    .run = run,
    .wraps_command = true,
    .can_spool = true,
};
