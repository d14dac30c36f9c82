#include "common/records/merge.h"

/* A wrapper has measured the whole job if it ran for this share of it, give or take the scheduler's
 * rounding and the start of the script. */
#define WHOLE_JOB_SHARE 0.9
#define WHOLE_JOB_SLACK_S 1.5

/* Figure i is the field with bit i. */
#define N_FIGURES (N_MEASURES + N_REQUEST_FIGURES)

static double *figure(struct run *run, unsigned i) {
    return i < N_MEASURES ? &run->measures.all[i] : &run->job_request.all[i - N_MEASURES];
}

static void fill_absent(struct run *job, const struct run *other) {
    figures_fill(job->job_request.all, other->job_request.all, N_REQUEST_FIGURES);
    figures_fill(job->measures.all, other->measures.all, N_MEASURES);
    job->ended_at = known_or(job->ended_at, other->ended_at);
    if (job->outcome == OUTCOME_UNSTATED)
        job->outcome = other->outcome;
    if (job->script_key == 0)
        job->script_key = other->script_key;
    if (job->n_phases == 0) {
        job->phases = other->phases;
        job->n_phases = other->n_phases;
    }
    if (!(progress_total(&job->progress) > 0))
        job->progress = other->progress;
}

static struct run without_borrowed(struct run job) {
    for (unsigned i = 0; i < N_FIGURES; i++)
        if (job.borrowed & HAS_BIT(i))
            *figure(&job, i) = UNKNOWN;
    if (job.borrowed & HAS_PHASES)
        job.n_phases = 0;
    if (job.borrowed & HAS_PROGRESS)
        job.progress = (struct progress){0};
    job.borrowed = 0;
    return job;
}

static void borrow(struct run *job, const struct run *other) {
    field_set had = run_fields(job);

    fill_absent(job, other);
    job->borrowed |= run_fields(job) & ~had;
}

/* They differ where one of them lacked the job's steps or some columns, and so saw less. */
static struct run join_listings(const struct run *kept, const struct run *new) {
    struct run job = *new, other = without_borrowed(*kept);

    for (unsigned i = 0; i < N_FIGURES; i++)
        *figure(&job, i) = fmax(*figure(&job, i), *figure(&other, i));
    job.ended_at = fmax(job.ended_at, other.ended_at);
    job.outcome = outcome_worse(job.outcome, other.outcome);
    fill_absent(&job, &other);
    borrow(&job, kept);
    return job;
}

static struct run add_measurements(struct run job, const struct run *other, bool is_part) {
    if (is_part)
        job = without_borrowed(job);
    else if (other->measures.duration_s + WHOLE_JOB_SLACK_S >=
             WHOLE_JOB_SHARE * job.measures.duration_s)
        borrow(&job, other);
    job.least_memory_bytes = measures_peak_memory(&other->measures, other->phases, other->n_phases);
    return job;
}

struct run run_merge(const struct run *kept, const struct run *new, bool is_part) {
    struct run job = kept->recorder == new->recorder        ? join_listings(kept, new)
                     : kept->recorder == RECORDER_SCHEDULER ? add_measurements(*kept, new, is_part)
                                                            : add_measurements(*new, kept, is_part);
    double *peak = &job.measures.peak_memory_bytes;

    job.untrusted = kept->untrusted || new->untrusted;
    job.least_memory_bytes =
        fmax(job.least_memory_bytes, fmax(kept->least_memory_bytes, new->least_memory_bytes));

    /* All of them only sample the memory, so the highest is nearest the truth. */
    if (known(*peak))
        *peak = fmax(*peak, job.least_memory_bytes);
    return job;
}
