#include "daemon/state/seqs.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

void seqs_done(struct seqs *seqs) {
    free(seqs->missing);
}

static int place_in_range(const void *key, const void *item) {
    const struct seq_range *range = item;
    int64_t seq = *(const int64_t *)key;

    return (seq > range->to) - (seq < range->from);
}

static struct seq_range *find_range(const struct seqs *seqs, int64_t seq) {
    if (seqs->n_missing == 0)
        return NULL;
    return bsearch(&seq, seqs->missing, seqs->n_missing, sizeof *seqs->missing, place_in_range);
}

bool seqs_has(const struct seqs *seqs, int64_t seq) {
    return seq <= seqs->latest && !find_range(seqs, seq);
}

static void insert_range(struct seqs *seqs, size_t position, struct seq_range range) {
    if (range.from > range.to)
        return;

    seqs->missing = xgrow(seqs->missing, &seqs->capacity, seqs->n_missing + 1, sizeof range);
    memmove(&seqs->missing[position + 1], &seqs->missing[position],
            (seqs->n_missing++ - position) * sizeof range);
    seqs->missing[position] = range;
    seqs->events_missing += range.to - range.from + 1;
}

static struct seq_range take_range(struct seqs *seqs, size_t position) {
    struct seq_range range = seqs->missing[position];

    memmove(&seqs->missing[position], &seqs->missing[position + 1],
            (--seqs->n_missing - position) * sizeof range);
    seqs->events_missing -= range.to - range.from + 1;
    return range;
}

void seqs_add(struct seqs *seqs, int64_t seq) {
    const struct seq_range *found = find_range(seqs, seq);

    if (found) {
        size_t position = (size_t)(found - seqs->missing);
        struct seq_range range = take_range(seqs, position);

        insert_range(seqs, position, (struct seq_range){seq + 1, range.to});
        insert_range(seqs, position, (struct seq_range){range.from, seq - 1});
    } else if (seq > seqs->latest) {
        insert_range(seqs, seqs->n_missing, (struct seq_range){seqs->latest + 1, seq - 1});
        seqs->latest = seq;
    }
    if (seqs->n_missing > MAX_MISSING_RANGES)
        take_range(seqs, 0);
}

void serialize_missing_seqs(struct serializer *serializer, struct seqs *seqs) {
    size_t count = serialize_count(serializer, seqs->n_missing, MAX_MISSING_RANGES);
    int64_t passed = 0;

    for (size_t i = 0; i < count && !serializer->failed; i++) {
        struct seq_range range =
            serializer_reads(serializer) ? (struct seq_range){0} : seqs->missing[i];

        SERIALIZE_UP_TO(serializer, range.from, MAX_SEQ);
        SERIALIZE_UP_TO(serializer, range.to, MAX_SEQ);
        serializer->failed |=
            range.from <= passed || range.to < range.from || range.to >= seqs->latest;
        if (serializer_reads(serializer) && !serializer->failed)
            insert_range(seqs, i, range);
        passed = range.to;
    }
}
