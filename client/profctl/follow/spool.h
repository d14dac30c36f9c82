/* The files in a followed directory and below it, found by polling.
 *
 * Others may write there while root reads, so no link is followed and only regular files are read.
 */
#pragma once

#include "client/profctl/follow/tail.h"

/* Set `path`, `defaults` and `tails`, and zero the rest. */
struct spool {
    const char *path;
    json_t *defaults; /* a run's fields; borrowed */
    TAILQ_HEAD(, tail) tails;
    struct index by_path;
    uint64_t scans;
};

void spool_done(struct spool *spool);

/* Opens the files that are new or have changed, forgets idle ones that have gone, and deletes those
 * that are marked for it. Fails only if the directory itself cannot be read. */
int spool_scan(struct spool *spool, struct error *error);

/* Reports a file's fault, closes it, and has a later scan try it again. */
void spool_postpone(struct tail *tail, const struct error *cause);
