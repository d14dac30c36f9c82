#include "common/wire/answers.h"

#include "common/wire/rpc.h"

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
    [NOTE_UNKNOWN_CLOCK] = {"unknown_clock",
                            "The clock has no effect; declare the node's own mhz."},
    [NOTE_CONVERTED_FROM_GPU] = {"converted_from_gpu",
                                 "The runs used other GPUs, from which tasks gain unequally."},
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
    [NOTE_UNKNOWN_GPU_POWER] = {"unknown_gpu_power",
                                "Power and energy leave out the GPUs; declare the node's gpu_w."},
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

void refusal_encode(struct writer *writer, const char *key, int code, const struct error *error) {
    writer_begin_object(writer, key);
    writer_number(writer, "code", rpc_code_from_errno(code));
    writer_string(writer, "message", error->message);
    writer_end_object(writer);
}

void phase_costs_encode(struct writer *writer, const char *key, const struct phase_cost *phases,
                        size_t count, bool with_bounds) {
    writer_begin_array(writer, key);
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

/* An object has it only if it was asked for. */
static void write_partition(struct writer *writer, const char *key, const char *partition) {
    if (partition || !key)
        writer_string(writer, key, partition);
}

static void write_phases(struct writer *writer, const char *key,
                         const struct prediction *prediction) {
    if (prediction)
        phase_costs_encode(writer, key, prediction->phases, prediction->n_phases, true);
}

static void write_notes(struct writer *writer, const char *key, const bool *notes) {
    writer_begin_array(writer, key);
    for (enum note note = 0; note < N_NOTES; note++)
        if (notes[note])
            writer_string(writer, NULL, note_texts[note].word);
    writer_end_array(writer);
}

#define NAME(name, ...) #name,
const char *const answer_member_names[N_ANSWER_MEMBERS] = {ANSWER_MEMBERS(NAME)};

void answer_member_encode(struct writer *writer, enum answer_member member,
                          const struct query *query, const struct prediction *prediction) {
#define WRITE_ITEM(name, parts, write, value)                                                      \
    case ANSWER_##name:                                                                            \
        write(writer, NULL, value);                                                                \
        break;

    switch (member) {
        ANSWER_MEMBERS(WRITE_ITEM)
    case N_ANSWER_MEMBERS:
        break;
    }
}

void prediction_encode(struct writer *writer, const struct query *query,
                       const struct prediction *prediction) {
#define WRITE_MEMBER(name, parts, write, value) write(writer, #name, value);

    ANSWER_MEMBERS(WRITE_MEMBER)
}
