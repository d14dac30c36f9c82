#include "client/profctl/queue/forecast.h"

#include <stdlib.h>

#include "client/profctl/queue/scheduler.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

struct play {
    const struct queue_forecast *forecast;
    struct queue_job *jobs;
    size_t *n_awaited;
    size_t n_wanted_waiting;
    struct scheduler scheduler;
    struct heap deferred; /* by the time of becoming eligible */
};

struct draws {
    double starts[FORECAST_DRAWS], ends[FORECAST_DRAWS];
};

void queue_forecast_done(struct queue_forecast *forecast) {
    for (size_t i = 0; i < forecast->n_jobs; i++)
        free(forecast->jobs[i].dependents);
    free(forecast->jobs);
}

void queue_forecast_add_dependency(struct queue_forecast *forecast, size_t waiter, size_t awaited) {
    struct forecast_job *job = &forecast->jobs[awaited];

    job->dependents = xgrow(job->dependents, &job->capacity, job->n_dependents + 1, sizeof waiter);
    job->dependents[job->n_dependents++] = waiter;
    forecast->jobs[waiter].n_awaited++;
}

static void play_done(struct play *play) {
    scheduler_done(&play->scheduler);
    heap_done(&play->deferred);
    free(play->n_awaited);
}

static void release(struct play *play, size_t place, double now) {
    double eligible_at = play->forecast->jobs[place].eligible_at;

    if (eligible_at > now)
        heap_push(&play->deferred, (struct heap_item){eligible_at, &play->jobs[place]});
    else
        scheduler_add(&play->scheduler, &play->jobs[place]);
}

static void note_start(void *context, const struct queue_job *job) {
    struct play *play = context;

    play->n_wanted_waiting -= play->forecast->jobs[job - play->jobs].is_wanted;
}

static void note_end(struct play *play, const struct queue_job *job, double now) {
    const struct forecast_job *ended = &play->forecast->jobs[job - play->jobs];

    for (size_t i = 0; i < ended->n_dependents; i++)
        if (--play->n_awaited[ended->dependents[i]] == 0)
            release(play, ended->dependents[i], now);
}

static double next_event(const struct play *play) {
    return fmin(scheduler_next_end(&play->scheduler),
                play->deferred.count > 0 ? play->deferred.items[0].key : INFINITY);
}

/* Until all the wanted jobs have started. */
static void play_forward(const struct queue_forecast *forecast, struct queue_job *jobs) {
    CLEANUP(play_done)
    struct play play = {forecast, jobs, xcalloc(forecast->n_jobs + 1, sizeof *play.n_awaited)};
    double now = forecast->now;

    scheduler_init(&play.scheduler, forecast->machine, forecast->depth);
    for (size_t i = 0; i < forecast->n_jobs; i++) {
        const struct forecast_job *job = &forecast->jobs[i];

        play.n_wanted_waiting +=
            job->is_wanted && !known(jobs[i].started_at) && isfinite(job->eligible_at);
        play.n_awaited[i] = job->n_awaited;
        if (job->n_awaited == 0)
            release(&play, i, now);
    }
    if (forecast->has_had_pass && play.scheduler.running.count > 0)
        now = next_event(&play);

    while (play.n_wanted_waiting > 0 && isfinite(now)) {
        for (const struct queue_job *job; (job = scheduler_reap(&play.scheduler, now));)
            note_end(&play, job, now);
        while (play.deferred.count > 0 && play.deferred.items[0].key <= now)
            scheduler_add(&play.scheduler, heap_pop(&play.deferred).job);
        scheduler_pass(&play.scheduler, now, note_start, &play);
        now = next_event(&play);
    }
}

/* Each user goes through the quantiles in an order of their own. One user's jobs share a quantile,
 * since their predictions tend to be wrong together. */
static double probability_for(uint32_t user, size_t draw) {
    uint64_t bits = hash_mix(user + 1ULL), stride = 1 + (bits >> 32) % (FORECAST_DRAWS - 1);

    return ((double)(((uint32_t)bits + stride * draw) % FORECAST_DRAWS) + 0.5) / FORECAST_DRAWS;
}

static int compare_times(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;

    return (a > b) - (a < b);
}

static struct time_range range_of(double times[static FORECAST_DRAWS]) {
    qsort(times, FORECAST_DRAWS, sizeof *times, compare_times);
    return (struct time_range){times[FORECAST_DRAWS / 2], times[0], times[FORECAST_DRAWS - 1]};
}

void queue_forecast_by_predictions(const struct queue_forecast *forecast) {
    struct forecast_job *given = forecast->jobs;
    size_t n_wanted = 0;

    for (size_t i = 0; i < forecast->n_jobs; i++)
        n_wanted += given[i].is_wanted;

    CLEANUP(freep) struct queue_job *jobs = xcalloc(forecast->n_jobs + 1, sizeof *jobs);
    CLEANUP(freep) struct draws *draws = xcalloc(n_wanted + 1, sizeof *draws);
    for (size_t draw = 0; draw < FORECAST_DRAWS; draw++) {
        for (size_t i = 0; i < forecast->n_jobs; i++) {
            jobs[i] = given[i].job;
            jobs[i].run_s = length_quantile_s(&given[i].length, jobs[i].demand.limit_s,
                                              known_or(forecast->now - jobs[i].started_at, 0),
                                              probability_for(jobs[i].user, draw));
        }
        play_forward(forecast, jobs);
        for (size_t i = 0, wanted = 0; i < forecast->n_jobs; i++)
            if (given[i].is_wanted) {
                draws[wanted].starts[draw] = jobs[i].started_at;
                draws[wanted++].ends[draw] = jobs[i].started_at + jobs[i].run_s;
            }
    }

    for (size_t i = 0, wanted = 0; i < forecast->n_jobs; i++)
        if (given[i].is_wanted) {
            given[i].start = range_of(draws[wanted].starts);
            given[i].end = range_of(draws[wanted++].ends);
        }
}

void queue_forecast_by_limits(const struct queue_forecast *forecast) {
    CLEANUP(freep) struct queue_job *jobs = xcalloc(forecast->n_jobs + 1, sizeof *jobs);

    for (size_t i = 0; i < forecast->n_jobs; i++) {
        jobs[i] = forecast->jobs[i].job;
        jobs[i].run_s = jobs[i].demand.limit_s;
    }
    play_forward(forecast, jobs);
    for (size_t i = 0; i < forecast->n_jobs; i++) {
        double start = jobs[i].started_at, end = start + jobs[i].run_s;

        forecast->jobs[i].start = (struct time_range){start, start, start};
        forecast->jobs[i].end = (struct time_range){end, end, end};
    }
}
