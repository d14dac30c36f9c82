#include "daemon/store/swap.h"

#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/error.h"
#include "daemon/system/log.h"

/* Of the ceiling. Under 512 MiB, that gives 12 bits to each of 11 million tasks. */
#define FILTER_SHARE 32
#define VISIT_BYTES ((size_t)1 << 20)
#define STEPS_BETWEEN_ROUNDS 64

/* Nothing outlasts the process, so nothing is synced. The journal only undoes a batch that the disk
 * had no room for. Rows lie in the order of writing, so that the index of names stays small. */
static const char schema[] =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;"
    "PRAGMA secure_delete = OFF; PRAGMA cache_size = -4096;"
    "CREATE TABLE tasks (name TEXT NOT NULL UNIQUE, sum INTEGER NOT NULL, bytes BLOB NOT NULL)";

enum {
    READ = SWAP_KEEP + 1,
    SCAN,
    N_STATEMENTS
};

static const char *const queries[N_STATEMENTS] = {
    [SWAP_REPLACE] = ("INSERT INTO tasks VALUES (?1, ?2, ?3) "
                      "ON CONFLICT (name) DO UPDATE SET sum = ?2, bytes = ?3"),
    [SWAP_KEEP] = "INSERT OR IGNORE INTO tasks VALUES (?1, ?2, ?3)",
    [READ] = "SELECT name, sum, bytes FROM tasks WHERE name = ?",
    [SCAN] = "SELECT name, sum, bytes FROM tasks WHERE name > ? ORDER BY name",
};

struct swap {
    struct task_swap task_swap;
    const char *directory;
    atomic_uint references;
    atomic_bool fails;
    unsigned steps_to_rest; /* of swap_evict() */

    pthread_mutex_t mutex; /* guards the rest */
    sqlite3 *db;           /* NULL until the first write */
    sqlite3_stmt *statements[N_STATEMENTS];
};

static void read_for_model(struct task_swap *swap, const char *name, struct buffer *out) {
    swap_read(CONTAINER_OF(swap, struct swap, task_swap), name, out);
}

static void release_for_model(struct task_swap *swap) {
    swap_unref(CONTAINER_OF(swap, struct swap, task_swap));
}

void swap_attach(struct model *model, struct swap_settings settings) {
    struct swap *swap = xcalloc(1, sizeof *swap);

    *swap = (struct swap){{read_for_model, release_for_model},
                          settings.directory,
                          .references = 1,
                          .mutex = PTHREAD_MUTEX_INITIALIZER};
    model->paging = (struct paging){
        .swap = &swap->task_swap,
        .ceiling_bytes = settings.first_ceiling_bytes > 0
                             ? min_size(settings.first_ceiling_bytes, settings.ceiling_bytes)
                             : settings.ceiling_bytes,
        .filter_bytes = settings.ceiling_bytes / FILTER_SHARE,
    };
}

struct swap *swap_of(const struct model *model) {
    return model->paging.swap ? CONTAINER_OF(model->paging.swap, struct swap, task_swap) : NULL;
}

struct swap *swap_ref(struct swap *swap) {
    swap->references++;
    return swap;
}

bool swap_fails(const struct swap *swap) {
    return swap->fails;
}

static void close_file(struct swap *swap) {
    for (size_t i = 0; i < N_STATEMENTS; i++)
        sqlite3_finalize(TAKE(swap->statements[i]));
    sqlite3_close(TAKE(swap->db));
}

void swap_unref(struct swap *swap) {
    if (!swap || --swap->references > 0)
        return;

    close_file(swap);
    free(swap);
}

static int describe_failure(const struct swap *swap, struct error *error) {
    return error_set(error, -EIO, "%s", sqlite3_errmsg(swap->db));
}

