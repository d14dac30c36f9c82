#include "daemon/methods/predicting.h"

void request_prepare_question(struct request *request, struct question *question) {
    question->asker = request->caller.user;
    model_catch_up(request->model, question->task);
}

static int begin_partition(struct request *request, const struct question *question,
                           struct worst_case *worst) {
    struct selection *selection;

    int r = selections_find(request->selections, &request->model->fleet,
                            question->submission.partition, NULL, &selection, &request->error);
    if (r == 0)
        worst_case_init(worst, selection, request->model, question);
    return r;
}

static int predict_on_partition(struct request *request, struct query *query,
                                struct worst_case *worst, struct prediction *prediction,
                                struct phase_cost phases[static LIMIT_PHASES]) {
    const struct model *model = request->model;

    int r = worst->selection ? 0 : begin_partition(request, &query->question, worst);
    if (r < 0)
        return r;

    while (worst_case_seek_slowest(worst, model, &query->question))
        if (request_turn_is_over(request))
            return REQUEST_PAUSED;

    query->target.name = worst->slowest->class_name;
    query->question.class = fleet_find_any_class(&model->fleet, query->target.name);
    model_predict(model, &query->question, prediction, phases);

    while (worst_case_widen_limit(worst, model, &query->question, prediction))
        if (request_turn_is_over(request))
            return REQUEST_PAUSED;
    prediction->limits[QUANTITY_TIME] = worst->limit_s;
    return 0;
}

int request_predict(struct request *request, struct query *query, struct worst_case *worst,
                    struct prediction *prediction, struct phase_cost phases[static LIMIT_PHASES]) {
    request_prepare_question(request, &query->question);
    if (query->question.submission.partition)
        return predict_on_partition(request, query, worst, prediction, phases);

    model_predict(request->model, &query->question, prediction, phases);
    return 0;
}
