/* How far sync has come, kept in a file. */
#pragma once

#include "client/profctl/cli/command.h"

/* Set the first two. */
struct bookmark {
    const char *path;
    const char *store_origin; /* the daemon's, since another store lacks what was sent */

    double reached;         /* the latest end of a job, or UNKNOWN */
    double first_gpu_start; /* of the earliest job with GPUs, or UNKNOWN */
    json_t *sent;  /* the ends of the runs that were sent last, by their records' digests */
    json_t *marks; /* what was reached, and the store's last event then; oldest first */
};

void bookmark_done(struct bookmark *bookmark);

/* If the store was restored from a backup, this goes back to a mark that the backup holds. */
int bookmark_load(struct bookmark *bookmark, struct invocation *invocation);

/* Drops from `sent` what ended more than `overlap_s` before what was reached. */
int bookmark_save(struct bookmark *bookmark, double overlap_s, struct invocation *invocation);
