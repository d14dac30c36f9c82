/* Looking at tasks and forgetting them: `task.*`. */
#include "daemon/methods/method.h"

int request_find_task(struct request *request, const struct task **ret) {
    const char *name;

    int r = task_name_decode(request->params, &name, &request->error);
    if (r < 0)
        return r;

    model_catch_up(request->model, name);
    *ret = model_find_task_with_runs(request->model, name);
    return *ret ? 0 : error_set(&request->error, -ENOENT, "no task is named \"%s\"", name);
}

static void write_summary(struct request *request, const struct task *task) {
    struct writer *result = &request->result;

    writer_string(result, "task", task->entry.name);
    writer_number(result, "runs", (double)task->runs);
    writer_number(result, "last_ended_at", task->last_ended_at);
    writer_number(result, "last_duration_s", ring_mean_of_newest(&task->ring, QUANTITY_TIME, 1));
    writer_number(result, "last_peak_memory_bytes",
                  ring_mean_of_newest(&task->ring, QUANTITY_MEMORY, 1));
}

static void write_measure(struct writer *result, const char *name,
                          const struct measure_stats *stats, double padding) {
    const struct fit *fit = &stats->on_size;
    double slope = fit_has_slope(fit) ? fit_slope(fit) : UNKNOWN;

    writer_begin_object(result, name);
    writer_number(result, "average", stats->padded.average.value);
    writer_number(result, "deviation", stats->padded.deviation);
    writer_number(result, "padded", padded_average_value(&stats->padded, padding));
    writer_number(result, "slope", slope);
    writer_number(result, "intercept", fit_at(fit, slope, 0));
    writer_end_object(result);
}

static void write_phase(void *context, const struct phase_summary *phase) {
    struct request *request = context;
    struct writer *result = &request->result;
    double padding = request->config->padding;

    writer_begin_object(result, NULL);
    writer_string(result, "name", phase->name);
    writer_string(result, "class", phase->class ? phase->class->entry.name : NULL);
    writer_number(result, "runs", (double)phase->runs);
    for (enum measure measure = 0; measure < N_MEASURES; measure++)
        if (phase->measures[measure])
            write_measure(result, measure_fields[measure].name, phase->measures[measure], padding);
    writer_end_object(result);
}

struct phases_work {
    struct sliced_work work;
    size_t classes_written;
};

int method_task_get(struct request *request) {
    struct writer *result = &request->result;
    const struct task *task;

    int r = request_find_task(request, &task);
    if (r < 0)
        return r;

    struct phases_work *own = (struct phases_work *)request->work;
    if (!own) {
        own = request_begin_work(request, sizeof *own, NULL);
        write_summary(request, task);
        writer_begin_array(result, "phases");
    }
    while (predictor_visit_phases(task, own->classes_written++, write_phase, request))
        if (request_turn_is_over(request))
            return REQUEST_PAUSED;
    writer_end_array(result);
    return 0;
}

int method_task_list(struct request *request) {
    return request_list_tasks(request, write_summary);
}

/* A user who names a site's task has had it turned into one of their own, which does not exist. */
static int explain_missing(struct request *request, int result) {
    const struct model *model = request->model;

    if (result == -ENOENT && !request->caller.trusted &&
        !model_find_task(model, json_word(request->params, "task")) &&
        model_find_task(model, json_word(request->params_as_sent, "task")))
        return error_set(&request->error, -EPERM, "only an admin may change the site's tasks");
    return result;
}

int method_task_forget(struct request *request) {
    const struct task *task;

    if (!request->settled)
        return REQUEST_UNSETTLED;

    /* Forgetting a task without runs frees the ids of those that it had. */
    int r = request_find_task(request, &task);
    if (r < 0 &&
        !(r == -ENOENT && model_find_task(request->model, json_word(request->params, "task"))))
        return explain_missing(request, r);
    return change_new(CHANGE_TASK_FORGET, request->params, &request->change, &request->error);
}

int method_run_forget(struct request *request) {
    CLEANUP(change_freep) struct change *change = NULL;

    if (!request->settled)
        return REQUEST_UNSETTLED;

    int r = change_new(CHANGE_RUN_FORGET, request->params, &change, &request->error);
    if (r < 0)
        return r;

    const struct subject *run = &change->subject;
    if (!model_has_id(request->model, run->task, run->id))
        return explain_missing(request, error_set(&request->error, -ENOENT,
                                                  "\"%s\" has no run with the id \"%s\"", run->task,
                                                  run->id));
    request->change = TAKE(change);
    return 0;
}
