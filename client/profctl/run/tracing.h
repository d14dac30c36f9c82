/* Has the command's MPI ranks load the tracer, and tells that where to write. */
#pragma once

#include "client/profctl/home/pending.h"

/* Sets the environment. If the trace is to go through a follower, `ret_directory` gets the job's
 * own directory in the spool, to be freed. */
int tracing_prepare(json_t *record, bool regions, const struct pending *pending,
                    char **ret_directory, struct error *error);

/* Tells the follower that the job has ended, or removes the directory if no rank wrote there.
 * Returns how many did. */
size_t tracing_conclude(const char *directory, json_t *record);
