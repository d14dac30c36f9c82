/* Who is being traced, and where the trace goes. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define JOB_NAME_SIZE 17

struct process {
    char *socket, *directory; /* absolute; the first that is set counts */
    char *params;             /* of trace.stream, on one line; may be NULL */
    bool has_regions;

    int rank, ranks;
    char job[JOB_NAME_SIZE]; /* the same in all ranks */
};

/* Reads the environment, and asks MPI: through the session whose handle `session` points to, or
 * else through its world. Returns whether to trace. */
bool process_describe(struct process *process, const void *session);

/* Of this rank's file in the directory. */
void process_trace_path(const struct process *process, char path[static PATH_MAX]);
