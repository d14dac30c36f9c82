/* Tells apart the runs of a table that share an id, as the tasks of an array do.
 *
 * Of the rows with one task and id, the one that ended first keeps the id: it is the one in users'
 * stores, and stays the first as the file grows. A row that contradicts it is another run, and gets
 * an id from its times. A row that only repeats or completes it is a second record of that run. */
#pragma once

#include "client/profctl/import/backlog.h"

/* All zeros is empty. */
struct shared_ids {
    struct backlog rows;
    struct intmap first; /* positions in `rows`, from 1, by task and id */
    double *ended_at;    /* of each row, as its id values have it, or INFINITY */
    size_t capacity;
};

void shared_ids_done(struct shared_ids *ids);

/* A sink that holds runs back, since the one that ended first may come last. */
struct record_sink shared_ids_sink(struct shared_ids *ids);

/* Passes them on in their order, each with its run's id. */
int shared_ids_release(const struct shared_ids *ids, struct record_sink sink, struct error *error);
