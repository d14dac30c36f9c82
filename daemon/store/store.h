/* The event log, in SQLite. docs/design/store.md describes the format.
 *
 * Every call here may wait for the disk. One thread uses a store at a time. */
#pragma once

#include <stdint.h>

#include "common/base/buffer.h"
#include "common/records/lineage.h"
#include "common/store/verify.h"

/* Positions travel as JSON numbers, and may be negative. */
#define MAX_EXACT_POSITION 9e15

struct store;

/* Creates the directory and the log if need be, and locks them against a second daemon. A file that
 * is not a log of a known format, or that has lost acknowledged events, is refused and left as it
 * is. */
int store_open(const char *directory, struct store **ret, struct error *error);
void store_free(struct store *store);

/* These wait for nothing, and any thread may call them. The name is random, and the store's
 * copies share it. */
const char *store_name(const struct store *store);
int store_format(const struct store *store);
/* Such a store holds events out of their order. */
bool store_has_relay(const struct store *store);
/* Whether any call has met damage. */
bool store_is_damaged(const struct store *store);
int store_directory_fd(const struct store *store);
int64_t store_bytes(const struct store *store);

/* Visits the events after that position. The visitor may change or delete the one in hand. Like
 * all that reads or rewrites events, it fails at the first damage. */
int store_replay(struct store *store, int64_t after, store_visitor visit, void *context,
                 struct error *error);

/* These wait for nothing either, once the store is approved. The origin is this start's. */
const struct lineage *store_lineage(const struct store *store);
const char *store_origin(const struct store *store);
bool store_wrote(const struct store *store, const struct log_event *event);

/* Visits the events that this store wrote, by seq, but no summaries. The first call makes an index
 * of them. */
int store_replay_own(struct store *store, int64_t after_seq, store_visitor visit, void *context,
                     struct error *error);

/* The time of an event whose origin is of release 0.1.0, or UNKNOWN if the store does not have it.
 * The first call makes an index of those. */
int store_time_of_event(struct store *store, const char *origin, int64_t seq, double *ret,
                        struct error *error);

/* Remembers that there is a relay, and its position unless that is NULL. */
int store_keep_relay(struct store *store, const char *position, struct error *error);
/* `ret` gets NULL if there is none. Free it. */
int store_relay_position(struct store *store, char **ret, struct error *error);

/* Reads all of the store from the disk, and reports all damage. */
int store_verify(struct store *store, struct verification *verification, struct error *error);
/* For the error with which a damaged store is refused. */
void store_add_advice(struct error *error);

/* Until this says that a replay has shown the file to be sound, only a migration writes to it. */
int store_approve(struct store *store, struct error *error);

/* Makes an approved store a cache of the home history in that directory, which is borrowed. */
int store_use_home(struct store *store, const char *directory, struct error *error);

/* Appends a list of events, all or none. On success they are on disk. */
int store_append(struct store *store, struct log_event *events, struct error *error);

/* What is done between these two is stored whole or not at all, and a replay sees it at once. The
 * second commits if `result` is 0, and otherwise or on failure rolls back. */
int store_begin(struct store *store, struct error *error);
int store_conclude(struct store *store, int result, struct error *error);

/* Brings a released store to STORE_FORMAT, between those two. Until then it can only be replayed.
 */
int store_upgrade(struct store *store, bool (*keep_going)(void), struct error *error);

/* Appends one event, between those two. */
int store_add(struct store *store, struct log_event *event, struct error *error);

/* These change the log's past, also between those two. Each acts at the event's position. */
int store_insert_event(struct store *store, const struct log_event *event, struct error *error);
int store_update_event(struct store *store, const struct log_event *event, struct error *error);
int store_delete_event(struct store *store, int64_t position, struct error *error);
/* Empties the event, and so keeps its number known to the other replicas. */
int store_void_event(struct store *store, int64_t position, struct error *error);

/* A number that is kept beside the log. One that was never set is 0. */
int store_get_number(struct store *store, const char *key, int64_t *ret, struct error *error);
int store_set_number(struct store *store, const char *key, int64_t number, struct error *error);

/* Writes the files anew, so that they hold no trace of what was deleted. */
int store_vacuum(struct store *store, struct error *error);

/* A consistent copy of a sound store, as a file with no name that the caller closes. */
int store_copy(struct store *store, int *ret_fd, int64_t *ret_bytes, struct error *error);
