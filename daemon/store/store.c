#include "daemon/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "daemon/store/store-sql.h"
#include "daemon/system/directory.h"

#define FILE_NAME "events.db"
#define APPLICATION_ID 1886547814 /* "prof" */
/* An administrator's sqlite3 may hold a lock for a moment. */
#define BUSY_TIMEOUT_MS 2000

/* Twice what the write-ahead log reaches between its checkpoints. */
#define WAL_KEPT_BYTES 8388608

// clang-format off
static const char schema[] =
    "BEGIN IMMEDIATE;"
    "PRAGMA application_id = " TEXT_OF(APPLICATION_ID) ";"
    "PRAGMA user_version = " TEXT_OF(STORE_FORMAT_ALONE) ";"
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);"
    "INSERT INTO meta VALUES ('origin', " NEW_ORIGIN ");"
    "CREATE TABLE events ("
    "position INTEGER PRIMARY KEY, origin TEXT NOT NULL, seq INTEGER NOT NULL, at REAL NOT NULL, "
    "user TEXT NOT NULL, trusted INTEGER NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL);"
    "COMMIT";
// clang-format on

void statementp(sqlite3_stmt **statement) {
    sqlite3_finalize(*statement);
}

int sql_failure(struct store *store, struct error *error) {
    int code = sqlite3_errcode(store->db), cause = sqlite3_system_errno(store->db);

    error_format(error, "%s: %s", buffer_string(&store->path), sqlite3_errmsg(store->db));
    if (cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        error_format(error, "%s: %s (%s)", buffer_string(&store->path), sqlite3_errmsg(store->db),
                     strerror(cause));
    return -EIO;
}

int sql_execute(struct store *store, const char *sql, struct error *error) {
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0
                                                                       : sql_failure(store, error);
}

int sql_prepare(struct store *store, const char *sql, sqlite3_stmt **ret, struct error *error) {
    if (sqlite3_prepare_v2(store->db, sql, -1, ret, NULL) != SQLITE_OK)
        return sql_failure(store, error);
    return 0;
}

int sql_run(struct store *store, const char *sql, const char *text, int64_t number, int64_t *ret,
            struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *statement = NULL;

    int r = sql_prepare(store, sql, &statement, error);
    if (r < 0)
        return r;

    sqlite3_bind_text(statement, 1, text, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 2, number);

    int step = sqlite3_step(statement);
    if (step != SQLITE_ROW && step != SQLITE_DONE)
        return sql_failure(store, error);
    if (ret && step == SQLITE_ROW && sqlite3_column_type(statement, 0) != SQLITE_NULL)
        *ret = sqlite3_column_int64(statement, 0);
    return 0;
}

int sql_select_row(struct store *store, const char *sql, sqlite3_stmt **ret, struct error *error) {
    int r = sql_prepare(store, sql, ret, error);
    return r < 0 || sqlite3_step(*ret) == SQLITE_ROW ? r : sql_failure(store, error);
}

const char *sql_text(sqlite3_stmt *row, int column) {
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

static int lock_directory(struct store *store, const char *directory, struct error *error) {
    int r = directory_ensure(directory, 0700, error);
    if (r < 0)
        return r;

    store->lock_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock_fd >= 0 && flock(store->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return 0;
    return error_set(error, -EIO, "cannot use %s: %s", directory,
                     errno == EWOULDBLOCK ? "another profd has it open" : strerror(errno));
}

/* Returns 1 if the file is still empty. */
static int check_format(struct store *store, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;

    int r =
        sql_select_row(store,
                       "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
                       "FROM pragma_application_id, pragma_user_version",
                       &row, error);
    if (r < 0)
        return r;

    int application = sqlite3_column_int(row, 0), format = sqlite3_column_int(row, 1);
    if (application == 0 && format == 0 && sqlite3_column_int(row, 2) == 0)
        return 1;
    if (application != APPLICATION_ID)
        return error_set(error, -EIO, "%s is not profd's event log", buffer_string(&store->path));
    if (format != STORE_FORMAT_ALONE && format != STORE_FORMAT_RELAYED)
        return error_set(error, -EIO,
                         "%s has format %d, and this release reads up to %d; upgrade profd",
                         buffer_string(&store->path), format, STORE_FORMAT_RELAYED);
    store->format = format;
    return 0;
}

/* The last events may have been deleted, and their numbers must not be used again. */
static int load_last_seq(struct store *store, struct error *error) {
    return sql_run(store,
                   "SELECT max(ifnull((SELECT max(seq) FROM events WHERE origin = ?1), 0), "
                   "ifnull((SELECT value + 0 FROM meta WHERE key = 'least_seq'), 0))",
                   store->origin, 0, &store->last_seq, error);
}

int store_load_origin(struct store *store, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;

    int r = sql_select_row(store, "SELECT max(value) FROM meta WHERE key = 'origin'", &row, error);
    if (r < 0)
        return r;

    free(store->origin);
    store->origin = xstrdup(sql_text(row, 0));
    if (!*store->origin)
        return error_set(error, -EIO, "%s has lost its origin", buffer_string(&store->path));
    return load_last_seq(store, error);
}

static int prepare_for_writing(struct store *store, struct error *error) {
    return sql_execute(store,
                       "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL;"
                       "PRAGMA journal_size_limit = " TEXT_OF(WAL_KEPT_BYTES),
                       error);
}

static int open_database(struct store *store, struct error *error) {
    if (sqlite3_open_v2(buffer_string(&store->path), &store->db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return sql_failure(store, error);
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);

    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    int empty = check_format(store, error);
    if (empty < 0)
        return empty;

    int r = empty ? prepare_for_writing(store, error) : 0;
    if (r == 0 && empty)
        r = sql_execute(store, schema, error);
    if (r == 0)
        r = store_load_origin(store, error);
    if (r < 0)
        return r;
    return sql_prepare(store,
                       "INSERT INTO events (origin, seq, at, user, trusted, kind, body, position) "
                       "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                       &store->insert, error);
}

int store_open(const char *directory, struct store **ret, struct error *error) {
    struct store *store = xcalloc(1, sizeof *store);

    store->lock_fd = -1;
    store->format = STORE_FORMAT_ALONE;
    /* The dot keeps a directory named "file:..." from being read as a URI. */
    buffer_printf(&store->path, "%s%s/" FILE_NAME, directory[0] == '/' ? "" : "./", directory);

    int r = lock_directory(store, directory, error);
    if (r == 0)
        r = open_database(store, error);
    if (r < 0) {
        store_free(store);
        return r;
    }
    *ret = store;
    return 0;
}

void store_free(struct store *store) {
    if (!store)
        return;

    sqlite3_finalize(store->insert);
    sqlite3_close(store->db);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    free(store->origin);
    buffer_done(&store->path);
    free(store);
}

const char *store_origin(const struct store *store) {
    return store->origin;
}

int store_format(const struct store *store) {
    return store->format;
}

int store_directory_fd(const struct store *store) {
    return store->lock_fd;
}

int64_t store_bytes(const struct store *store) {
    return store->bytes;
}

void store_measure(struct store *store) {
    struct stat file = {0}, ahead = {0};

    (void)fstatat(store->lock_fd, FILE_NAME, &file, 0);
    (void)fstatat(store->lock_fd, FILE_NAME "-wal", &ahead, 0);
    store->bytes = file.st_size + ahead.st_size;
}

int sql_visit_events(struct store *store, const char *sql, int64_t parameter, store_visitor visit,
                     void *context, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;

    int r = sql_prepare(store, sql, &row, error);
    if (r < 0)
        return r;

    sqlite3_bind_int64(row, 1, parameter);
    for (int step; r != STORE_STOP && (step = sqlite3_step(row)) != SQLITE_DONE;) {
        if (step != SQLITE_ROW)
            return sql_failure(store, error);

        struct log_event event = {sqlite3_column_double(row, 0),
                                  sql_text(row, 1),
                                  sqlite3_column_int(row, 2),
                                  sql_text(row, 3),
                                  sql_text(row, 4),
                                  sql_text(row, 5),
                                  sqlite3_column_int64(row, 6),
                                  sqlite3_column_int64(row, 7)};
        r = visit(context, &event, error);
        if (r < 0)
            return error_prefix(error, r, "%s: event %lld: ", buffer_string(&store->path),
                                (long long)event.position);
    }
    return 0;
}

int store_replay(struct store *store, int64_t after, store_visitor visit, void *context,
                 struct error *error) {
    return sql_visit_events(store, SELECT_EVENTS "WHERE position > ? ORDER BY position", after,
                            visit, context, error);
}

int store_approve(struct store *store, struct error *error) {
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    /* The side files keep their room, so that the next start succeeds on a full disk. */
    sqlite3_file_control(store->db, NULL, SQLITE_FCNTL_PERSIST_WAL, &(int){true});
    unlinkat(store->lock_fd, STORE_COPY_NAME, 0);
    store_measure(store);

    int r = prepare_for_writing(store, error);
    return r < 0 ? r : store_part_from_original(store, error);
}

int sql_insert(struct store *store, const struct log_event *event, const int64_t *position,
               struct error *error) {
    sqlite3_stmt *statement = store->insert;

    /* Binding borrowed values to existing parameters cannot fail. */
    sqlite3_bind_text(statement, 1, event->origin, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 2, event->seq);
    sqlite3_bind_double(statement, 3, event->at);
    sqlite3_bind_text(statement, 4, event->user, -1, SQLITE_STATIC);
    sqlite3_bind_int(statement, 5, event->trusted);
    sqlite3_bind_text(statement, 6, event->kind, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 7, event->body, -1, SQLITE_STATIC);
    if (position)
        sqlite3_bind_int64(statement, 8, *position);
    else
        sqlite3_bind_null(statement, 8);

    int r = sqlite3_step(statement) == SQLITE_DONE ? 0 : sql_failure(store, error);
    sqlite3_reset(statement);
    return r;
}

/* A number that was skipped would count as missing on every other replica, for ever. Whether a
 * commit that seemed to fail has taken any, only the file can tell. */
int store_begin(struct store *store, struct error *error) {
    int r = sql_execute(store, "BEGIN IMMEDIATE", error);

    return r == 0 && store->last_seq_in_doubt ? load_last_seq(store, error) : r;
}

int store_conclude(struct store *store, int result, struct error *error) {
    if (result == 0 && store->has_deleted)
        result = store_set_number(store, "least_seq", store->last_seq, error);
    store->has_deleted = false;
    if (result == 0)
        result = sql_execute(store, "COMMIT", error);
    if (result < 0 && !sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    store->last_seq_in_doubt = result < 0;
    store_measure(store);
    return result;
}

int store_add(struct store *store, struct log_event *event, struct error *error) {
    if (!event->origin) {
        event->origin = store->origin;
        event->seq = ++store->last_seq;
    } else if (event->seq > store->last_seq && strcmp(event->origin, store->origin) == 0)
        store->last_seq = event->seq;
    return sql_insert(store, event, NULL, error);
}

int store_append(struct store *store, struct log_event *events, struct error *error) {
    int r = store_begin(store, error);

    for (struct log_event *event = events; r == 0 && event; event = event->next)
        r = store_add(store, event, error);
    return store_conclude(store, r, error);
}
