#include "client/profctl/report/limits.h"

#include <stdlib.h>

#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

void limits_learn(struct model *model, const struct backlog *runs) {
    CLEANUP(freep) size_t *order = backlog_order_of_ending(runs, NULL);
    double now = 0;

    for (size_t i = 0; i < runs->count; i++) {
        CLEANUP(run_done) struct run run = {0};
        UNUSED json_auto_t *record = backlog_run(runs, order[i], &run);

        progress_show("runs learned", i, (double)i / (double)runs->count);
        now = fmax(now, run.ended_at);
        model_observe(model, &run, now);
    }
    progress_clear();
}

static int predict_here(struct model *model, json_t *question, double *limits,
                        struct error *error) {
    struct phase_cost phases[LIMIT_PHASES];
    struct prediction prediction;
    struct query query;

    int r = query_decode(question, &model->fleet, &query, error);
    if (r < 0)
        return r;
    model_catch_up(model, query.question.task);
    model_predict(model, &query.question, &prediction, phases);
    memcpy(limits, prediction.limits, sizeof prediction.limits);
    return 0;
}

int limits_find(struct invocation *invocation, struct model *model, json_t *question,
                double limits[static N_QUANTITIES]) {
    json_auto_t *answer = NULL;

    figures_clear(limits, N_QUANTITIES);
    if (model)
        return predict_here(model, question, limits, &invocation->error);

    int r = command_call(invocation, "query", question, &answer);
    limits[QUANTITY_TIME] = json_figure(answer, "limit_s");
    limits[QUANTITY_MEMORY] = json_figure(answer, "limit_bytes");
    return r;
}
