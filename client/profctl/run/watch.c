#include "client/profctl/run/watch.h"

#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "client/profctl/run/messages.h"
#include "client/profctl/run/outcome.h"
#include "client/profctl/run/slurm.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/system.h"

/* Samples come at this share of the time so far, within these limits, */
#define PAUSE_SHARE 0.1
#define LEAST_PAUSE_S 0.01
#define MOST_PAUSE_S 0.1
/* unless they would take more than this share of a core, beyond what the first ones may take. */
#define SAMPLING_SHARE 0.003
#define SAMPLING_ALLOWANCE_S 0.02
/* How often the phases so far are sent. */
#define UPDATE_EVERY_S 1
/* More than the socket's queue holds. A flood of messages must not keep signals waiting. */
#define MESSAGES_PER_ROUND 4096

int watch_start(struct watch *watch, json_t *description, const char *const *words,
                struct error *error) {
    *watch = (struct watch){
        .description = description,
        .message_fd = messages_open(),
        .memory_kills_before = outcome_count_memory_kills(""),
        .sample_at_s = LEAST_PAUSE_S,
        .credit_s = SAMPLING_ALLOWANCE_S,
    };
    watch->started_s = system_uptime_s();
    return child_start(&watch->child, words, error);
}

void watch_done(struct watch *watch) {
    if (watch->message_fd >= 0)
        close(watch->message_fd);
    tree_done(&watch->tree);
    account_done(&watch->account);
    intmap_done(&watch->namers);
    ranks_done(&watch->ranks);
}

static double elapsed_s(const struct watch *watch) {
    return system_uptime_s() - watch->started_s;
}

