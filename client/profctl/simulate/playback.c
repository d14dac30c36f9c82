#include "client/profctl/simulate/playback.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/profctl/queue/fair-share.h"
#include "client/profctl/simulate/start-errors.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

/* The default of Slurm's PriorityCalcPeriod. */
#define RERANK_PERIOD_S 300
/* Ranking a long queue anew is costly, so it also waits for one event for each so many jobs. */
#define LONG_QUEUE 100
#define RERANKED_JOBS_PER_EVENT 8

const char *const policy_names[N_POLICIES] = {"first_come", "by_request", "profd", "by_truth"};

struct state {
    struct playback *playback;
    struct queue_job *jobs; /* by place in the workload */
    size_t n_submitted, n_ended;
    struct scheduler scheduler;
    struct fair_share fair_share;
    double reranked_at;
    size_t n_events_at_reranking;
    struct predictions predictions;
    struct start_errors start_errors;
};

static void state_done(struct state *state) {
    start_errors_done(&state->start_errors);
    predictions_done(&state->predictions);
    fair_share_done(&state->fair_share);
    scheduler_done(&state->scheduler);
    free(state->jobs);
}

static double share_of_head_start(const struct state *state, size_t place) {
    const struct queue_job *job = &state->jobs[place];

    switch (state->playback->policy) {
    case POLICY_BY_REQUEST:
        return head_start_share(job->demand.limit_s);
    case POLICY_PROFD:
        return head_start_share(
            length_typical_s(&state->predictions.answers[place].length, job->demand.limit_s));
    case POLICY_BY_TRUTH:
        /* Nobody can disguise a true length, so its effect needs no bound. */
        return head_start_unbounded_share(job->run_s);
    default:
        return 0;
    }
}

static double rank_of(void *context, const struct queue_job *job) {
    const struct state *state = context;
    size_t place = (size_t)(job - state->jobs);

    return state->playback->workload->jobs[place].submitted_at -
           state->playback->head_start_s * share_of_head_start(state, place) -
           state->fair_share.leads_s[job->user];
}

static void submit_next(struct state *state) {
    size_t place = state->n_submitted++;
    struct queue_job *job = &state->jobs[place];

    if (state->predictions.workload)
        predictions_ask(&state->predictions, place);
    *job = state->playback->workload->jobs[place].job;
    job->rank = rank_of(state, job);
    scheduler_add(&state->scheduler, job);
}

static void rerank_if_due(struct state *state, double now) {
    size_t n_events = state->n_submitted + state->n_ended;
    size_t n_waiting = state->scheduler.waiting.n_jobs;
    size_t n_afforded = RERANKED_JOBS_PER_EVENT * (n_events - state->n_events_at_reranking);

    if (now < state->reranked_at + RERANK_PERIOD_S ||
        (n_waiting > LONG_QUEUE && n_waiting > n_afforded))
        return;
    state->reranked_at = now;
    state->n_events_at_reranking = n_events;
    fair_share_update_leads(&state->fair_share, now);
    waiting_rerank(&state->scheduler.waiting, rank_of, state);
}

static void note_start(void *context, const struct queue_job *job) {
    struct state *state = context;

    fair_share_count(&state->fair_share, job->user, job->demand.amounts[RESOURCE_CORES],
                     job->started_at);
}

static void note_end(struct state *state, const struct queue_job *job, double now) {
    fair_share_count(&state->fair_share, job->user, -job->demand.amounts[RESOURCE_CORES], now);
    if (state->predictions.workload)
        predictions_learn(&state->predictions, (size_t)(job - state->jobs), now);
    state->n_ended++;
}

/* Of a job that did not start when it was submitted. */
static void note_wait(struct state *state, size_t place) {
    struct playback *playback = state->playback;
    double n_present = (double)(state->n_submitted - state->n_ended);

    playback->mean_jobs_present +=
        (n_present - playback->mean_jobs_present) / (double)++playback->n_waited;
    /* Every so-manyth job could fall in step with a user's batches. */
    if (playback->start_errors && (double)hash_mix(place + 1) < playback->forecast_share * 0x1p64)
        start_errors_forecast(&state->start_errors, &state->scheduler, &state->predictions,
                              state->jobs, place);
}

static double next_submission(const struct state *state) {
    const struct workload *workload = state->playback->workload;

    return state->n_submitted < workload->n_jobs ? workload->jobs[state->n_submitted].submitted_at
                                                 : INFINITY;
}

static void play(struct state *state) {
    size_t n_jobs = state->playback->workload->n_jobs;
    char doing[48];

    snprintf(doing, sizeof doing, "jobs replayed, %s", policy_names[state->playback->policy]);
    while (state->n_ended < n_jobs) {
        double now = fmin(next_submission(state), scheduler_next_end(&state->scheduler));
        size_t first_new = state->n_submitted;

        for (const struct queue_job *job; (job = scheduler_reap(&state->scheduler, now));) {
            note_end(state, job, now);
            progress_show(doing, state->n_ended, (double)state->n_ended / (double)n_jobs);
        }
        while (next_submission(state) <= now)
            submit_next(state);
        if (state->playback->fair_share_s > 0)
            rerank_if_due(state, now);
        scheduler_pass(&state->scheduler, now, note_start, state);

        for (size_t place = first_new; place < state->n_submitted; place++)
            if (!known(state->jobs[place].started_at))
                note_wait(state, place);
    }
    progress_clear();
}

double *playback_run(struct playback *playback) {
    const struct workload *workload = playback->workload;
    CLEANUP(state_done)
    struct state state = {playback, xcalloc(workload->n_jobs, sizeof *state.jobs),
                          .reranked_at = -INFINITY};

    playback->n_waited = 0;
    playback->mean_jobs_present = 0;
    fair_share_init(&state.fair_share, workload->users.count, playback->fair_share_s);
    scheduler_init(&state.scheduler, playback->machine, playback->depth);
    if (playback->policy == POLICY_PROFD || playback->start_errors)
        predictions_init(&state.predictions, workload);

    play(&state);
    if (playback->start_errors)
        start_errors_encode(playback->start_errors, policy_names[playback->policy],
                            &state.start_errors, state.jobs);

    double *waits_s = xcalloc(workload->n_jobs, sizeof *waits_s);
    for (size_t i = 0; i < workload->n_jobs; i++)
        waits_s[i] = state.jobs[i].started_at - workload->jobs[i].submitted_at;
    return waits_s;
}
