/* Which of an origin's events have been had, when they may come in any order: all up to the latest,
 * but for some ranges. All zeros is the set of none. */
#pragma once

#include "common/base/serializer.h"

/* Sequence numbers travel as JSON numbers. */
#define MAX_SEQ 9000000000000000
/* Past this the oldest is given up, and its events pass for duplicates. */
#define MAX_MISSING_RANGES 16384

struct seq_range {
    int64_t from, to;
};

struct seqs {
    int64_t latest;
    struct seq_range *missing; /* ascending, and none is empty */
    size_t n_missing, capacity;
    int64_t events_missing; /* in all the ranges */
};

void seqs_done(struct seqs *seqs);

bool seqs_has(const struct seqs *seqs, int64_t seq);
void seqs_add(struct seqs *seqs, int64_t seq);

/* The latest must have been read first. */
void serialize_missing_seqs(struct serializer *serializer, struct seqs *seqs);
