/* The model's answers as JSON. */
#pragma once

#include "common/wire/records.h"

/* What a note's word means to a person. A word from a later release stands for itself. */
const char *note_meaning(const char *word);

const char *power_basis_name(enum power_basis basis);

/* A refusal: its code in the protocol, and its message. */
void refusal_encode(struct writer *writer, const char *key, int code, const struct error *error);

void phase_costs_encode(struct writer *writer, const char *key, const struct phase_cost *phases,
                        size_t count, bool with_bounds);

/* The members of a prediction: the name, the work that it takes, the function that writes it, and
 * what that is given. */
#define ANSWER_MEMBERS(MEMBER)                                                                     \
    MEMBER(task, PARTS_NONE, writer_string, query->question.task)                                  \
    MEMBER(node, PARTS_NONE, writer_string, query->target.name)                                    \
    MEMBER(partition, PARTS_NONE, write_partition, query->question.submission.partition)           \
    MEMBER(basis, PARTS_BASIS, writer_string, basis_names[prediction->basis])                      \
    MEMBER(runs, PARTS_NONE, writer_number, (double)prediction->runs)                              \
    MEMBER(confidence, PARTS_NONE, writer_number, query->question.confidence)                      \
    MEMBER(cores, PARTS_NONE, writer_number, prediction->cores)                                    \
    MEMBER(node_count, PARTS_NONE, writer_number, prediction->node_count)                          \
    MEMBER(duration_s, PARTS_TIME, writer_number, prediction->time.point)                          \
    MEMBER(duration_bound_s, PARTS_TIME, writer_number, prediction->time.bound)                    \
    MEMBER(memory_bytes, PARTS_MEMORY, writer_number, prediction->memory.point)                    \
    MEMBER(memory_bound_bytes, PARTS_MEMORY, writer_number, prediction->memory.bound)              \
    MEMBER(limit_s, PARTS_LIMITS, writer_number, prediction->limits[QUANTITY_TIME])                \
    MEMBER(limit_bytes, PARTS_LIMITS, writer_number, prediction->limits[QUANTITY_MEMORY])          \
    MEMBER(busy_cores, PARTS_PHASES, writer_number, prediction->busy_cores)                        \
    MEMBER(load, PARTS_PHASES, writer_number, prediction->load)                                    \
    MEMBER(power_w, PARTS_PHASES, writer_number, prediction->power_w)                              \
    MEMBER(power_basis, PARTS_PHASES, writer_string, power_basis_name(prediction->power_basis))    \
    MEMBER(energy_j, PARTS_PHASES, writer_number, prediction->energy_j)                            \
    MEMBER(added_energy_j, PARTS_PHASES, writer_number, prediction->added_energy_j)                \
    MEMBER(phases, PARTS_PHASES, write_phases, query->phases ? prediction : NULL)                  \
    MEMBER(notes, PARTS_NOTES, write_notes, prediction->notes)

#define ANSWER_CONSTANT(name, ...) ANSWER_##name,
enum answer_member {
    ANSWER_MEMBERS(ANSWER_CONSTANT) N_ANSWER_MEMBERS
};

extern const char *const answer_member_names[N_ANSWER_MEMBERS];

/* Writes one member's value, as an item of an array. */
void answer_member_encode(struct writer *writer, enum answer_member member,
                          const struct query *query, const struct prediction *prediction);

/* Writes the members of a prediction. */
void prediction_encode(struct writer *writer, const struct query *query,
                       const struct prediction *prediction);
