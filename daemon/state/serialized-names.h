/* The names of an index on a tape, each followed by whatever is kept under it. */
#pragma once

#include "common/base/index.h"
#include "common/base/serializer.h"

struct taped_names {
    struct tape *tape;
    const struct index *index;
    const char *name;
    size_t left;
};

static inline struct taped_names tape_names(struct tape *tape, const struct index *index) {
    return (struct taped_names){tape, index, "", tape_count(tape, index->count, SIZE_MAX)};
}

/* False after the last, or once the tape has failed. */
static inline bool tape_next_name(struct taped_names *names) {
    struct tape *tape = names->tape;
    const char *previous = names->name;

    if (names->left-- == 0)
        return false;
    names->name =
        tape_text(tape, tape_reads(tape) ? NULL : index_next(names->index, previous)->name);
    tape->failed |= strcmp(previous, names->name) >= 0;
    return !tape->failed;
}
