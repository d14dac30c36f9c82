/* A copy of what was derived from the log, which only ever speeds up a start. It counts only for
 * the program that wrote it, and for a log that still begins with the same events. */
#pragma once

#include "daemon/state/log-state.h"

/* How many events it stands for, if it is sound. 0 if there is none of this program. */
uint64_t snapshot_count_events(int directory_fd);

/* Reads into an empty log state, and an empty model that has a swap. After false they are fit only
 * to be freed. The caller has yet to compare the log state's fingerprint with the log. */
bool snapshot_load(int directory_fd, struct log_state *log_state, struct model *model);

/* One that is being written. The log state and the model must not change meanwhile. */
struct snapshot;

struct snapshot *snapshot_new(int directory_fd, struct log_state *log_state, struct model *model);
void snapshot_free(struct snapshot *snapshot);

/* These two take turns until the second returns false. The first reads the model, for about a
 * millisecond. The second waits for the disk, on any thread, and only logs a failure. */
void snapshot_gather(struct snapshot *snapshot);
bool snapshot_write(struct snapshot *snapshot);

void snapshot_remove(int directory_fd);