static double own_cpu_s(void) {
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void sample(struct watch *watch) {
    const struct account *account = &watch->account;
    double now_s = elapsed_s(watch);
    struct tree_usage usage =
        tree_measure(&watch->tree, watch->child.probe.pid,
                     account->phases[account->current].totals.peak_memory_bytes);

    usage.cpu_s += watch->child.reaped_cpu_s;
    account_add(&watch->account, now_s, &usage);
}

static void enter_current_phase(struct watch *watch, double at_s) {
    account_enter_phase(&watch->account, at_s,
                        open_phases_current(&watch->open_phases, watch->account.scripts));
}

/* Samples, and decides when the next one is due. */
static void sample_on_credit(struct watch *watch) {
    double before_s = own_cpu_s(), span_s = elapsed_s(watch) - watch->account.run.duration_s;

    sample(watch);
    watch->credit_s = fmin(SAMPLING_ALLOWANCE_S, watch->credit_s + SAMPLING_SHARE * span_s) -
                      (own_cpu_s() - before_s);

    double now_s = elapsed_s(watch);
    watch->sample_at_s = now_s + fmax(clamp(PAUSE_SHARE * now_s, LEAST_PAUSE_S, MOST_PAUSE_S),
                                      -watch->credit_s / SAMPLING_SHARE);
}

/* What ranks named before they initialised MPI is in their traces too, and must not replace those.
 */
static json_t *run_so_far(const struct watch *watch) {
    json_t *record = must(json_deep_copy(watch->description));

    account_fill_json(&watch->account, record);
    if (!watch->has_script_phases && watch->namers.count == 0)
        json_object_del(record, "phases");
    return record;
}

static void take_scripts_phase(struct watch *watch, const struct message *message) {
    sample(watch);
    messages_answer(watch->message_fd, message,
                    account_begin_phase(&watch->account, message->text));
    enter_current_phase(watch, 0);
    watch->has_script_phases = watch->has_news = true;
}

static void change_phase(struct watch *watch, const struct message *message) {
    double at_s = fmin(message->uptime_s - watch->started_s, elapsed_s(watch));

    /* A sample at its end keeps a phase's CPU time and memory apart from those of the next. */
    if (at_s - watch->account.current_since_s >= LEAST_PAUSE_S && watch->credit_s > 0)
        watch->sample_at_s = 0;
    enter_current_phase(watch, at_s);
}

static void take_begin(struct watch *watch, const struct message *message) {
    struct open_phase phase = {message->sender};
    size_t last = watch->account.last;

    /* A child of a rank must not displace the trace's phases. */
    if (!intmap_get(&watch->namers, (uint64_t)phase.process) && ranks_are_running(&watch->ranks))
        return;
    if (!account_add_phase(&watch->account, message->text, &phase.position)) {
        if (!watch->has_said_too_many)
            complain("phase %s is not recorded: a run has at most %d phases", message->text,
                     LIMIT_PHASES);
        watch->has_said_too_many = true;
        return;
    }

    intmap_put(&watch->namers, (uint64_t)phase.process, true);
    open_phases_begin(&watch->open_phases, phase);
    change_phase(watch, message);
    watch->has_news |= watch->account.last > last;
}

static void take_end(struct watch *watch, const struct message *message) {
    open_phases_end(
        &watch->open_phases,
        (struct open_phase){message->sender, account_find_phase(&watch->account, message->text)});
    change_phase(watch, message);
}

static void take_rank(struct watch *watch, const struct message *message) {
    ranks_hear(&watch->ranks, message->sender, message->ranks, message->threads);
    if (intmap_get(&watch->namers, (uint64_t)message->sender)) {
        intmap_remove(&watch->namers, (uint64_t)message->sender);
        open_phases_end_all_of(&watch->open_phases, message->sender);
        enter_current_phase(watch, elapsed_s(watch));
    }
}

static void take_message(struct watch *watch, const struct message *message) {
    switch (message->kind) {
    case MESSAGE_NEXT:
        take_scripts_phase(watch, message);
        break;
    case MESSAGE_BEGIN:
        take_begin(watch, message);
        break;
    case MESSAGE_END:
        take_end(watch, message);
        break;
    case MESSAGE_RANK:
        take_rank(watch, message);
        break;
    case MESSAGE_FINALIZED:
        ranks_finalize(&watch->ranks, message->sender);
        break;
    case MESSAGE_UNTRACED:
        if (!watch->has_said_untraced)
            complain("%s", message->text);
        watch->has_said_untraced = true;
        break;
    case MESSAGE_IGNORED:
        break;
    }
}

/* A process that has died may still have messages in the queue, so those come first. */
static void take_messages(struct watch *watch) {
    struct message message;

    for (int i = 0; i < MESSAGES_PER_ROUND; i++) {
        if (!messages_receive(watch->message_fd, &message)) {
            if (open_phases_end_those_of_the_dead(&watch->open_phases))
                enter_current_phase(watch, elapsed_s(watch));
            return;
        }
        take_message(watch, &message);
    }
}

static json_t *conclude(struct watch *watch) {
    struct totals *totals = &watch->account.run;
    double requested_s = json_figure(watch->description, "requested_s");

    sample(watch);
    ranks_conclude(&watch->ranks);
    /* The kernel knows the peak of each process, however briefly it lasted. */
    totals->peak_memory_bytes = fmax(totals->peak_memory_bytes, watch->child.largest_process_bytes);

    double ended_at = system_time();
    struct ending ending = {
        .status = watch->child.status,
        .received = watch->child.received,
        .time_left_s = fmin(slurm_end_time() - ended_at, requested_s - totals->duration_s),
        .requested_s = requested_s,
        .peak_memory_bytes = totals->peak_memory_bytes,
        .requested_bytes = json_figure(watch->description, "requested_bytes"),
        .memory_kills = outcome_count_memory_kills("") - watch->memory_kills_before,
        .owns_cgroup = slurm_is_around(),
    };
    json_t *record = run_so_far(watch);

    json_put_text(record, "outcome", outcome_of(&ending));
    json_put_figure(record, "ended_at", ended_at);
    return record;
}

json_t *watch_until_end(struct watch *watch, struct reporter *reporter) {
    struct pollfd sources[] = {{watch->child.signal_fd, POLLIN}, {watch->message_fd, POLLIN}};
    double updated_at_s = 0;

    reporter_start(reporter, run_so_far(watch));
    for (;;) {
        poll(sources, ELEMENTS(sources),
             (int)ceil(1000 * fmax(0, watch->sample_at_s - elapsed_s(watch))));
        if (sources[0].revents)
            child_attend(&watch->child);
        take_messages(watch);
        if (watch->child.has_ended)
            return conclude(watch);

        if (elapsed_s(watch) >= watch->sample_at_s)
            sample_on_credit(watch);
        if (watch->has_news || elapsed_s(watch) - updated_at_s >= UPDATE_EVERY_S) {
            reporter_update(reporter, run_so_far(watch));
            watch->has_news = false;
            updated_at_s = elapsed_s(watch);
        }
    }
}
