/* What the store's own files share. */
#pragma once

#include <stdatomic.h>

#include "common/store/schema.h"
#include "daemon/store/store.h"

#define STORE_COPY_NAME "backup.new"

struct store {
    struct buffer path;
    int lock_fd; /* of the directory */
    sqlite3 *db;
    struct event_table table;
    struct log_head mark;
    int mark_fd; /* -1 until the first commit */
    char *name;
    struct lineage lineage;
    bool origin_is_recorded;
    int64_t last_seq;
    bool last_seq_in_doubt; /* a commit has failed */
    bool is_approved;
    const char *home;  /* the history that it is a cache of, or NULL */
    atomic_int format; /* as committed */
    atomic_bool has_relay, is_damaged;
    atomic_int_least64_t bytes;
};

/* For what common/store returns. A failure gets the file's name, and damage is remembered and
 * becomes -EIO. */
int store_result(struct store *store, int result, struct error *error);

/* Fails if the log is behind the mark. */
int store_load_head(struct store *store, struct error *error);
/* After a commit of this process. What it found at its start may never have been synced. */
void store_raise_mark(struct store *store);

/* Describes SQLite's last error, and returns -EIO. */
int sql_failure(struct store *store, struct error *error);

int sql_execute(struct store *store, const char *sql, struct error *error);
int sql_prepare(struct store *store, const char *sql, sqlite3_stmt **ret, struct error *error);

/* For a query that always gives a row. */
int sql_select_row(struct store *store, const char *sql, sqlite3_stmt **ret, struct error *error);

/* Runs one statement whose parameter ?1 is the text and ?2 the number, as far as it has them.
 * `ret`, if given, gets the first column of its row, unless that is NULL. */
int sql_run(struct store *store, const char *sql, const char *text, int64_t number, int64_t *ret,
            struct error *error);

/* The query begins with SELECT_EVENTS, and has one parameter. */
int sql_visit_events(struct store *store, const char *sql, int64_t parameter, store_visitor visit,
                     void *context, struct error *error);

void store_measure(struct store *store);

/* Writes those of the events that the home history lacks, once they have their numbers. */
int store_write_home(struct store *store, const struct log_event *events, struct error *error);

/* Takes a new origin, and writes nothing. The second writes it, once, with the transaction. */
int store_take_origin(struct store *store, struct error *error);
int store_record_origin(struct store *store, struct error *error);
int store_load_last_seq(struct store *store, struct error *error);
