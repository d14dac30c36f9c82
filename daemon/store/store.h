/* The event log, in SQLite. docs/design/store.md describes the format.
 *
 * Every call here may wait for the disk. One thread uses a store at a time. */
#pragma once

#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

/* The tables are the same. But a store that a relay has reported to holds events out of their
 * order, which a release that reads only the first format would pass over as duplicates. */
#define STORE_FORMAT_ALONE 1
#define STORE_FORMAT_RELAYED 2

/* One change to the model. */
struct log_event {
    double at;        /* Unix time */
    const char *user; /* "" once erased */
    bool trusted;
    const char *kind;
    const char *body; /* JSON */

    /* The store gives these to an event that has no origin. */
    const char *origin;
    int64_t seq;

    int64_t position; /* in this store; only when it is read */

    /* The rest is the committer's. Events that must be stored in turn, or not at all, share this.
     */
    bool *turn_missed;
    struct background_task *background; /* if this only holds its place among the writes */
    struct log_event *next;
};

#define STORE_START INT64_MIN
#define STORE_STOP 1

struct store;

/* Creates the directory and the log if need be, and locks them against a second daemon. A file that
 * is not a log of a known format is refused and left as it is. */
int store_open(const char *directory, struct store **ret, struct error *error);
void store_free(struct store *store);

/* These four wait for nothing, and any thread may call them. The origin is random, and fixed once
 * the store is approved. */
const char *store_origin(const struct store *store);
int store_format(const struct store *store);
int store_directory_fd(const struct store *store);
int64_t store_bytes(const struct store *store);

/* Returns 0 to go on, STORE_STOP, or a negative errno. */
typedef int (*store_visitor)(void *context, const struct log_event *event, struct error *error);

/* Visits the events after that position. The visitor may change or delete the one in hand. */
int store_replay(struct store *store, int64_t after, store_visitor visit, void *context,
                 struct error *error);

/* Visits the events that this store originated, by seq, but no summaries. The first call makes an
 * index of them. */
int store_replay_own(struct store *store, int64_t after_seq, store_visitor visit, void *context,
                     struct error *error);

/* Remembers that there is a relay, and its position unless that is NULL. */
int store_keep_relay(struct store *store, const char *position, struct error *error);
/* `ret` gets NULL if there is none. Free it. */
int store_relay_position(struct store *store, char **ret, struct error *error);

/* Until this says that a replay has shown the file to be sound, nothing writes to it. */
int store_approve(struct store *store, struct error *error);

/* Appends a list of events, all or none. On success they are on disk. */
int store_append(struct store *store, struct log_event *events, struct error *error);

/* What is done between these two is stored whole or not at all, and a replay sees it at once. The
 * second commits if `result` is 0, and otherwise or on failure rolls back. */
int store_begin(struct store *store, struct error *error);
int store_conclude(struct store *store, int result, struct error *error);

/* Appends one event, between those two. */
int store_add(struct store *store, struct log_event *event, struct error *error);

/* These change the log's past, also between those two. Each acts at the event's position. */
int store_insert_event(struct store *store, const struct log_event *event, struct error *error);
int store_update_event(struct store *store, const struct log_event *event, struct error *error);
/* No later event takes its number. */
int store_delete_event(struct store *store, int64_t position, struct error *error);
/* Empties the event, and so keeps its number known to the other replicas. */
int store_void_event(struct store *store, int64_t position, struct error *error);

/* A number that is kept beside the log. One that was never set is 0. */
int store_get_number(struct store *store, const char *key, int64_t *ret, struct error *error);
int store_set_number(struct store *store, const char *key, int64_t number, struct error *error);

/* Writes the files anew, so that they hold no trace of what was deleted. */
int store_vacuum(struct store *store, struct error *error);

/* A consistent copy, as a file with no name that the caller closes. */
int store_copy(struct store *store, int *ret_fd, int64_t *ret_bytes, struct error *error);
