#include "common/model/merge.h"

/* A wrapper has measured the whole job if it ran for this share of it, give or take the scheduler's
 * rounding and the start of the script. */
#define WHOLE_JOB_SHARE 0.9
#define WHOLE_JOB_SLACK_S 1.5

static void fill_absent(struct run *job, const struct run *other) {
    figures_fill(job->shape.all, other->shape.all, N_SHAPE_FIGURES);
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

static void take_larger(double *figures, const double *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        figures[i] = fmax(figures[i], others[i]);
}

/* They differ where one of them lacked the job's steps or some columns, and so saw less. */
static struct run merge_listings(struct run job, const struct run *other) {
    take_larger(job.shape.all, other->shape.all, N_SHAPE_FIGURES);
    take_larger(job.measures.all, other->measures.all, N_MEASURES);
    job.ended_at = fmax(job.ended_at, other->ended_at);
    job.outcome = outcome_worse(job.outcome, other->outcome);
    fill_absent(&job, other);
    return job;
}

static struct run add_measurements(struct run job, const struct run *other, bool is_part) {
    double *peak = &job.measures.peak_memory_bytes;
    bool is_whole = !is_part && other->measures.duration_s + WHOLE_JOB_SLACK_S >=
                                    WHOLE_JOB_SHARE * job.measures.duration_s;

    /* Both only sample the memory, so the higher is nearer the truth. A part's peak alone says only
     * that the job's was no lower. */
    if (is_whole || known(*peak))
        *peak = fmax(*peak, measures_peak_memory(&other->measures, other->phases, other->n_phases));
    if (is_whole)
        fill_absent(&job, other);
    return job;
}

struct run run_merge(const struct run *first, const struct run *second, bool is_part) {
    struct run job = first->recorder == second->recorder ? merge_listings(*second, first)
                     : first->recorder == RECORDER_SCHEDULER
                         ? add_measurements(*first, second, is_part)
                         : add_measurements(*second, first, is_part);

    job.untrusted = first->untrusted || second->untrusted;
    return job;
}
