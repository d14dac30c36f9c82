#include "common/wire/answers.h"

static const char *const basis_names[] = {
    [BASIS_NONE] = "none",
    [BASIS_SIMILAR] = "similar",
    [BASIS_CONVERTED] = "converted",
    [BASIS_MEASURED] = "measured",
};

static const struct {
    const char *word, *meaning;
} note_texts[N_NOTES] = {
    [NOTE_FEW_RUNS] = {"few_runs", "With under three runs, their spread has hardly been seen."},
    [NOTE_EXTRAPOLATED_SIZE] = {"extrapolated_size", "The size is outside the range that has run."},
    [NOTE_SIZE_IGNORED] = {"size_ignored", "No run gave a size, so this one has no effect."},
    [NOTE_SIZE_MISSING] = {"size_missing",
                           "The runs differ in size; give one for a closer answer."},
    [NOTE_EXTRAPOLATED_CORES] = {"extrapolated_cores",
                                 "The core count is outside the range that has run."},
    [NOTE_UNKNOWN_SPEED] = {"unknown_speed",
                            "The nodes are taken as equally fast; declare their cpu_score or mhz."},
    [NOTE_CONVERTED_FROM_GPU] = {"converted_from_gpu",
                                 "The runs used GPUs, whose speed is not converted."},
    [NOTE_OTHER_GPU_COUNT] = {"other_gpu_count", "No run had this many GPUs."},
    [NOTE_CUT_SHORT] = {"cut_short", "The latest run hit its limit, so its true need is a guess."},
    [NOTE_MAY_TIME_OUT] = {"may_time_out", "It may need more time than was requested."},
    [NOTE_MAY_RUN_OUT_OF_MEMORY] = {"may_run_out_of_memory",
                                    "It may need more memory than was requested."},
    [NOTE_OVERDUE] = {"overdue", "It has already run for longer than expected of any run."},
    [NOTE_TOO_FEW_CORES] = {"too_few_cores", "The nodes have fewer cores than were asked for."},
    [NOTE_TOO_FEW_GPUS] = {"too_few_gpus", "The nodes have fewer GPUs than were asked for."},
    [NOTE_TOO_LITTLE_MEMORY] = {"too_little_memory", "The node has less memory than the bound."},
    [NOTE_TOO_FEW_NODES] = {"too_few_nodes", "There are fewer such nodes than were asked for."},
    [NOTE_PACKAGE_POWER] = {"package_power",
                            "Power and energy are the processors', not the whole node's."},
    [NOTE_GENERIC_NAME] = {"generic_name",
                           "Any job can have this name, so limits need runs of the same script."},
};

const char *note_meaning(const char *word) {
    for (enum note note = 0; note < N_NOTES; note++)
        if (strcmp(note_texts[note].word, word) == 0)
            return note_texts[note].meaning;
    return word;
}

const char *power_basis_name(enum power_basis basis) {
    static const char *const names[] = {
        [POWER_NONE] = "none",
        [POWER_ESTIMATED] = "estimated",
        [POWER_DECLARED] = "declared",
        [POWER_MEASURED] = "measured",
    };

    return names[basis];
}

void phase_costs_encode(struct writer *writer, const struct phase_cost *phases, size_t count,
                        bool with_bounds) {
    writer_begin_array(writer, "phases");
    for (const struct phase_cost *phase = phases; phase < phases + count; phase++) {
        writer_begin_object(writer, NULL);
        writer_string(writer, "name", phase->name);
        writer_number(writer, "duration_s", phase->duration_s);
        if (with_bounds)
            writer_number(writer, "duration_bound_s", phase->duration_bound_s);
        writer_number(writer, "threads", phase->threads);
        writer_number(writer, "sent_bytes", phase->sent_bytes);
        writer_number(writer, "received_bytes", phase->received_bytes);
        writer_number(writer, "load", phase->load);
        writer_number(writer, "power_w", phase->power_w);
        writer_number(writer, "energy_j", phase->energy_j);
        writer_end_object(writer);
    }
    writer_end_array(writer);
}

void prediction_encode(struct writer *writer, const struct query *query,
                       const struct prediction *prediction) {
    writer_string(writer, "task", query->question.task);
    writer_string(writer, "node", query->target.name);
    if (query->question.submission.partition)
        writer_string(writer, "partition", query->question.submission.partition);
    writer_string(writer, "basis", basis_names[prediction->basis]);
    writer_number(writer, "runs", (double)prediction->runs);
    writer_number(writer, "confidence", query->question.confidence);
    writer_number(writer, "cores", prediction->cores);
    writer_number(writer, "node_count", prediction->node_count);
    writer_number(writer, "duration_s", prediction->time.point);
    writer_number(writer, "duration_bound_s", prediction->time.bound);
    writer_number(writer, "memory_bytes", prediction->memory.point);
    writer_number(writer, "memory_bound_bytes", prediction->memory.bound);
    writer_number(writer, "limit_s", prediction->limits[QUANTITY_TIME]);
    writer_number(writer, "limit_bytes", prediction->limits[QUANTITY_MEMORY]);
    writer_number(writer, "busy_cores", prediction->busy_cores);
    writer_number(writer, "load", prediction->load);
    writer_number(writer, "power_w", prediction->power_w);
    writer_string(writer, "power_basis", power_basis_name(prediction->power_basis));
    writer_number(writer, "energy_j", prediction->energy_j);
    writer_number(writer, "added_energy_j", prediction->added_energy_j);
    if (query->phases)
        phase_costs_encode(writer, prediction->phases, prediction->n_phases, true);

    writer_begin_array(writer, "notes");
    for (enum note note = 0; note < N_NOTES; note++)
        if (prediction->notes[note])
            writer_string(writer, NULL, note_texts[note].word);
    writer_end_array(writer);
}
