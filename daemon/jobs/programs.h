/* Adds up the traces of the MPI programs that one wrapped command runs in turn.
 * All zeros is a command of which no trace has come. */
#pragma once

#include "common/base/intmap.h"
#include "common/trace/event.h"
#include "common/wire/json.h"

struct programs {
    size_t count;    /* in the sum */
    double expected; /* the most that a sender has seen; INFINITY if the sum cannot be made */
    struct intmap by_job, by_span;
};

/* Leaves all zeros. */
void programs_done(struct programs *programs);

/* `trace` is the run that a whole trace made, and `sum` is NULL before the first. A trace that
 * comes again is not added again. */
void programs_add(struct programs *programs, json_t **sum, const struct trace_header *header,
                  const json_t *trace);

static inline bool programs_are_all_in(const struct programs *programs) {
    return (double)programs->count >= programs->expected;
}

/* Whether they ran at the same time, so that the sum does not describe a command of that length. */
bool programs_overlap(const struct programs *programs, const json_t *sum, double duration_s);
