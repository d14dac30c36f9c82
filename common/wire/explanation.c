#include "common/wire/explanation.h"

const struct explanation_keys explanation_keys[N_QUANTITIES] = {
    [QUANTITY_TIME] = {"took_s", "moved_s", "up_to_s"},
    [QUANTITY_MEMORY] = {"took_bytes", "moved_bytes", "up_to_bytes"},
};

static void encode_run(struct writer *writer, enum quantity quantity,
                       const struct weighed_run *run) {
    const struct sample *sample = run->sample;
    enum outcome outcome = sample->outcome == OUTCOME_UNSTATED ? OUTCOME_OK : sample->outcome;
    union measures measures = sample_measures(sample);

    writer_begin_object(writer, NULL);
    writer_string(writer, "task", sample->name->text);
    writer_string(writer, "id", *sample->id ? sample->id : NULL);
    writer_string(writer, "outcome", outcome_names[outcome]);
    writer_number(writer, "ended_at", known_or(sample->ended_at, sample->at));
    writer_number(
        writer, explanation_keys[quantity].took,
        known_or(sample_truth(sample, quantity), measures.all[quantities[quantity].measure]));
    writer_number(writer, explanation_keys[quantity].moved, run->moved);
    writer_number(writer, "share", run->share);
    writer_end_object(writer);
}

void explanation_encode(struct writer *writer, enum quantity quantity,
                        const struct explanation *explanation, struct hidden_runs hidden) {
    if (explanation->n_steps == 0) {
        writer_json(writer, quantities[quantity].name, NULL);
        return;
    }

    writer_begin_object(writer, quantities[quantity].name);
    writer_begin_array(writer, "runs");
    for (size_t i = 0; i < explanation->n_runs; i++)
        encode_run(writer, quantity, &explanation->runs[i]);
    writer_end_array(writer);
    writer_number(writer, "hidden_runs", (double)hidden.count);
    writer_number(writer, "hidden_share", hidden.share);
    writer_number(writer, "request_share", explanation->request_share);
    writer_number(writer, "overrun_share", explanation->overrun_share);

    writer_begin_array(writer, "distribution");
    for (size_t i = 0; i < explanation->n_steps; i++) {
        writer_begin_object(writer, NULL);
        writer_number(writer, explanation_keys[quantity].up_to, explanation->steps[i].up_to);
        writer_number(writer, "probability", explanation->steps[i].probability);
        writer_end_object(writer);
    }
    writer_end_array(writer);
    writer_end_object(writer);
}
