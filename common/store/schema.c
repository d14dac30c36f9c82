#include "common/store/schema.h"

#include "common/base/hash.h"
#include "common/store/checksum.h"

#define APPLICATION_ID 1886547814 /* "prof" */
#define EVENTS_BETWEEN_CHECKS 16384

#define FIRST_COLUMNS                                                                              \
    "position INTEGER,origin TEXT,seq INTEGER,at REAL,user TEXT,trusted INTEGER,kind TEXT,body "   \
    "TEXT"

// clang-format off
static const char first_format[] =
    "PRAGMA application_id = " TEXT_OF(APPLICATION_ID) ";"
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);"
    "INSERT INTO meta VALUES ('origin', lower(hex(randomblob(8))));"
    "CREATE TABLE events ("
    "position INTEGER PRIMARY KEY, origin TEXT NOT NULL, seq INTEGER NOT NULL, at REAL NOT NULL, "
    "user TEXT NOT NULL, trusted INTEGER NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL)";

static const char additions[] =
    "REPLACE INTO meta SELECT '" META_HAS_RELAY "', 1 FROM pragma_user_version "
    "WHERE user_version = " TEXT_OF(STORE_FORMAT_RELAYED) ";"
    "PRAGMA user_version = " TEXT_OF(STORE_FORMAT) ";"
    "ALTER TABLE events ADD COLUMN step INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE events ADD COLUMN sum INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE head (log_id INTEGER, commits INTEGER, events INTEGER, last INTEGER, "
    "total INTEGER, sum INTEGER, meta_sum INTEGER)";

/* REPLACE fires the trigger for the row that it deletes only if triggers may be recursive. */
static const char meta_triggers[] =
    "PRAGMA recursive_triggers = ON;"
    "CREATE TEMP TRIGGER meta_inserted AFTER INSERT ON main.meta BEGIN "
    "UPDATE head SET meta_sum = toggle_meta(meta_sum, new.key, new.value); END;"
    "CREATE TEMP TRIGGER meta_deleted AFTER DELETE ON main.meta BEGIN "
    "UPDATE head SET meta_sum = toggle_meta(meta_sum, old.key, old.value); END;"
    "CREATE TEMP TRIGGER meta_updated AFTER UPDATE ON main.meta BEGIN "
    "UPDATE head SET meta_sum = "
    "toggle_meta(toggle_meta(meta_sum, old.key, old.value), new.key, new.value); END";
// clang-format on

/* Our own queries fail to compile only if the tables are not ours. */
static int select_row(sqlite3 *db, const char *sql, sqlite3_stmt **ret, struct error *error) {
    int r = database_prepare(db, sql, ret, error);

    if (r == 0)
        r = database_step(*ret, error);
    return r < 0 && sqlite3_errcode(db) == SQLITE_ERROR ? STORE_DAMAGED : r;
}

int schema_read_format(sqlite3 *db, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;

    int r = select_row(db,
                       "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
                       "FROM pragma_application_id, pragma_user_version",
                       &row, error);
    if (r < 0)
        return r;

    int application = sqlite3_column_int(row, 0), format = sqlite3_column_int(row, 1);
    if (application == 0 && format == 0 && sqlite3_column_int(row, 2) == 0)
        return 0;
    if (application != APPLICATION_ID)
        return error_set(error, -EPROTO, "it is not profd's event log");
    if (format < 1 || format > STORE_FORMAT)
        return error_set(error, -EPROTONOSUPPORT,
                         "it has format %d, and this release reads up to %d; upgrade profd", format,
                         STORE_FORMAT);
    return format;
}

int schema_infer_format(sqlite3 *db, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;

    int r =
        select_row(db, "SELECT group_concat(name || ' ' || type) FROM pragma_table_info('events')",
                   &row, error);
    if (r < 0)
        return r;
    if (strcmp(sql_text(row, 0), FIRST_COLUMNS) == 0)
        return 1;
    if (strcmp(sql_text(row, 0), FIRST_COLUMNS ",step INTEGER,sum INTEGER") == 0)
        return STORE_FORMAT;
    return error_set(error, STORE_DAMAGED,
                     "the definition of the table of events has been changed");
}

