/* The origins that one store has had, one for each start of its daemon. They number their events in
 * one sequence, so each ends where the next begins. Any later events of one are a copy's, or from
 * before a restore. All zeros is an empty lineage. */
#pragma once

#include "common/base/ranges.h"
#include "common/records/origin-name.h"

struct own_origin {
    char *name;
    struct range seqs; /* up to MAX_SEQ for the last */
};

struct lineage {
    struct own_origin *origins;
    size_t count, capacity;
};

void lineage_done(struct lineage *lineage);

/* Adds the latest origin. It replaces those that would be left with no numbers. */
void lineage_add(struct lineage *lineage, const char *origin);

/* The origin that has that number, or is nearest to it. The lineage must have one. */
const struct own_origin *lineage_at(const struct lineage *lineage, int64_t seq);

static inline const struct own_origin *lineage_last(const struct lineage *lineage) {
    return &lineage->origins[lineage->count - 1];
}

/* The part of the range that the store wrote under that origin, which may be empty. */
struct range lineage_part(const struct lineage *lineage, const char *origin, struct range seqs);
bool lineage_has(const struct lineage *lineage, const char *origin, struct range seqs);
