/* profctl follow: stream the traces that appear and grow in a directory. */
#include <signal.h>
#include <stdio.h>

#include "client/profctl/commands/commands.h"
#include "client/profctl/follow/follower.h"
#include "client/profctl/follow/job-file.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/system.h"
#include "common/wire/records.h"

/* Cluster filesystems send no inotify events for other hosts' writes, so polling is all there is.
 */
#define POLL_S 0.2
#define DEFAULT_GIVE_UP_S 7200

static const struct field own_options[] = {
    {"task", 0, UNIT_NAME},   {"node", 0, UNIT_NAME},
    {"user", 0, UNIT_NAME},   {"id", 0, UNIT_NAME},
    {"ranks", 0, UNIT_COUNT}, {"give_up", 0, UNIT_SECONDS},
    {"delete", 0, UNIT_FLAG}, {0},
};

/* A mistake should show now, and not when the first job ends. */
static int check_defaults(json_t *defaults, struct error *error) {
    json_auto_t *record = must(json_pack("{sssi}", "task", "any", "duration_s", 0));
    CLEANUP(run_done) struct run run = {0};

    json_object_update(record, defaults);
    json_object_del(record, "ranks");
    return run_decode(record, &run, error);
}

static void follow(struct follower *follower, const sigset_t *stop_signals) {
    double scanned_at_s = system_uptime_s();
    bool is_readable = true;

    for (bool has_more = true;
         sigtimedwait(stop_signals, NULL,
                      &(struct timespec){0, has_more ? 0 : (long)(POLL_S * 1e9)}) < 0;
         has_more = follower_step(follower)) {
        struct error error;

        if (system_uptime_s() - scanned_at_s < POLL_S)
            continue;

        bool was_readable = is_readable;
        scanned_at_s = system_uptime_s();
        if (!(is_readable = spool_scan(&follower->spool, &error) == 0) && was_readable)
            complain("%s; waiting for it", error.message);
    }
}

static int run(struct invocation *invocation) {
    json_auto_t *give_up = command_take_option(invocation, "give_up");
    json_auto_t *deletes = command_take_option(invocation, "delete");
    CLEANUP(follower_done)
    struct follower follower = {
        .spool = {invocation->operands[0], invocation->options,
                  TAILQ_HEAD_INITIALIZER(follower.spool.tails)},
        .timeout_s = invocation->timeout_s,
        .give_up_s = give_up ? json_number_value(give_up) : DEFAULT_GIVE_UP_S,
        .deletes = json_is_true(deletes),
        .lifeline = CHANNEL_CLOSED,
    };
    sigset_t stop_signals;

    if (follower.give_up_s <= 0)
        return error_set(&invocation->error, COMMAND_MISUSED, "--give-up must be above 0");

    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGTERM);
    sigaddset(&stop_signals, SIGINT);
    sigprocmask(SIG_BLOCK, &stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    setlinebuf(stdout);
    system_allow_all_descriptors();

    int r = check_defaults(invocation->options, &invocation->error);

    /* The open connection keeps a home history's daemon from leaving. */
    if (r == 0 && invocation->home.root)
        r = command_connect(invocation);
    follower.socket = invocation->socket;
    if (r == 0 && (r = spool_scan(&follower.spool, &invocation->error)) == 0)
        follow(&follower, &stop_signals);
    return r;
}

const struct command command_follow = {
    "follow",
    "DIR",
    "Stream the traces that appear and grow there",
    "  --task NAME           the task (the name of the directory that a trace is in)\n"
    "  --node NAME, --size N, --cores N, --requested-time T, ...\n"
    "  --give-up T           drop a job that has written nothing for this long (2h)\n"
    "  --delete              delete a job's per-rank files once it is recorded\n"
    "\n"
    "It reads DIR and two levels below it until it is stopped. A file " JOB_FILE " beside the\n"
    "traces, with lines such as task=align, comes before the options. To make an MPE program\n"
    "write while it runs, set:\n"
    "  MPE_TMPDIR=DIR CLOG_BLOCK_SIZE=4096 CLOG_BUFFERED_BLOCKS=1 MPE_DELETE_LOCALFILE=false\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = {own_options, request_fields, submission_fields},
    .run = run,
    .sends_files = true,
};
