/* The latest runs of a task or of a user. A ring holds a reference to each. */
#pragma once

#include "common/history/sample.h"

/* In order of time, newest last. All zeros is an empty ring. */
struct ring {
    struct sample **samples;
    size_t count, capacity;
};

void ring_done(struct ring *ring);

size_t ring_bytes(const struct ring *ring);

/* Of the measurements of at most that many runs. UNKNOWN if none has the quantity. */
double ring_mean_of_newest(const struct ring *ring, enum quantity quantity, size_t limit);

/* For a ring of one task's runs. NULL if it has none with that key. */
struct sample *ring_find(const struct ring *ring, uint64_t id_key);

/* The run that a full ring would lose for the sample, which may be that itself. It is the oldest,
 * unless the sample's kind fills half of the ring: then the last few of each other kind stay. */
struct sample *ring_choose_leaver(const struct ring *ring, struct sample *sample);

/* Returns false if the sample itself is the one to leave. */
bool ring_insert(struct ring *ring, struct sample *sample, size_t limit);

/* Drops the task's run with that key, or all its runs if that is NULL. */
void ring_drop(struct ring *ring, uint64_t task_key, const uint64_t *id_key);
