#include "client/profctl/simulate/start-errors.h"

#include <stdlib.h>

#include "client/profctl/simulate/waits.h"
#include "common/base/alloc.h"

void start_errors_done(struct start_errors *errors) {
    free(errors->forecasts);
}

static int compare_places(const void *first, const void *second) {
    size_t a = *(const size_t *)first, b = *(const size_t *)second;

    return (a > b) - (a < b);
}

/* Writes the places of the running and the waiting jobs, in order. */
static void list_jobs(const struct scheduler *scheduler, const struct queue_job *jobs,
                      size_t *places) {
    size_t count = 0;

    for (size_t i = 0; i < scheduler->running.count; i++)
        places[count++] = (size_t)(scheduler->running.items[i].job - jobs);
    for (size_t i = 0; i < scheduler->waiting.n_groups; i++) {
        const struct group *group = &scheduler->waiting.groups[i];

        for (const struct queue_job *job = group->first; job;
             job = group_find(group, job, NULL, NULL))
            places[count++] = (size_t)(job - jobs);
    }
    qsort(places, count, sizeof *places, compare_places);
}

void start_errors_forecast(struct start_errors *errors, const struct scheduler *scheduler,
                           const struct predictions *predictions, const struct queue_job *jobs,
                           size_t place) {
    size_t count = scheduler->running.count + scheduler->waiting.n_jobs, own = 0;
    CLEANUP(freep) size_t *places = xcalloc(count, sizeof *places);
    struct forecast_job *queue = xcalloc(count, sizeof *queue);
    CLEANUP(queue_forecast_done)
    struct queue_forecast forecast = {scheduler->machine, scheduler->depth, scheduler->now, queue,
                                      count};
    struct start_forecast made = {place};

    list_jobs(scheduler, jobs, places);
    for (size_t i = 0; i < count; i++) {
        queue[i] = (struct forecast_job){jobs[places[i]], predictions->answers[places[i]].length};
        own = places[i] == place ? i : own;
    }
    queue[own].is_wanted = true;

    queue_forecast_by_predictions(&forecast);
    made.predicted = queue[own].start;
    queue_forecast_by_limits(&forecast);
    made.planned_at = queue[own].start.at;

    errors->forecasts = xgrow(errors->forecasts, &errors->capacity, errors->count + 1, sizeof made);
    errors->forecasts[errors->count++] = made;
}

static void encode_errors(struct writer *writer, double *errors_s, size_t count) {
    double sum_s = 0;

    for (size_t i = 0; i < count; i++)
        sum_s += errors_s[i];
    writer_number(writer, "median_error_s", sort_for_quantile(errors_s, count, 0.5));
    writer_number(writer, "mean_error_s", sum_s / (double)count);
}

void start_errors_encode(struct writer *writer, const char *key, const struct start_errors *errors,
                         const struct queue_job *jobs) {
    CLEANUP(freep) double *predicted = xcalloc(errors->count + 1, sizeof *predicted);
    CLEANUP(freep) double *planned = xcalloc(errors->count + 1, sizeof *planned);
    double n_within = 0;

    for (size_t i = 0; i < errors->count; i++) {
        const struct start_forecast *made = &errors->forecasts[i];
        double started_at = jobs[made->place].started_at;

        predicted[i] = fabs(made->predicted.at - started_at);
        planned[i] = fabs(made->planned_at - started_at);
        n_within += started_at >= made->predicted.earliest && started_at <= made->predicted.latest;
    }

    writer_begin_object(writer, key);
    writer_number(writer, "jobs", (double)errors->count);
    writer_begin_object(writer, "predicted");
    encode_errors(writer, predicted, errors->count);
    writer_number(writer, "within_range", n_within / (double)errors->count);
    writer_end_object(writer);
    writer_begin_object(writer, "requested");
    encode_errors(writer, planned, errors->count);
    writer_end_object(writer);
    writer_end_object(writer);
}
