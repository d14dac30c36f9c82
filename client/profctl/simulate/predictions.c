#include "client/profctl/simulate/predictions.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void predictions_init(struct predictions *predictions, const struct workload *workload) {
    predictions->workload = workload;
    predictions->answers = xcalloc(workload->n_jobs, sizeof *predictions->answers);
}

void predictions_done(struct predictions *predictions) {
    model_done(&predictions->model);
    free(predictions->answers);
}

/* The question names no node, since none has been chosen at submission. */
void predictions_ask(struct predictions *predictions, size_t place) {
    CLEANUP(run_done) struct run run = {0};
    UNUSED json_auto_t *record = workload_unpack(predictions->workload, place, &run);
    struct phase_cost phases[LIMIT_PHASES];
    struct prediction prediction;
    struct question question;

    question_init(&question);
    question.task = run.task;
    question.user = run.user;
    question.script_key = run.script_key;
    question.job_request = run.job_request;
    question.submission = run.submission;
    question.submission.submitted_at = predictions->workload->jobs[place].submitted_at;
    model_catch_up(&predictions->model, run.task);
    model_predict(&predictions->model, &question, &prediction, phases);

    predictions->answers[place] = (struct issued_answer){
        {prediction.time.point, prediction.time.bound, question.confidence},
        prediction.memory.bound,
    };
}

void predictions_learn(struct predictions *predictions, size_t place, double now) {
    CLEANUP(run_done) struct run run = {0};
    UNUSED json_auto_t *record = workload_unpack(predictions->workload, place, &run);
    const struct issued_answer *answer = &predictions->answers[place];

    run.submission.submitted_at = predictions->workload->jobs[place].submitted_at;
    run.ended_at = now;
    run.issued_bound[QUANTITY_TIME] = answer->length.bound_s;
    run.issued_bound[QUANTITY_MEMORY] = answer->memory_bound_bytes;
    run.confidence = answer->length.confidence;
    model_observe(&predictions->model, &run, now);
}
