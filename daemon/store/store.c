#include "daemon/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/store/mark.h"
#include "daemon/store/store-sql.h"
#include "daemon/system/directory.h"

/* An administrator's sqlite3 may hold a lock for a moment. */
#define BUSY_TIMEOUT_MS 2000

/* Twice what the write-ahead log reaches between its checkpoints. */
#define WAL_KEPT_BYTES 8388608

int sql_failure(struct store *store, struct error *error) {
    return store_result(store, database_failure(store->db, error), error);
}

int sql_execute(struct store *store, const char *sql, struct error *error) {
    return store_result(store, database_execute(store->db, sql, error), error);
}

int sql_prepare(struct store *store, const char *sql, sqlite3_stmt **ret, struct error *error) {
    return store_result(store, database_prepare(store->db, sql, ret, error), error);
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

static int load_name(struct store *store, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;

    int r = sql_select_row(store, "SELECT max(value) FROM meta WHERE key = 'origin'", &row, error);
    if (r < 0)
        return r;

    store->name = xstrdup(sql_text(row, 0));
    if (!*store->name)
        return error_set(error, -EIO, "%s has lost its origin", buffer_string(&store->path));
    return 0;
}

static int prepare_for_writing(struct store *store, struct error *error) {
    return sql_execute(store,
                       "PRAGMA journal_mode = WAL;"
                       "PRAGMA journal_size_limit = " TEXT_OF(WAL_KEPT_BYTES),
                       error);
}

int store_upgrade(struct store *store, bool (*keep_going)(void), struct error *error) {
    if (store->table.format == STORE_FORMAT)
        return 0;

    int r = schema_upgrade(&store->table, keep_going, error);
    return store_result(store, r < 0 ? r : schema_track_meta(store->db, error), error);
}

static int create_tables(struct store *store, struct error *error) {
    int r = store_result(store, mark_check_absence(store->path.data, true, error), error);
    if (r == 0)
        r = prepare_for_writing(store, error);
    if (r < 0)
        return r;

    r = store_begin(store, error);
    if (r == 0)
        r = store_result(store, schema_create(&store->table, error), error);
    if (r == 0)
        r = store_upgrade(store, NULL, error);
    return store_conclude(store, r, error);
}

static int check_tables(struct store *store, struct error *error) {
    int64_t has_relay = store->format == STORE_FORMAT_RELAYED;

    store->mark = mark_read(store->path.data);

    int r = store_result(store, schema_check(&store->table, error), error);
    if (r == 0)
        r = store_load_head(store, error);
    if (r == 0 && store->format == STORE_FORMAT)
        r = store_result(store, schema_track_meta(store->db, error), error);
    if (r == 0 && store->format == STORE_FORMAT)
        r = store_get_number(store, META_HAS_RELAY, &has_relay, error);
    store->has_relay = has_relay;
    return r;
}

/* SQLite would delete the write-ahead log of a database that is missing or empty. */
static int check_presence(struct store *store, struct error *error) {
    struct stat file;

    if (fstatat(store->lock_fd, STORE_NAME, &file, 0) == 0 ? file.st_size > 0 : errno != ENOENT)
        return 0;
    return store_result(store, mark_check_absence(buffer_string(&store->path), false, error),
                        error);
}

static int open_database(struct store *store, struct error *error) {
    if (sqlite3_open_v2(buffer_string(&store->path), &store->db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return sql_failure(store, error);
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);

    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    int format = schema_read_format(store->db, error);
    if (format < 0)
        return store_result(store, format, error);

    store->table = (struct event_table){store->db, format};
    store->format = format;

    int r = sql_execute(store, "PRAGMA synchronous = FULL", error);
    if (r == 0)
        r = format == 0 ? create_tables(store, error) : check_tables(store, error);
    return r < 0 ? r : load_name(store, error);
}

int store_open(const char *directory, struct store **ret, struct error *error) {
    struct store *store = xcalloc(1, sizeof *store);

    store->lock_fd = store->mark_fd = -1;
    /* The dot keeps a directory named "file:..." from being read as a URI. */
    buffer_printf(&store->path, "%s%s/" STORE_NAME, directory[0] == '/' ? "" : "./", directory);

    int r = lock_directory(store, directory, error);
    if (r == 0)
        r = check_presence(store, error);
    if (r == 0)
        r = open_database(store, error);
    if (r < 0) {
        if (store->is_damaged)
            store_add_advice(error);
        store_free(store);
        return r;
    }
    *ret = store;
    return 0;
}

void store_free(struct store *store) {
    if (!store)
        return;

    /* A checkpoint would write over what a salvage may need. */
    if (store->is_damaged && store->db)
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    event_table_done(&store->table);
    sqlite3_close(store->db);
    if (store->mark_fd >= 0)
        close(store->mark_fd);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    lineage_done(&store->lineage);
    free(store->name);
    buffer_done(&store->path);
    free(store);
}

const char *store_name(const struct store *store) {
    return store->name;
}

int store_format(const struct store *store) {
    return store->format;
}

bool store_has_relay(const struct store *store) {
    return store->has_relay;
}

int store_directory_fd(const struct store *store) {
    return store->lock_fd;
}

int64_t store_bytes(const struct store *store) {
    return store->bytes;
}

void store_measure(struct store *store) {
    struct stat file = {0}, ahead = {0};

    (void)fstatat(store->lock_fd, STORE_NAME, &file, 0);
    (void)fstatat(store->lock_fd, STORE_NAME "-wal", &ahead, 0);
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

        struct log_event event;
        if (!event_table_decode(row, &event))
            return store_result(store, damage_refuse(damage_changed(&event), error), error);

        r = visit(context, &event, error);
        if (r < 0)
            return error_prefix(error, r, "%s: event %lld: ", buffer_string(&store->path),
                                (long long)event.position);
    }
    return 0;
}

int store_replay(struct store *store, int64_t after, store_visitor visit, void *context,
                 struct error *error) {
    /* Outside a transaction, the head in memory may be that of one that failed. */
    int r = sqlite3_get_autocommit(store->db) ? store_load_head(store, error) : 0;
    if (r < 0)
        return r;
    return store_result(store, event_table_scan(&store->table, after, visit, context, error),
                        error);
}

int store_approve(struct store *store, struct error *error) {
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    /* The side files keep their room, so that the next start succeeds on a full disk. */
    sqlite3_file_control(store->db, NULL, SQLITE_FCNTL_PERSIST_WAL, &(int){true});
    unlinkat(store->lock_fd, STORE_COPY_NAME, 0);
    store->is_approved = true;
    store_measure(store);

    int r = prepare_for_writing(store, error);
    return r < 0 ? r : store_take_origin(store, error);
}

/* A number that was skipped would count as missing on every other replica, for ever. Whether a
 * commit that seemed to fail has taken any, only the file can tell. */
int store_begin(struct store *store, struct error *error) {
    int r = sql_execute(store, "BEGIN IMMEDIATE", error);
    if (r == 0)
        r = store_load_head(store, error);
    return r == 0 && store->last_seq_in_doubt ? store_load_last_seq(store, error) : r;
}

/* An upgrade leaves a write-ahead log as large as the store. If it failed for lack of room, the
 * earlier release needs that room back to go on. */
static void conclude_upgrade(struct store *store, int result) {
    if (store->format > 0 && (result == 0 || (result == -EIO && !store->is_damaged)))
        sqlite3_wal_checkpoint_v2(store->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (result == 0)
        store->format = store->table.format;
    else
        store->table.format = store->format;
}

int store_conclude(struct store *store, int result, struct error *error) {
    bool changes_events = store->table.head_is_unsaved;

    if (result == 0)
        result = store_result(store, event_table_save_head(&store->table, error), error);
    if (result == 0)
        result = sql_execute(store, "COMMIT", error);
    if (result == 0 && changes_events)
        store_raise_mark(store);
    if (result < 0 && !sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    if (store->format < STORE_FORMAT)
        conclude_upgrade(store, result);
    /* A home history may have got the failed events, so their numbers are not used again. */
    store->last_seq_in_doubt = result < 0 && !store->home;
    store->origin_is_recorded &= result == 0;
    store_measure(store);
    return result;
}

int store_add(struct store *store, struct log_event *event, struct error *error) {
    int r = store_record_origin(store, error);
    if (r < 0)
        return r;

    if (!event->origin) {
        event->origin = store_origin(store);
        event->seq = ++store->last_seq;
    }
    return store_result(store, event_table_append(&store->table, event, error), error);
}

int store_append(struct store *store, struct log_event *events, struct error *error) {
    int r = store_begin(store, error);

    for (struct log_event *event = events; r == 0 && event; event = event->next)
        r = store_add(store, event, error);
    if (r == 0 && store->home)
        r = store_write_home(store, events, error);

    bool is_in_home = r == 0 && store->home;
    r = store_conclude(store, r, error);

    /* Only a new start can take back events of this origin that the store lacks. */
    if (r < 0 && is_in_home)
        kill(getpid(), SIGTERM);
    return r;
}
