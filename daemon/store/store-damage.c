/* What the store does about damage: remembering it, naming all of it, and keeping the mark. */
#include <fcntl.h>
#include <unistd.h>

#include "common/store/mark.h"
#include "daemon/store/store-sql.h"
#include "daemon/system/log.h"

#define ADVICE "see 'profctl verify --help'"

static void note_damage(struct store *store, const char *message) {
    if (!store->is_damaged && store->is_approved)
        log_message(LOG_ERR, "%s: %s; profd will not start from this store again: " ADVICE,
                    buffer_string(&store->path), message);
    store->is_damaged = true;
}

int store_result(struct store *store, int result, struct error *error) {
    if (result >= 0)
        return result;

    if (result == STORE_DAMAGED)
        note_damage(store, error->message);
    return error_prefix(error, result == STORE_DAMAGED ? -EIO : result,
                        "%s: ", buffer_string(&store->path));
}

void store_add_advice(struct error *error) {
    struct error cause = *error;

    error_format(error, "%.540s; the store is left as it is: " ADVICE, cause.message);
}

bool store_is_damaged(const struct store *store) {
    return store->is_damaged;
}

int store_load_head(struct store *store, struct error *error) {
    int r = event_table_load_head(&store->table, error);

    return store_result(store, r < 0 ? r : mark_check(&store->mark, &store->table, error), error);
}

void store_raise_mark(struct store *store) {
    store->mark = store->table.head;
    if (store->mark_fd < 0)
        store->mark_fd =
            openat(store->lock_fd, STORE_NAME MARK_SUFFIX, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (store->mark_fd >= 0)
        mark_write(store->mark_fd, &store->mark);
}

int store_verify(struct store *store, struct verification *verification, struct error *error) {
    struct error cause = {"the file has been deleted or replaced since profd opened it; "
                          "take a backup before profd stops"};
    int has_moved = false;

    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved)
        verification_report(verification, damage_described(DAMAGE_FILE, &cause));

    /* Pages in memory say nothing of the disk. */
    sqlite3_db_release_memory(store->db);
    if (event_table_load_head(&store->table, &cause) == 0 &&
        mark_check(&store->mark, &store->table, &cause) < 0)
        verification_report(verification, damage_described(DAMAGE_LOST, &cause));

    int r = verify_tables(&store->table, verification, error);
    if (verification->findings > 0)
        note_damage(store, "it has failed a verification");
    return r;
}
