/* The store's operations on the whole log. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/store-sql.h"

int store_vacuum(struct store *store, struct error *error) {
    int64_t busy = 0;

    int r = sql_execute(store, "VACUUM", error);
    if (r == 0)
        r = sql_run(store, "PRAGMA wal_checkpoint(TRUNCATE)", NULL, 0, &busy, error);
    store_measure(store);
    return r == 0 && busy ? error_set(error, -EIO, "another program is reading the store") : r;
}

int store_get_number(struct store *store, const char *key, int64_t *ret, struct error *error) {
    *ret = 0;
    return sql_run(store, "SELECT value + 0 FROM meta WHERE key = ?1", key, 0, ret, error);
}

int store_set_number(struct store *store, const char *key, int64_t number, struct error *error) {
    return sql_run(store, "REPLACE INTO meta VALUES (?1, ?2)", key, number, NULL, error);
}

int store_insert_event(struct store *store, const struct log_event *event, struct error *error) {
    return store_result(store, event_table_insert(&store->table, *event, error), error);
}

int store_update_event(struct store *store, const struct log_event *event, struct error *error) {
    return store_result(store, event_table_replace(&store->table, *event, error), error);
}

int store_delete_event(struct store *store, int64_t position, struct error *error) {
    return store_result(store, event_table_delete(&store->table, position, error), error);
}

int store_void_event(struct store *store, int64_t position, struct error *error) {
    return store_result(store, event_table_void(&store->table, position, error), error);
}

static int pass_event(UNUSED void *context, UNUSED const struct log_event *event,
                      UNUSED struct error *error) {
    return 0;
}

int store_copy(struct store *store, int *ret_fd, int64_t *ret_bytes, struct error *error) {
    CLEANUP(buffer_done) struct buffer path = {0};
    const char *log = buffer_string(&store->path);
    struct stat file;

    buffer_printf(&path, "%.*s/" STORE_COPY_NAME, (int)(strrchr(log, '/') - log), log);

    /* A damaged backup would replace a sound one. */
    int r = store_result(store, schema_check(&store->table, error), error);
    if (r == 0)
        r = store_replay(store, STORE_START, pass_event, NULL, error);
    if (r == 0)
        r = sql_run(store, "VACUUM INTO ?1", buffer_string(&path), 0, NULL, error);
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
