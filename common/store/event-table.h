/* The table of events, and its head.
 *
 * Each event has a checksum and says where the one before it is, and the head says where the last
 * one is. Nothing here hands out an event that fails those checks, or computes a new checksum from
 * one, so damage is never passed on or made to look sound. */
#pragma once

#include "common/store/database.h"

#define STORE_FORMAT 3

#define EVENT_COLUMNS "position, origin, seq, at, user, trusted, kind, body"
#define SELECT_EVENTS "SELECT " EVENT_COLUMNS ", step, sum FROM events "

struct event_table {
    sqlite3 *db; /* borrowed */
    int format;  /* before STORE_FORMAT, events can only be read, and nothing vouches for them */
    struct log_head head;
    bool head_is_unsaved;
    uint64_t edits; /* tells a scan that its visitor has changed the table */
    sqlite3_stmt *read_head, *write_head, *read, *write, *relink, *remove;
};

void event_table_done(struct event_table *table);

/* A transaction that changes events begins with the first, and ends with the second. */
int event_table_load_head(struct event_table *table, struct error *error);
int event_table_save_head(struct event_table *table, struct error *error);

/* Prepares a query for the events from position ?1 on, in order. */
int event_table_select(const struct event_table *table, sqlite3_stmt **statement,
                       struct error *error);

/* Reads a row of that query or of SELECT_EVENTS, and says whether it is sound. The event borrows
 * from the row, and is filled in either way. */
bool event_table_decode(sqlite3_stmt *row, struct log_event *ret);

/* Visits the events after that position, and fails at the first damage. The visitor may change the
 * table at or before the event in hand. */
int event_table_scan(struct event_table *table, int64_t after, store_visitor visit, void *context,
                     struct error *error);

/* Whether the events of a whole scan, with that total of sums, are the ones that were stored. */
int event_table_check_total(const struct event_table *table, uint64_t events, uint64_t total,
                            struct error *error);

/* Sets the event's position, step and sum. */
int event_table_append(struct event_table *table, struct log_event *event, struct error *error);

/* These act at the event's position. */
int event_table_insert(struct event_table *table, struct log_event event, struct error *error);
int event_table_replace(struct event_table *table, struct log_event event, struct error *error);
int event_table_void(struct event_table *table, int64_t position, struct error *error);
int event_table_delete(struct event_table *table, int64_t position, struct error *error);

/* For an upgrade: stores the step and sum that a scan gave the event, and counts it in the head. */
int event_table_seal(struct event_table *table, const struct log_event *event, struct error *error);

/* Binds the parameters ?1 to ?8 in the order of EVENT_COLUMNS. */
void event_bind(sqlite3_stmt *statement, const struct log_event *event);
