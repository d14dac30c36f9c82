/* What the store does for a relay. A store that has never had one pays for none of it. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/store/store-sql.h"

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

    if (!store->has_relay)
        r = store_set_number(store, META_HAS_RELAY, true, error);
    if (r < 0)
        return r;

    store->has_relay = true;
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
    char *query =
        must(sqlite3_mprintf(SELECT_EVENTS "WHERE origin = %Q AND seq > ? AND "
                                           "seq > 0 AND kind != 'events.retired' ORDER BY seq",
                             store->origin));

    int r = sql_execute(store, index, error);
    return r < 0 ? r : sql_visit_events(store, query, after_seq, visit, context, error);
}

int store_mark_copy(struct store *store, const char *path, struct error *error) {
    struct error ignored;

    if (!store->has_relay)
        return 0;

    int r = sql_run(store, "ATTACH ?1 AS copy", path, 0, NULL, error);
    if (r < 0)
        return r;

    r = sql_execute(store,
                    "PRAGMA copy.journal_mode = OFF; INSERT INTO copy.meta VALUES ('is_copy', 1);"
                    "UPDATE copy.head SET meta_sum = toggle_meta(meta_sum, 'is_copy', '1')",
                    error);
    (void)sql_execute(store, "DETACH copy", &ignored);
    return r;
}

static int take_new_origin(struct store *store, bool is_copy, struct error *error) {
    int r = store_begin(store, error);
    if (r == 0 && is_copy)
        r = sql_execute(store,
                        "DELETE FROM meta WHERE key IN ('is_copy', 'least_seq', 'relay_position')",
                        error);
    if (r == 0)
        r = sql_execute(store,
                        "UPDATE meta SET value = " NEW_ORIGIN " WHERE key = 'origin';"
                        "DROP INDEX IF EXISTS own_events",
                        error);
    return store_conclude(store, r, error);
}

int store_part_from_original(struct store *store, struct error *error) {
    int64_t is_copy = false, has_events = false;

    int r = sql_run(store, "SELECT 1 FROM meta WHERE key = 'is_copy'", NULL, 0, &is_copy, error);
    if (r == 0)
        r = sql_run(store, "SELECT 1 FROM events LIMIT 1", NULL, 0, &has_events, error);
    if (r < 0 || (!is_copy && (has_events || store->last_seq > 0)))
        return r;

    /* An empty store may be no copy at all, so a full disk must not keep it from starting. */
    r = take_new_origin(store, is_copy, error);
    return r < 0 && is_copy ? r : store_load_origin(store, error);
}
