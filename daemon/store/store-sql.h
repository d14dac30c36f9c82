/* What the store's own files share. */
#pragma once

#include <sqlite3.h>
#include <stdatomic.h>

#include "daemon/store/store.h"

#define STORE_COPY_NAME "backup.new"

#define SPELL(number) #number
#define TEXT_OF(macro) SPELL(macro)

#define NEW_ORIGIN "lower(hex(randomblob(8)))"
#define SELECT_EVENTS "SELECT at, user, trusted, kind, body, origin, seq, position FROM events "

struct store {
    struct buffer path;
    int lock_fd; /* of the directory */
    sqlite3 *db;
    sqlite3_stmt *insert;
    char *origin;
    int64_t last_seq;
    bool last_seq_in_doubt; /* a commit has failed */
    bool has_deleted;       /* in this transaction */
    atomic_int format;
    atomic_int_least64_t bytes;
};

void statementp(sqlite3_stmt **statement);

/* Describes SQLite's last error, and returns -EIO. */
int sql_failure(struct store *store, struct error *error);

int sql_execute(struct store *store, const char *sql, struct error *error);
int sql_prepare(struct store *store, const char *sql, sqlite3_stmt **ret, struct error *error);

/* For a query that always gives a row. */
int sql_select_row(struct store *store, const char *sql, sqlite3_stmt **ret, struct error *error);
/* "" for NULL. */
const char *sql_text(sqlite3_stmt *row, int column);

/* Runs one statement whose parameter ?1 is the text and ?2 the number, as far as it has them.
 * `ret`, if given, gets the first column of its row, unless that is NULL. */
int sql_run(struct store *store, const char *sql, const char *text, int64_t number, int64_t *ret,
            struct error *error);

/* The query begins with SELECT_EVENTS, and has one parameter. */
int sql_visit_events(struct store *store, const char *sql, int64_t parameter, store_visitor visit,
                     void *context, struct error *error);

/* `position` is NULL for the end of the log. */
int sql_insert(struct store *store, const struct log_event *event, const int64_t *position,
               struct error *error);

void store_measure(struct store *store);
int store_load_origin(struct store *store, struct error *error);

/* In a cluster the original has gone on numbering its events, and may still be running. So a backup
 * is marked, and takes an origin of its own when it is first used. So does any store that has never
 * had an event: the package starts the daemon, which leaves one in the image of every node. */
int store_mark_copy(struct store *store, const char *path, struct error *error);
int store_part_from_original(struct store *store, struct error *error);
