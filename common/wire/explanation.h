/* What lies behind an estimate, as JSON. */
#pragma once

#include "common/wire/records.h"

/* The members whose names end in the quantity's unit. */
extern const struct explanation_keys {
    const char *took, *moved, *up_to;
} explanation_keys[N_QUANTITIES];

/* The runs that were taken out of an explanation, since the asker may not see them. */
struct hidden_runs {
    size_t count;
    double share;
};

/* Writes the member "time" or "memory". */
void explanation_encode(struct writer *writer, enum quantity quantity,
                        const struct explanation *explanation, struct hidden_runs hidden);
