/* What the store does for a relay. A store that has never had one pays for none of it. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/store-sql.h"

static void sqlite_freep(char **text) {
    sqlite3_free(*text);
}

int store_relay_position(struct store *store, char **ret, struct error *error) {
    CLEANUP(statementp) sqlite3_stmt *row = NULL;

    int r = sql_select_row(store, "SELECT max(value) FROM meta WHERE key = 'relay_position'", &row,
                           error);
    if (r == 0)
        *ret = *sql_text(row, 0) ? xstrdup(sql_text(row, 0)) : NULL;
    return r;
}

int store_keep_relay(struct store *store, const char *position, struct error *error) {
    int r = 0;

    if (store->format != STORE_FORMAT_RELAYED)
        r = sql_execute(store, "PRAGMA user_version = " TEXT_OF(STORE_FORMAT_RELAYED), error);
    if (r < 0)
        return r;

    store->format = STORE_FORMAT_RELAYED;
    if (!position)
        return 0;
    return sql_run(store,
                   "INSERT INTO meta VALUES ('relay_position', ?1) "
                   "ON CONFLICT (key) DO UPDATE SET value = ?1 WHERE value != ?1",
                   position, 0, NULL, error);
}

/* SQLite takes a partial index only for a query that spells out the same condition. */
int store_replay_own(struct store *store, int64_t after_seq, store_visitor visit, void *context,
                     struct error *error) {
    CLEANUP(sqlite_freep)
    char *index = must(sqlite3_mprintf(
        "CREATE INDEX IF NOT EXISTS own_events ON events (seq) WHERE origin = %Q", store->origin));
    CLEANUP(sqlite_freep)
    char *query = must(sqlite3_mprintf(SELECT_EVENTS "WHERE origin = %Q AND seq > ? AND "
                                                     "kind != 'checkpoint' ORDER BY seq",
                                       store->origin));

    int r = sql_execute(store, index, error);
    return r < 0 ? r : sql_visit_events(store, query, after_seq, visit, context, error);
}

int store_retired_seq(struct store *store, int64_t *ret, struct error *error) {
    *ret = 0;
    return sql_run(store,
                   "SELECT seq FROM events WHERE position = (SELECT min(position) FROM events) "
                   "AND kind = 'checkpoint' AND origin = ?1",
                   store->origin, 0, ret, error);
}

int store_mark_copy(struct store *store, const char *path, struct error *error) {
    struct error ignored;

    if (store->format != STORE_FORMAT_RELAYED)
        return 0;

    int r = sql_run(store, "ATTACH ?1 AS copy", path, 0, NULL, error);
    if (r < 0)
        return r;

    r = sql_execute(store,
                    "PRAGMA copy.journal_mode = OFF; REPLACE INTO copy.meta VALUES ('is_copy', 1)",
                    error);
    (void)sql_execute(store, "DETACH copy", &ignored);
    return r;
}

int store_part_from_original(struct store *store, struct error *error) {
    int64_t is_copy = false;

    int r = sql_run(store, "SELECT 1 FROM meta WHERE key = 'is_copy'", NULL, 0, &is_copy, error);
    if (r < 0 || !is_copy)
        return r;

    r = store_begin(store, error);
    if (r == 0)
        r = sql_execute(store,
                        "DELETE FROM meta WHERE key IN ('is_copy', 'least_seq', 'relay_position');"
                        "UPDATE meta SET value = " NEW_ORIGIN " WHERE key = 'origin';"
                        "DROP INDEX IF EXISTS own_events",
                        error);
    r = store_conclude(store, r, error);
    return r < 0 ? r : store_load_origin(store, error);
}
