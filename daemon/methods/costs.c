/* What will it cost? `query` and `convert`. */
#include "common/base/system.h"
#include "common/model/rank.h"
#include "common/wire/answers.h"
#include "daemon/methods/method.h"

void request_prepare_question(struct request *request, struct question *question) {
    if (!known(question->submission.submitted_at))
        question->submission.submitted_at = system_time();
    model_catch_up(request->model, question->task);
}

int method_query(struct request *request) {
    struct model *model = request->model;
    const struct selection *partition = NULL;
    struct phase_cost phases[LIMIT_PHASES];
    struct prediction prediction;
    struct query query;

    int r = query_decode(request->params, &model->fleet, &query, &request->error);
    if (r == 0 && query.partition)
        r = selections_find(request->selections, &model->fleet, query.partition, NULL, &partition,
                            &request->error);
    if (r < 0)
        return r;

    request_prepare_question(request, &query.question);
    if (partition) {
        const struct node_group *slowest = slowest_group(model, &query.question, partition);

        query.question.class = slowest->class;
        query.target.name = slowest->class->entry.name;
    }
    model_predict(model, &query.question, &prediction, phases);
    if (partition)
        widen_time_limit(model, &query.question, partition, &prediction);
    prediction_encode(&request->result, &query, &prediction);
    return 0;
}

struct conversion {
    json_t *phases, *from, *to;
    const char *model;
    double node_count;
};

static const struct field conversion_fields[] = {
    {"phases", offsetof(struct conversion, phases), UNIT_JSON},
    {"from", offsetof(struct conversion, from), UNIT_JSON},
    {"to", offsetof(struct conversion, to), UNIT_JSON},
    {"model", offsetof(struct conversion, model), UNIT_WORD},
    {"node_count", offsetof(struct conversion, node_count), UNIT_COUNT, 1, 1e8},
    {0},
};

enum {
    MODEL_LEARNED,
    MODEL_CLASSIC
};
static const char *const model_names[] = {[MODEL_LEARNED] = "learned", [MODEL_CLASSIC] = "classic"};

static int convert_phases(const json_t *phases, double node_count, int model,
                          const struct node_class *from, const struct node_class *to,
                          struct phase_cost *costs, struct error *error) {
    int r = phases_check(phases, error);
    if (r < 0)
        return r;
    if (json_array_size(phases) == 0)
        return error_set(error, -EINVAL, "phases must not be empty");

    for (size_t i = 0; i < json_array_size(phases); i++) {
        struct measured_phase phase;

        r = measured_phase_decode(json_array_get(phases, i), &phase, error);
        measured_phase_divide(&phase, node_count);
        if (r == 0 && model == MODEL_CLASSIC)
            r = convert_classic(&phase, from, to, &costs[i], error);
        else if (r == 0)
            costs[i] = convert_learned(&phase, from, to);
        if (r < 0)
            return error_prefix(error, r, "phases[%zu]: ", i);
        phase_cost_multiply(&costs[i], node_count);
    }
    return 0;
}

int method_convert(struct request *request) {
    struct conversion asked = {.model = model_names[MODEL_LEARNED], .node_count = 1};
    struct phase_cost costs[LIMIT_PHASES];
    struct error *error = &request->error;
    struct target from, to;

    int r = FIELDS_DECODE(request->params, error, {conversion_fields, &asked});
    if (r < 0)
        return r;
    if (!asked.phases)
        return field_missing(error, "phases");

    int model = field_choose("model", asked.model, model_names, ELEMENTS(model_names), error);
    if (model < 0)
        return model;
    if ((r = request_require_target(request, "from", asked.from, &from)) < 0 ||
        (r = request_require_target(request, "to", asked.to, &to)) < 0 ||
        (r = convert_phases(asked.phases, asked.node_count, model, from.class, to.class, costs,
                            error)) < 0)
        return r;

    struct phase_cost total = phase_cost_total(costs, json_array_size(asked.phases));
    struct writer *result = &request->result;
    writer_string(result, "model", asked.model);
    writer_number(result, "duration_s", total.duration_s);
    writer_number(result, "load", total.load);
    writer_number(result, "power_w", total.power_w);
    writer_string(result, "power_basis", power_basis_name(to.class->power.basis));
    writer_number(result, "energy_j", total.energy_j);
    phase_costs_encode(result, costs, json_array_size(asked.phases), false);
    return 0;
}
