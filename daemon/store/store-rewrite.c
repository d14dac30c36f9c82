/* The store's operations on the whole log. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/store-sql.h"

int store_last_of_kind(struct store *store, const char *kind, int64_t *ret, struct error *error) {
    *ret = STORE_START;
    return sql_run(store, "SELECT max(position) FROM events WHERE kind = ?1", kind, 0, ret, error);
}

int store_compact(struct store *store, struct error *error) {
    int64_t busy = 0;

    int r = sql_execute(store, "VACUUM", error);
    if (r == 0)
        r = sql_run(store, "PRAGMA wal_checkpoint(TRUNCATE)", NULL, 0, &busy, error);
    store_measure(store);
    return r == 0 && busy ? error_set(error, -EIO, "another program is reading the store") : r;
}

bool store_is_mostly_free(struct store *store) {
    struct error ignored;
    int64_t answer = false;

    (void)sql_run(
        store,
        "SELECT 2 * freelist_count > page_count FROM pragma_freelist_count, pragma_page_count",
        NULL, 0, &answer, &ignored);
    return answer;
}

int store_replace_head(struct store *store, int64_t last_position, double at, size_t count,
                       const char *(*make)(void *context, size_t number, struct buffer *body),
                       void *context, struct error *error) {
    struct log_event event = {at, "", true, .origin = store->origin};
    CLEANUP(buffer_done) struct buffer body = {0};

    int r = sql_run(store, "SELECT max(seq) FROM events WHERE origin = ?1 AND position <= ?2",
                    store->origin, last_position, &event.seq, error);
    if (r == 0)
        r = sql_run(store, "DELETE FROM events WHERE position <= ?2", NULL, last_position, NULL,
                    error);

    for (size_t number = 1; r == 0 && number <= count; number++) {
        int64_t position = last_position - (int64_t)(count - number);

        body.length = 0;
        event.kind = make(context, number, &body);
        event.body = buffer_string(&body);
        r = sql_insert(store, &event, &position, error);
    }
    return r;
}

int store_void_event(struct store *store, int64_t position, struct error *error) {
    return sql_run(store, VOID_EVENTS "WHERE position = ?2", NULL, position, NULL, error);
}

int store_erase_user(struct store *store, const char *user, uint64_t *changed,
                     struct error *error) {
    static const char *const steps[] = {
        "DELETE FROM events WHERE instr(json_extract(body, '$.task'), ?1 || '/') = 1",
        "UPDATE events SET user = iif(user = ?1, '', user), "
        "body = iif(json_extract(body, '$.user') IS ?1, json_remove(body, '$.user'), body) "
        "WHERE user = ?1 OR json_extract(body, '$.user') = ?1",
    };

    int r = sql_run(store, "REPLACE INTO meta VALUES ('least_seq', ?2)", NULL, store->last_seq,
                    NULL, error);
    for (size_t i = 0; r == 0 && i < ELEMENTS(steps); i++) {
        r = sql_run(store, steps[i], user, 0, NULL, error);
        *changed += (uint64_t)sqlite3_changes(store->db);
    }
    return r;
}

int store_copy(struct store *store, int *ret_fd, int64_t *ret_bytes, struct error *error) {
    CLEANUP(buffer_done) struct buffer path = {0};
    const char *log = buffer_string(&store->path);
    struct stat file;

    buffer_printf(&path, "%.*s/" STORE_COPY_NAME, (int)(strrchr(log, '/') - log), log);

    int r = sql_run(store, "VACUUM INTO ?1", buffer_string(&path), 0, NULL, error);
    if (r == 0)
        r = store_mark_copy(store, path.data, error);
    if (r == 0) {
        *ret_fd = openat(store->lock_fd, STORE_COPY_NAME, O_RDONLY | O_CLOEXEC);
        if (*ret_fd >= 0 && fstat(*ret_fd, &file) == 0)
            *ret_bytes = file.st_size;
        else
            r = error_set(error, -EIO, "cannot read %s: %s", path.data, strerror(errno));
    }
    unlinkat(store->lock_fd, STORE_COPY_NAME, 0);
    return r;
}
