/* The events keep their positions, origins and numbers. The store gets a new name, since the relay
 * publishes a store's own events as one sequence, which now has holes. It gets no position in the
 * stream, and so reads all of that again. */
#include "client/profctl/verify/salvage.h"

#include <sys/stat.h>

#include "common/store/schema.h"

static int name_file(const struct salvage *salvage, int result, struct error *error) {
    return result < 0 ? error_prefix(error, -EIO, "cannot write %s: ", salvage->file.path) : 0;
}

static int create_tables(struct salvage *salvage, struct error *error) {
    CLEANUP(buffer_done) struct buffer draft = {0};
    const char *name = salvage->file.draft.data;

    /* The dot keeps a name such as "file:..." from being read as a URI. */
    buffer_printf(&draft, "%s%s", name[0] == '/' ? "" : "./", name);
    if (sqlite3_open_v2(buffer_string(&draft), &salvage->table.db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return database_failure(salvage->table.db, error);

    /* A draft needs no journal, and is synced when it gets its name. */
    int r = database_execute(salvage->table.db,
                             "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", error);
    if (r == 0)
        r = schema_create(&salvage->table, error);
    if (r < 0)
        return r;
    return database_prepare(salvage->table.db,
                            "INSERT OR IGNORE INTO events (" EVENT_COLUMNS
                            ") VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                            &salvage->insert, error);
}

int salvage_begin(struct salvage *salvage, const char *path, struct error *error) {
    struct stat status;

    if (strcmp(path, "-") == 0)
        return error_set(error, -EINVAL, "a salvage needs a file, and not standard output");
    if (lstat(path, &status) == 0)
        return error_set(error, -EEXIST, "%s exists, and a salvage replaces nothing", path);

    int r = output_file_open(&salvage->file, path, error);
    return r < 0 ? r : name_file(salvage, create_tables(salvage, error), error);
}

int salvage_add(struct salvage *salvage, const struct log_event *event, struct error *error) {
    event_bind(salvage->insert, event);
    return name_file(salvage, database_run(salvage->insert, error), error);
}

/* If that cannot be read, the relay's next report says it again. */
static bool has_had_relay(sqlite3 *original) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;
    struct error ignored;

    return schema_read_format(original, &ignored) == STORE_FORMAT_RELAYED ||
           (database_prepare(original, "SELECT 1 FROM meta WHERE key = '" META_HAS_RELAY "'", &row,
                             &ignored) == 0 &&
            database_step(row, &ignored) > 0);
}

int salvage_finish(struct salvage *salvage, sqlite3 *original, struct error *error) {
    sqlite3 *db = salvage->table.db;
    int r = 0;

    if (has_had_relay(original))
        r = database_execute(db, "INSERT INTO meta VALUES ('" META_HAS_RELAY "', 1)", error);
    if (r == 0)
        r = schema_upgrade(&salvage->table, NULL, error);
    if (r == 0)
        r = event_table_save_head(&salvage->table, error);
    if (r == 0)
        r = database_execute(db, "COMMIT", error);
    return r < 0 ? name_file(salvage, r, error) : output_file_finish(&salvage->file, error);
}

void salvage_done(struct salvage *salvage) {
    sqlite3 *db = salvage->table.db;

    sqlite3_finalize(salvage->insert);
    event_table_done(&salvage->table);
    sqlite3_close(db);
    output_file_done(&salvage->file);
}
