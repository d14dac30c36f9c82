/* Turns a whole checkpoint into events. After a failure nothing more is written. */
#pragma once

#include "daemon/rewrite/checkpoint-model.h"
#include "daemon/rewrite/checkpoint.h"

/* Set the first five, and zero the rest. */
struct conversion {
    const struct checkpoint *checkpoint;
    struct store *store;
    struct error *error;
    int64_t *position;        /* of the last event; NULL to append */
    bool (*keep_going)(void); /* may be NULL */

    struct reader in, origins;
    struct old_model old;
    struct replica_state cutoffs;
    int64_t seq;
    struct buffer body;
    int result; /* of the first step that failed */
};

int conversion_run(struct conversion *c);
void conversion_done(struct conversion *c);

/* These read their part of the checkpoint and write its events. */
void conversion_write_nodes(struct conversion *c);
void conversion_write_jobs(struct conversion *c);

struct writer conversion_begin_event(struct conversion *c);
/* An event without an origin gets the checkpoint's, and the next number. */
void conversion_end_event(struct conversion *c, struct writer *out, struct log_event event);
void conversion_end_edit(struct conversion *c, struct writer *out, const char *kind, int64_t stamp);
