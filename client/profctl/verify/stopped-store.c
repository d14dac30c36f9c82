#include "client/profctl/verify/stopped-store.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/store/mark.h"
#include "common/store/schema.h"

static int lock_directory(struct stopped_store *store, struct error *error) {
    CLEANUP(freep) char *copy = xstrdup(buffer_string(&store->path));
    const char *directory = dirname(copy);

    store->lock_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock_fd >= 0 && flock(store->lock_fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return error_set(error, -EBUSY,
                         "profd has %s open; stop it, or have it check by giving no path",
                         directory);
    return 0;
}

/* A restored backup has one while its first start upgrades it. */
static bool has_rollback_journal(struct stopped_store *store) {
    CLEANUP(buffer_done) struct buffer name = {0};
    struct stat status;

    buffer_printf(&name, "%s-journal", buffer_string(&store->path));
    return stat(buffer_string(&name), &status) == 0 && status.st_size > 0;
}

static int locate(struct stopped_store *store, const char *path, struct error *error) {
    struct stat status;

    if (stat(path, &status) < 0)
        return error_set(error, -EIO, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return error_set(error, -EINVAL, "%s is neither a file nor a directory", path);

    buffer_append_string(&store->path, path);
    if (S_ISDIR(status.st_mode))
        buffer_printf(&store->path, "%s" STORE_NAME, path[strlen(path) - 1] == '/' ? "" : "/");

    const char *slash = strrchr(buffer_string(&store->path), '/');
    int r = strcmp(slash ? slash + 1 : path, STORE_NAME) == 0 ? lock_directory(store, error) : 0;
    if (r == 0 && has_rollback_journal(store))
        return error_set(error, -EBUSY, "%s is in the middle of a write; start profd on it once",
                         store->path.data);
    return r;
}

static void close_database(struct stopped_store *store) {
    event_table_done(&store->table);
    frozen_database_free(TAKE(store->database));
}

static int reopen(struct stopped_store *store, enum leniency leniency, struct error *error) {
    close_database(store);

    int r = frozen_database_open(buffer_string(&store->path), leniency, &store->database, error);
    if (r == 0)
        store->table.db = store->database->db;
    return r;
}

/* Takes the first way of reading that shows a table of events. A damaged header does not say which
 * format that has, but its columns do. */
static void open_leniently(struct stopped_store *store, enum leniency first) {
    const enum leniency ways[] = {first, first | OVERLOOK_HEADER, OVERLOOK_HEADER};
    struct error ignored;

    for (size_t i = 0; i < ELEMENTS(ways); i++) {
        int format = reopen(store, ways[i], &ignored);

        if (format == 0 && (format = schema_infer_format(store->table.db, &ignored)) > 0) {
            store->table.format = format;
            return;
        }
    }
}

/* As the daemon would, before it reads an event. */
static int check_for_loss(struct stopped_store *store, struct error *error) {
    const char *path = buffer_string(&store->path);
    struct log_head mark = mark_read(path);
    struct stat status;

    bool has_pages = stat(path, &status) == 0 && status.st_size > 0;
    if (!has_pages || store->table.format == 0)
        return mark_check_absence(path, has_pages, error);
    if (event_table_load_head(&store->table, error) < 0)
        return 0; /* which verify_tables() reports */
    return mark_check(&mark, &store->table, error);
}

int stopped_store_open(struct stopped_store *store, const char *path,
                       struct verification *verification, struct error *error) {
    struct error cause;

    int r = locate(store, path, error);
    if (r == 0)
        r = reopen(store, 0, error);
    if (r < 0)
        return r;

    int format = schema_read_format(store->table.db, &cause);
    if (format == -EPROTONOSUPPORT)
        return error_set(error, format, "%s: %.500s", store->path.data, cause.message);
    if (format < 0) {
        verification_report(verification, damage_described(DAMAGE_FILE, &cause));
        open_leniently(store, OVERLOOK_HEADER);
        return 0;
    }

    store->table.format = format;
    if (check_for_loss(store, &cause) < 0) {
        verification_report(verification, damage_described(DAMAGE_LOST, &cause));
        open_leniently(store, OVERLOOK_BAD_FRAMES);
    } else if (format == 0)
        return error_set(error, -ENOENT, "%s holds no store", path);
    return 0;
}

void stopped_store_done(struct stopped_store *store) {
    close_database(store);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    buffer_done(&store->path);
}
