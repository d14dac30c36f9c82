#include "client/profctl/run/watch.h"

#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "client/profctl/run/outcome.h"
#include "client/profctl/run/phase-socket.h"
#include "client/profctl/run/slurm.h"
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

int watch_start(struct watch *watch, json_t *description, const char *const *words,
                struct error *error) {
    *watch = (struct watch){
        .description = description,
        .phase_fd = phase_socket_open(),
        .memory_kills_before = outcome_count_memory_kills(""),
    };
    watch->started_s = system_uptime_s();
    return child_start(&watch->child, words, error);
}

void watch_done(struct watch *watch) {
    if (watch->phase_fd >= 0)
        close(watch->phase_fd);
    tree_done(&watch->tree);
    account_done(&watch->account);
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

/* Samples, and returns when the next one is due. `credit_s` is the CPU time that they may take. */
static double sample_within(struct watch *watch, double *credit_s) {
    double before_s = own_cpu_s(), span_s = elapsed_s(watch) - watch->account.run.duration_s;

    sample(watch);
    *credit_s =
        fmin(SAMPLING_ALLOWANCE_S, *credit_s + SAMPLING_SHARE * span_s) - (own_cpu_s() - before_s);

    double now_s = elapsed_s(watch);
    return now_s + fmax(clamp(PAUSE_SHARE * now_s, LEAST_PAUSE_S, MOST_PAUSE_S),
                        -*credit_s / SAMPLING_SHARE);
}

static json_t *run_so_far(const struct watch *watch) {
    json_t *record = must(json_deep_copy(watch->description));

    account_fill_json(&watch->account, record);
    return record;
}

static bool take_phase(struct watch *watch) {
    struct phase_call call;

    if (!phase_socket_receive(watch->phase_fd, &call))
        return false;

    sample(watch);
    phase_socket_answer(watch->phase_fd, &call, account_begin_phase(&watch->account, call.name));
    return true;
}

static json_t *conclude(struct watch *watch) {
    struct totals *totals = &watch->account.run;
    double requested_s = json_figure(watch->description, "requested_s");

    sample(watch);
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
    struct pollfd sources[] = {{watch->child.signal_fd, POLLIN}, {watch->phase_fd, POLLIN}};
    double sample_at_s = LEAST_PAUSE_S, updated_at_s = 0, credit_s = SAMPLING_ALLOWANCE_S;

    reporter_start(reporter, run_so_far(watch));
    for (;;) {
        poll(sources, ELEMENTS(sources), (int)ceil(1000 * fmax(0, sample_at_s - elapsed_s(watch))));
        if (sources[0].revents)
            child_attend(&watch->child);
        if (watch->child.has_ended)
            return conclude(watch);

        bool has_new_phase = sources[1].revents && take_phase(watch);
        if (elapsed_s(watch) >= sample_at_s)
            sample_at_s = sample_within(watch, &credit_s);
        if (has_new_phase || elapsed_s(watch) - updated_at_s >= UPDATE_EVERY_S) {
            reporter_update(reporter, run_so_far(watch));
            updated_at_s = elapsed_s(watch);
        }
    }
}
