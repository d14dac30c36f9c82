/* A compact binary form that is the same on every machine. One function per struct both writes and
 * reads it, so that the two cannot drift apart.
 *
 * Once reading has failed, everything reads as zero or empty. */
#pragma once

#include <stdint.h>

#include "common/base/buffer.h"

struct tape {
    struct buffer *out; /* NULL when reading */
    const char *next, *end;
    bool failed;
};

static inline bool tape_reads(const struct tape *tape) {
    return !tape->out;
}

/* Each writes its argument and returns it, or ignores it and returns what it read. */
uint64_t tape_number(struct tape *tape, uint64_t value, uint64_t most);
/* Of items that follow, and take a byte or more each. */
size_t tape_count(struct tape *tape, size_t count, size_t most);
/* What is read is borrowed from the tape. */
const char *tape_text(struct tape *tape, const char *text);

void tape_figures(struct tape *tape, double *figures, size_t count);

/* For an integer, a bool or an enum. */
#define TAPE_UP_TO(tape, place, most)                                                              \
    ((place) = (__typeof__(place))tape_number(tape, (uint64_t)(place), most))
#define TAPE_NUMBER(tape, place) TAPE_UP_TO(tape, place, (__typeof__(place))UINT64_MAX)

#define TAPE_FIGURES(tape, ...)                                                                    \
    tape_places(tape, (double *[]){__VA_ARGS__}, ELEMENTS(((double *[]){__VA_ARGS__})))
void tape_places(struct tape *tape, double *const *places, size_t count);