static int open_file(struct swap *swap, struct error *error) {
    CLEANUP(buffer_done) struct buffer path = {0};

    /* The dot keeps a directory named "file:..." from being read as a URI. */
    buffer_printf(&path, "%s%s/swap.XXXXXX", swap->directory[0] == '/' ? "" : "./",
                  swap->directory);

    int fd = mkstemp(buffer_string(&path));
    if (fd < 0)
        return error_set(error, -EIO, "%s", strerror(errno));
    close(fd);

    int r =
        sqlite3_open_v2(path.data, &swap->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    unlink(path.data);
    if (r == SQLITE_OK)
        r = sqlite3_exec(swap->db, schema, NULL, NULL, NULL);
    for (size_t i = 0; r == SQLITE_OK && i < N_STATEMENTS; i++)
        r = sqlite3_prepare_v2(swap->db, queries[i], -1, &swap->statements[i], NULL);
    if (r == SQLITE_OK)
        return 0;

    r = describe_failure(swap, error);
    close_file(swap);
    return r;
}

static int64_t sum_of(struct packed_task packed) {
    uint64_t sum = checksum_add(0, packed.name, strlen(packed.name));

    return (int64_t)checksum_add(sum, packed.bytes.bytes, packed.bytes.length);
}

static int write_rows(struct swap *swap, const struct buffer *list, sqlite3_stmt *insert,
                      struct error *error) {
    struct serializer rest = packed_tasks_in(list);
    bool is_good = sqlite3_exec(swap->db, "BEGIN", NULL, NULL, NULL) == SQLITE_OK;

    for (struct packed_task packed; is_good && packed_tasks_next(&rest, &packed);) {
        sqlite3_bind_text(insert, 1, packed.name, -1, SQLITE_STATIC);
        sqlite3_bind_int64(insert, 2, sum_of(packed));
        sqlite3_bind_blob64(insert, 3, packed.bytes.bytes, packed.bytes.length, SQLITE_STATIC);
        is_good = sqlite3_step(insert) == SQLITE_DONE;
        sqlite3_reset(insert);
    }
    if (is_good && sqlite3_exec(swap->db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK)
        return 0;

    int r = describe_failure(swap, error);
    sqlite3_exec(swap->db, "ROLLBACK", NULL, NULL, NULL);
    return r;
}

bool swap_write(struct swap *swap, const struct buffer *list, enum swap_conflict conflict) {
    struct error error;

    if (list->length == 0)
        return true;

    pthread_mutex_lock(&swap->mutex);
    int r = swap->db ? 0 : open_file(swap, &error);
    if (r == 0)
        r = write_rows(swap, list, swap->statements[conflict], &error);
    pthread_mutex_unlock(&swap->mutex);

    if (r < 0 && !swap->fails)
        log_message(LOG_ERR, "cannot move tasks from memory to %s: %s; memory grows until it can",
                    swap->directory, error.message);
    swap->fails = r < 0;
    return r == 0;
}

/* False after the last row. The result is valid until the statement's next step. */
static bool read_row(struct swap *swap, sqlite3_stmt *row, struct packed_task *ret) {
    int step = sqlite3_step(row);

    if (step == SQLITE_DONE)
        return false;
    if (step == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(row, 0);
        const char *bytes = sqlite3_column_blob(row, 2);

        *ret = (struct packed_task){name ? name : "",
                                    {bytes ? bytes : "", (size_t)sqlite3_column_bytes(row, 2)}};
        if (sum_of(*ret) == sqlite3_column_int64(row, 1))
            return true;
    }
    log_message(LOG_CRIT, "cannot read a task back from %s: %s; the next start reads the log again",
                swap->directory, step == SQLITE_ROW ? "it has changed" : sqlite3_errmsg(swap->db));
    _exit(EXIT_FAILURE);
}

static void seek(sqlite3_stmt *statement, const char *name) {
    sqlite3_reset(statement);
    sqlite3_bind_text(statement, 1, name, -1, SQLITE_STATIC);
}

void swap_read(struct swap *swap, const char *name, struct buffer *out) {
    struct packed_task packed;

    pthread_mutex_lock(&swap->mutex);
    if (swap->db) {
        seek(swap->statements[READ], name);
        if (read_row(swap, swap->statements[READ], &packed))
            buffer_append(out, packed.bytes.bytes, packed.bytes.length);
        sqlite3_reset(swap->statements[READ]);
    }
    pthread_mutex_unlock(&swap->mutex);
}

static bool scan_rows(struct swap *swap, struct swap_range range, struct buffer *list) {
    CLEANUP(buffer_done) struct buffer last_hidden = {0};
    size_t most_length = list->length + range.most_bytes;
    sqlite3_stmt *row = swap->statements[SCAN];
    struct packed_task packed;
    bool has_more;

    seek(row, range.after);
    while ((has_more = read_row(swap, row, &packed)))
        if (range.user && strchr(packed.name, '/') && !task_name_is_of(packed.name, range.user))
            seek(row, task_name_last_of_owner(packed.name, &last_hidden));
        else if (range.most_tasks-- > 0 && list->length < most_length)
            packed_tasks_add(list, packed);
        else
            break;
    sqlite3_reset(row);
    return has_more;
}

bool swap_scan(struct swap *swap, struct swap_range range, struct buffer *list) {
    pthread_mutex_lock(&swap->mutex);
    bool has_more = swap->db && scan_rows(swap, range, list);
    pthread_mutex_unlock(&swap->mutex);
    return has_more;
}

/* Two rounds of the hand in a row would also take the tasks in use. Where those alone pass the
 * ceiling, every step would then read one back and write it again. */
void swap_evict(struct model *model) {
    struct swap *swap = swap_of(model);

    if (swap && swap->steps_to_rest > 0)
        swap->steps_to_rest--;
    while (swap && swap->steps_to_rest == 0 && model_is_over_ceiling(model)) {
        CLEANUP(buffer_done) struct buffer batch = {0};

        model_begin_eviction(model, &batch);
        model_end_eviction(model, &batch, swap_write(swap, &batch, SWAP_REPLACE));
        if (model->paging.hand.length == 0)
            swap->steps_to_rest = STEPS_BETWEEN_ROUNDS;
    }
}

int swap_visit_tasks(struct model *model, int (*visit)(void *context, const struct task *task),
                     void *context) {
    CLEANUP(buffer_done) struct buffer after = {0};
    int r = 0;

    for (bool has_more = true; has_more && r == 0;) {
        CLEANUP(buffer_done) struct buffer list = {0}, last = {0};
        struct swap_range range = {buffer_string(&after), NULL, SIZE_MAX, VISIT_BYTES};

        has_more = swap_scan(swap_of(model), range, &list);

        CLEANUP(task_merge_done)
        struct task_merge merge = {model, packed_tasks_in(&list), has_more, range.after};
        for (const struct task *task;
             r == 0 && (task = task_merge_next(&merge, index_next(&model->tasks, merge.after)));)
            r = visit(context, task);

        buffer_append_string(&last, merge.after);
        after.length = 0;
        buffer_append(&after, last.data, last.length);
    }
    return r;
}
