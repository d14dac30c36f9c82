/* The migration from checkpoints, which stores and exports of release 0.1.0 have in place of their
 * old events. A checkpoint is that release's whole state, in parts that are events themselves. It
 * becomes ordinary events, with every run, id, node and power curve that it holds.
 *
 * Only the files named checkpoint-* know their layout, which they read without today's structs. */
#pragma once

#include "daemon/state/log-state.h"

#define CHECKPOINT_KIND "checkpoint"

/* The parts that have come so far. All zeros has none. */
struct checkpoint {
    struct buffer bytes;
    double parts_gathered, parts;
    double at;
    /* Of the events that it becomes. It is the same wherever the checkpoint is converted. */
    char origin[ID_HASH_SIZE];
};

void checkpoint_done(struct checkpoint *checkpoint);

/* Adds the part that an event holds. A first part starts afresh. */
int checkpoint_gather(struct checkpoint *checkpoint, const struct log_event *event, json_t *body,
                      struct error *error);

static inline bool checkpoint_is_whole(const struct checkpoint *checkpoint) {
    return checkpoint->parts > 0 && checkpoint->parts_gathered == checkpoint->parts;
}

/* Whether the log has had all the events that the part's checkpoint stands for, or has had that
 * checkpoint. */
bool checkpoint_is_known(const struct log_event *event, json_t *body,
                         const struct log_state *state);

/* Both are for inside a transaction. The first appends the events of a whole checkpoint. The second
 * converts those in the store, and asks `keep_going` now and then. */
int checkpoint_import(const struct checkpoint *checkpoint, struct store *store,
                      struct error *error);
int checkpoint_migrate_store(struct store *store, bool (*keep_going)(void), struct error *error);
