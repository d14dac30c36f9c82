/* The `run.retired` event: the ids of a task's runs whose records retention has deleted.
 * docs/design/store.md has the format. */
#pragma once

#include "common/history/ids.h"
#include "common/wire/field.h"

/* So many fit a request, and are applied in about a millisecond. */
#define RETIRED_RUNS_PER_EVENT 4096

struct retired_runs {
    const char *task;
    double last_ended_at; /* of the task; may be UNKNOWN */
    struct retired_run *runs;
    size_t count, capacity;
};

void retired_runs_done(struct retired_runs *retired);
void retired_runs_add(struct retired_runs *retired, struct retired_run run);

/* Writes the members of a body with the runs from `first` on, as many as an event holds. Returns
 * the earliest of their stamps. */
int64_t retired_runs_encode(struct writer *writer, const struct retired_runs *retired,
                            size_t first);

/* `retired` must be zeroed; retired_runs_done() is due whatever the result. */
int retired_runs_decode(json_t *body, struct retired_runs *retired, struct error *error);
