/* What the store does for a relay. A store that has never had one pays for none of it. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/state/cutoffs.h"
#include "daemon/store/store-sql.h"

/* Conditions on an event, where ?1 is a user's digest. */
#define IS_OF_USERS_TASK "is_task_of(json_extract(body, '$.task'), ?1)"
#define IS_FROM_USER "is_user(user, ?1)"
#define NAMES_USER "is_user(json_extract(body, '$.user'), ?1)"
#define STAMP "ifnull(json_extract(body, '$.stamp'), stamp_of_time(at))"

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

static void test_name(sqlite3_context *call, sqlite3_value **arguments,
                      bool (*test)(const char *name, const char *digest)) {
    const char *name = (const char *)sqlite3_value_text(arguments[0]);
    const char *digest = (const char *)sqlite3_value_text(arguments[1]);

    sqlite3_result_int(call, name && digest && test(name, digest));
}

static void sql_is_task_of(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments) {
    test_name(call, arguments, task_has_owner_digest);
}

static void sql_is_user(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments) {
    test_name(call, arguments, user_has_digest);
}

static void sql_stamp_of_time(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments) {
    sqlite3_result_int64(call, stamp_of_time(sqlite3_value_double(arguments[0])));
}

int store_add_functions(struct store *store, struct error *error) {
    static const struct {
        const char *name;
        int arguments;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"is_task_of", 2, sql_is_task_of},
        {"is_user", 2, sql_is_user},
        {"stamp_of_time", 1, sql_stamp_of_time},
    };

    for (size_t i = 0; i < ELEMENTS(functions); i++)
        if (sqlite3_create_function(store->db, functions[i].name, functions[i].arguments,
                                    SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, functions[i].call, NULL,
                                    NULL) != SQLITE_OK)
            return sql_failure(store, error);
    return 0;
}

int store_newest_stamp_of_user(struct store *store, const char *digest, int64_t *ret,
                               struct error *error) {
    *ret = 0;
    return sql_run(store,
                   "SELECT max(" STAMP ") FROM events WHERE " IS_OF_USERS_TASK " OR " IS_FROM_USER
                   " OR " NAMES_USER,
                   digest, 0, ret, error);
}

int store_void_user(struct store *store, const char *digest, int64_t before, uint64_t *changed,
                    struct error *error) {
    static const char *const steps[] = {
        VOID_EVENTS "WHERE " IS_OF_USERS_TASK " AND " STAMP " < ?2",
        "UPDATE events SET user = iif(" IS_FROM_USER ", '', user), "
        "body = iif(" NAMES_USER ", json_remove(body, '$.user'), body) "
        "WHERE (" IS_FROM_USER " OR " NAMES_USER ") AND " STAMP " < ?2",
    };
    int r = 0;

    for (size_t i = 0; r == 0 && i < ELEMENTS(steps); i++) {
        r = sql_run(store, steps[i], digest, before, NULL, error);
        *changed += (uint64_t)sqlite3_changes(store->db);
    }
    return r;
}
