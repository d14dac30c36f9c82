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

struct own_replay {
    const struct store *store;
    store_visitor visit;
    void *context;
};

/* The others are from copies of the store. */
static int visit_if_own(void *context, const struct log_event *event, struct error *error) {
    const struct own_replay *replay = context;

    return store_wrote(replay->store, event) ? replay->visit(replay->context, event, error) : 0;
}

/* SQLite takes a partial index only for a query that spells out the same condition. */
int store_replay_own(struct store *store, int64_t after_seq, store_visitor visit, void *context,
                     struct error *error) {
    CLEANUP(sqlite_freep)
    char *of_store =
        must(sqlite3_mprintf("instr(origin, %Q) = 1 AND instr(origin, '@') = 0", store->name));
    CLEANUP(sqlite_freep)
    char *index =
        must(sqlite3_mprintf("DROP INDEX IF EXISTS own_events; CREATE INDEX IF NOT EXISTS "
                             "events_of_store ON events (seq) WHERE %s",
                             of_store));
    CLEANUP(sqlite_freep)
    char *query = must(sqlite3_mprintf(SELECT_EVENTS "WHERE %s AND seq > max(?, 0) AND seq <= %lld "
                                                     "AND kind != 'events.retired' ORDER BY seq",
                                       of_store, (long long)store->last_seq));

    int r = sql_execute(store, index, error);
    if (r < 0)
        return r;
    return sql_visit_events(store, query, after_seq, visit_if_own,
                            &(struct own_replay){store, visit, context}, error);
}

/* No dash comes before the node's name. */
#define HAS_NO_START "instr(origin || '@', '@') < instr(origin || '@-', '-')"

static int take_time(void *context, const struct log_event *event, UNUSED struct error *error) {
    *(double *)context = event->at;
    return STORE_STOP;
}

int store_time_of_event(struct store *store, const char *origin, int64_t seq, double *ret,
                        struct error *error) {
    CLEANUP(sqlite_freep)
    char *query = must(sqlite3_mprintf(SELECT_EVENTS "WHERE " HAS_NO_START " AND origin = %Q AND "
                                                     "seq = ? AND kind != 'events.retired'",
                                       origin));

    *ret = UNKNOWN;

    int r = sql_execute(
        store, "CREATE INDEX IF NOT EXISTS old_events ON events (origin, seq) WHERE " HAS_NO_START,
        error);
    return r < 0 ? r : sql_visit_events(store, query, seq, take_time, ret, error);
}
