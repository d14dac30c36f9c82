#include "daemon/state/wrapped-trace.h"

#include "common/trace/job.h"

void wrapped_trace_pad(json_t *trace, double duration_s) {
    double outside_s = duration_s - json_figure(trace, "duration_s");
    json_t *phases = json_member(trace, "phases"), *phase;
    size_t i;

    if (!(outside_s > 0))
        return;

    json_put_figure(trace, "duration_s", duration_s);
    json_array_foreach (phases, i, phase)
        if (strcmp(json_word(phase, "name"), OTHER_PHASE) == 0) {
            json_put_figure(phase, "duration_s", json_figure(phase, "duration_s") + outside_s);
            return;
        }
    if (json_array_size(phases) < LIMIT_PHASES)
        json_push(phases, json_pack("{sssf}", "name", OTHER_PHASE, "duration_s", outside_s));
}

double wrapped_trace_run_duration_s(const struct model *model, const json_t *params) {
    const struct task *task = model_find_task(model, json_word(params, "task"));
    const struct sample *sample =
        task ? task_find_sample(task, task_find_id(task, json_word(params, "id")).key) : NULL;

    return sample ? sample_duration_s(sample) : UNKNOWN;
}

bool wrapped_trace_has_run(const struct model *model, const json_t *params) {
    const struct task *task = model_find_task(model, json_word(params, "task"));

    return task && task_find_id(task, json_word(params, "id")).fields != 0;
}

bool wrapped_trace_pad_to_run(const struct model *model, json_t *trace) {
    if (!wrapped_trace_has_run(model, trace))
        return false;

    wrapped_trace_pad(trace, wrapped_trace_run_duration_s(model, trace));
    return true;
}
