#include "client/profctl/import/sacct-job.h"

#include <ctype.h>
#include <signal.h>

#include "client/profctl/import/derived.h"

/* What Slurm shows as the signal of a step that its cgroup's limit killed. */
#define SIGNAL_OUT_OF_MEMORY 125
/* A shell exits with this plus the signal that ended its command, and sacct may take it off. */
#define SIGNAL_STATUS_BASE 128
/* sbatch --signal comes 60 s before the limit by default, and Slurm may send it 60 s early. */
#define USUAL_WARNING_S 120
/* No job is taken to have been warned of its limit with more than this share of it left. */
#define LONGEST_WARNING_SHARE 0.25

void sacct_job_done(struct sacct_job *job) {
    sacct_memory_done(&job->memory);
    *job = (struct sacct_job){0};
}

/* Slurm itself sends these two to the steps that are left when a script ends. */
static bool is_failure(struct exit_code code) {
    return code.status != 0 ||
           (code.signal != 0 && code.signal != SIGTERM && code.signal != SIGKILL);
}

/* The signals that jobs ask for to be told of their limit, and that little else sends. */
static bool is_warning(struct exit_code code) {
    unsigned signal = code.signal ? code.signal : code.status % SIGNAL_STATUS_BASE;

    return signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGXCPU;
}

void sacct_job_add_step(struct sacct_job *job, const char *name, const struct sacct_entry *step) {
    bool is_sruns = isdigit((unsigned char)*name);
    /* A step that is killed for memory names root or its user. One that is left when its script
     * ends names nobody. */
    bool was_killed = known(step->cancelled_by) ||
                      (step->state == STATE_UNSTATED && step->exit.signal == SIGKILL);

    job->has_steps = true;
    job->steps_cpu_s += known_or(step->cpu_s, 0);
    job->has_oom_step |= step->state == STATE_OUT_OF_MEMORY;
    job->has_failed_step |= is_sruns && (step->state == STATE_FAILED || step->cancelled_by == 0 ||
                                         is_failure(step->exit));
    job->has_warned_step |= is_warning(step->exit);
    if (was_killed)
        job->largest_killed_step_bytes = fmax(job->largest_killed_step_bytes, step->peak_bytes);
    sacct_memory_add_step(&job->memory, step, is_sruns);
    sacct_power_add_step(&job->power, &job->entry, step, is_sruns);
}

/* Without cgroups, Slurm cancels a step that it finds above the limit, and does not say why. */
static bool was_killed_above_limit(const struct sacct_job *job) {
    const struct sacct_entry *entry = &job->entry;
    /* ReqMem may not be the limit, so it never makes a completed job one that ran out. */
    double limit = known_or(sacct_memory_limit_bytes(&job->memory, entry),
                            entry->state == STATE_FAILED ? entry->requested_bytes : UNKNOWN);

    return job->largest_killed_step_bytes > limit && entry->state != STATE_TIMEOUT &&
           entry->state != STATE_CANCELLED;
}

static bool ran_out_of_memory(const struct sacct_job *job) {
    const struct sacct_entry *entry = &job->entry;

    return entry->state == STATE_OUT_OF_MEMORY || job->has_oom_step ||
           was_killed_above_limit(job) || entry->exit.signal == SIGNAL_OUT_OF_MEMORY ||
           entry->worst_step_exit.signal == SIGNAL_OUT_OF_MEMORY;
}

/* A script that goes on after a step has failed completes, but its work was not done. */
static bool has_failed(const struct sacct_job *job) {
    const struct sacct_entry *entry = &job->entry;
    bool was_killed_above_request =
        !known(entry->allocated_bytes) && job->largest_killed_step_bytes > entry->requested_bytes;

    return entry->state == STATE_FAILED || was_killed_above_request || entry->exit.status ||
           entry->exit.signal || job->has_failed_step || is_failure(entry->worst_step_exit) ||
           (!job->has_steps && entry->worst_step_exit.signal == SIGKILL);
}

/* Of a job that failed. Slurm does not record that it sent the signal of sbatch --signal. */
static bool was_stopped_before_limit(const struct sacct_job *job) {
    const struct sacct_entry *entry = &job->entry;
    double left_s = entry->requested_s - entry->elapsed_s;
    double longest_s = LONGEST_WARNING_SHARE * entry->requested_s;

    if (is_warning(entry->exit) || is_warning(entry->worst_step_exit) || job->has_warned_step)
        return left_s <= fmax(longest_s, USUAL_WARNING_S);
    return fabs(left_s) <= fmin(longest_s, USUAL_WARNING_S) && entry->state != STATE_COMPLETED;
}

static const char *outcome_of(const struct sacct_job *job) {
    const struct sacct_entry *entry = &job->entry;

    if (entry->state == STATE_INTERRUPTED || job->start == START_AFTER_RESIZE)
        return "cancelled";
    if (ran_out_of_memory(job))
        return "oom";
    if (entry->state == STATE_TIMEOUT)
        return "timeout";
    if (entry->state == STATE_CANCELLED)
        return "cancelled";
    if (has_failed(job))
        return was_stopped_before_limit(job) ? "timeout" : "failed";
    if (job->start == START_AFTER_ATTEMPTS)
        return "cancelled";
    return entry->state == STATE_COMPLETED ? "ok" : NULL;
}

/* A ReqMem that one step has passed was not the limit. */
static double limit_bytes(const struct sacct_job *job) {
    const struct sacct_entry *entry = &job->entry;
    bool was_passed =
        job->memory.largest_step_bytes > entry->requested_bytes && !was_killed_above_limit(job);

    return known_or(entry->allocated_bytes, was_passed ? UNKNOWN : entry->requested_bytes);
}

void sacct_job_to_row(struct sacct_job *job, struct row *row) {
    const struct sacct_entry *entry = &job->entry;
    const char *outcome = outcome_of(job);
    json_t *record = row->record;
    double cpu_s = known_or(entry->cpu_s, job->steps_cpu_s);

    if (outcome)
        json_put_text(record, "outcome", outcome);
    /* The CPU time of a step that was killed leaves out its child processes. */
    if (cpu_s > 0 && (!outcome || strcmp(outcome, "ok") == 0))
        record_offer_figure(record, "cpu_s", cpu_s);
    record_offer_figure(record, "duration_s",
                        entry->elapsed_s == 0 ? UNDER_A_SECOND_S : entry->elapsed_s);
    record_offer_figure(record, "submitted_at", entry->submitted_at);
    record_offer_figure(record, "ended_at", entry->ended_at);
    record_offer_figure(record, "ended_at", entry->started_at + entry->elapsed_s);
    record_offer_figure(record, "cores", entry->cores);
    record_offer_figure(record, "gpus", entry->gpus);
    record_offer_figure(record, "node_count", entry->nodes);
    record_offer_figure(record, "mhz", sacct_power_mhz(&job->power, entry));
    record_offer_figure(record, "gpu_s", sacct_power_gpu_s(&job->power, entry));
    record_offer_figure(record, "requested_s", entry->requested_s);
    record_offer_figure(record, "requested_bytes", limit_bytes(job));
    record_offer_figure(record, "peak_memory_bytes", sacct_memory_peak_bytes(&job->memory, entry));
    row->decided_at = known_or(entry->submitted_at, entry->started_at);
}
