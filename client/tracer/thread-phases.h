/* Decides on which timeline a named phase goes.
 *
 * A phase's time is a mean over the timelines, so one for each OpenMP thread would shrink the
 * phases of the main thread. A thread uses the rank's first timeline until it calls MPI. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void thread_phases_mark(int32_t start_id, bool begins);

/* Continues this thread's open phases on the lane that it has just got. */
void thread_phases_move(void);