/* Values are looked up by their keys, so this reads them through the index too. */
static int sum_meta(sqlite3 *db, uint64_t *ret, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;
    uint64_t sum = 0;

    int r = select_row(db,
                       "SELECT key, (SELECT value FROM meta WHERE key = each.key) "
                       "FROM meta AS each NOT INDEXED",
                       &row, error);
    for (; r > 0; r = database_step(row, error))
        sum ^= checksum_of_meta(sql_text(row, 0), sql_text(row, 1));
    if (r == 0)
        *ret = sum;
    return r;
}

static int check_meta(sqlite3 *db, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;
    uint64_t sum = 0;

    /* The open query keeps both reads in one transaction. */
    int r = select_row(db, "SELECT meta_sum, log_id, commits, events, last, total, sum FROM head",
                       &row, error);
    if (r >= 0)
        r = sum_meta(db, &sum, error);
    if (r == 0 && sum != (uint64_t)sqlite3_column_int64(row, 0))
        return error_set(error, STORE_DAMAGED, "the table meta has been changed");
    return r;
}

/* One bit turns format 3 into 1 or 2, whose upgrade would give any damage new checksums. */
int schema_check(const struct event_table *table, struct error *error) {
    int format = schema_infer_format(table->db, error);

    if (format < 0)
        return format;
    if ((format == STORE_FORMAT) != (table->format == STORE_FORMAT))
        return error_set(error, STORE_DAMAGED, "its tables are not those of format %d",
                         table->format);
    return format == STORE_FORMAT ? check_meta(table->db, error) : 0;
}

int schema_create(struct event_table *table, struct error *error) {
    table->format = 1;
    return database_execute(table->db, first_format, error);
}

struct upgrade {
    struct event_table *table;
    bool (*keep_going)(void);
};

static int seal_event(void *context, const struct log_event *event, struct error *error) {
    const struct upgrade *upgrade = context;

    if (upgrade->table->head.events % EVENTS_BETWEEN_CHECKS == 0 && upgrade->keep_going &&
        !upgrade->keep_going())
        return error_set(error, -ECANCELED, "stopped");
    return event_table_seal(upgrade->table, event, error);
}

static int create_head(sqlite3 *db, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *insert = NULL;
    uint64_t sum = 0;

    int r = sum_meta(db, &sum, error);
    if (r == 0)
        r = database_prepare(db, "INSERT INTO head (meta_sum) VALUES (?)", &insert, error);
    if (r < 0)
        return r;

    sqlite3_bind_int64(insert, 1, (int64_t)sum);
    return database_run(insert, error);
}

int schema_upgrade(struct event_table *table, bool (*keep_going)(void), struct error *error) {
    table->head = (struct log_head){.log_id = hash_random().low, .last = STORE_START};
    table->head_is_unsaved = true;

    int r = database_execute(table->db, additions, error);
    if (r == 0)
        r = create_head(table->db, error);
    if (r == 0)
        r = event_table_scan(table, STORE_START, seal_event, &(struct upgrade){table, keep_going},
                             error);
    if (r == 0)
        table->format = STORE_FORMAT;
    return r;
}

static void toggle_meta(sqlite3_context *context, UNUSED int count, sqlite3_value **arguments) {
    const char *key = (const char *)sqlite3_value_text(arguments[1]);
    const char *value = (const char *)sqlite3_value_text(arguments[2]);

    sqlite3_result_int64(context,
                         sqlite3_value_int64(arguments[0]) ^
                             (int64_t)checksum_of_meta(key ? key : "", value ? value : ""));
}

int schema_track_meta(sqlite3 *db, struct error *error) {
    if (sqlite3_create_function(db, "toggle_meta", 3, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                toggle_meta, NULL, NULL) != SQLITE_OK)
        return database_failure(db, error);
    return database_execute(db, meta_triggers, error);
}
