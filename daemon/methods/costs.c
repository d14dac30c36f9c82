/* What will it cost? `query`, `explain` and `convert`. */
#include "common/wire/answers.h"
#include "common/wire/explanation.h"
#include "daemon/methods/predicting.h"

struct partition_work {
    struct sliced_work work;
    struct worst_case worst;
};

static void partition_work_done(struct sliced_work *work) {
    worst_case_done(&((struct partition_work *)work)->worst);
}

/* NULL unless the query is about a partition. */
static struct worst_case *worst_case_of(struct request *request, const struct query *query) {
    if (query->question.submission.partition && !request->work)
        request_begin_work(request, sizeof(struct partition_work), partition_work_done);
    return request->work ? &((struct partition_work *)request->work)->worst : NULL;
}

static struct hidden_runs hide_private_runs(const struct request *request, const struct task *task,
                                            struct explanation *explanation) {
    struct hidden_runs hidden = {0};

    for (size_t i = 0; i < explanation->n_runs; i++) {
        const struct weighed_run *run = &explanation->runs[i];

        if (trust_may_see_run(request->config, &request->caller, task, run->sample))
            explanation->runs[i - hidden.count] = *run;
        else {
            hidden.count++;
            hidden.share += run->share;
        }
    }
    explanation->n_runs -= hidden.count;
    return hidden;
}

static void write_explanations(struct request *request, const struct question *question,
                               const struct prediction *prediction) {
    struct evidence evidence = model_evidence(request->model, question);
    struct explanation explanation;

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        predictor_explain(&evidence, question, prediction, quantity, &explanation);

        struct hidden_runs hidden = hide_private_runs(request, evidence.task, &explanation);
        explanation_encode(&request->result, quantity, &explanation, hidden);
    }
}

static int answer_query(struct request *request, bool explains) {
    struct phase_cost phases[LIMIT_PHASES];
    struct prediction prediction;
    struct query query;

    int r = query_decode(request->params, &request->model->fleet, &query, &request->error);
    if (r == 0)
        r = request_predict(request, &query, worst_case_of(request, &query), &prediction, phases);
    if (r != 0)
        return r;

    prediction_encode(&request->result, &query, &prediction);
    if (explains)
        write_explanations(request, &query.question, &prediction);
    return 0;
}

int method_query(struct request *request) {
    return answer_query(request, false);
}

int method_explain(struct request *request) {
    return answer_query(request, true);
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
    phase_costs_encode(result, "phases", costs, json_array_size(asked.phases), false);
    return 0;
}
