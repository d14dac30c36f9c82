#include "client/profctl/verify/frozen-database.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"

#define VFS_NAME "frozen"
/* The first byte of such a page. */
#define TABLE_LEAF 13

/* The least header that SQLite accepts. It takes a page count of 0 to mean the file's size. */
// clang-format off
static const unsigned char plain_header[100] = {
    'S', 'Q', 'L', 'i', 't', 'e', ' ', 'f', 'o', 'r', 'm', 'a', 't', ' ', '3', 0,
    STORE_PAGE_BYTES >> 8, 0,
    1, 1, 0,    /* no write-ahead log, and no reserved bytes */
    64, 32, 32, /* the fixed shares of a page that a row may take */
    [47] = 4,   /* the schema's format */
    [59] = 1,   /* UTF-8 */
};
// clang-format on

struct frozen_file {
    sqlite3_file base;
    const struct frozen_database *database;
};

static const struct frozen_database *database_of(sqlite3_file *file) {
    return ((struct frozen_file *)file)->database;
}

/* Within one page. */
static ssize_t read_latest(const struct frozen_database *database, void *bytes, size_t length,
                           int64_t page, off_t within) {
    off_t in_wal = (off_t)intmap_get(&database->wal.offsets, (uint64_t)page);

    memset(bytes, 0, length);
    if (in_wal > 0)
        return pread(database->wal_fd, bytes, length, in_wal + within);
    if (database->fd < 0)
        return 0;
    return pread(database->fd, bytes, length, (page - 1) * STORE_PAGE_BYTES + within);
}

static int read_file(sqlite3_file *file, void *bytes, int length, sqlite3_int64 offset) {
    const struct frozen_database *database = database_of(file);
    int64_t page = offset / STORE_PAGE_BYTES + 1;
    ssize_t n =
        read_latest(database, bytes, (size_t)length,
                    page == database->root ? database->graft : page, offset % STORE_PAGE_BYTES);

    if (database->leniency & OVERLOOK_HEADER && offset < (off_t)sizeof plain_header)
        memcpy(bytes, plain_header + offset,
               min_size((size_t)length, sizeof plain_header - (size_t)offset));
    return n == length ? SQLITE_OK : n < 0 ? SQLITE_IOERR_READ : SQLITE_IOERR_SHORT_READ;
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *ret) {
    *ret = frozen_database_pages(database_of(file)) * STORE_PAGE_BYTES;
    return SQLITE_OK;
}

static int close_file(UNUSED sqlite3_file *file) {
    return SQLITE_OK;
}

static int lock_file(UNUSED sqlite3_file *file, UNUSED int level) {
    return SQLITE_OK;
}

static int control_file(UNUSED sqlite3_file *file, UNUSED int operation, UNUSED void *argument) {
    return SQLITE_NOTFOUND;
}

/* SQLite then looks for no journal, and takes no lock. */
static int describe_device(UNUSED sqlite3_file *file) {
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_file(sqlite3_vfs *vfs, UNUSED const char *name, sqlite3_file *file, int flags,
                     int *ret_flags) {
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_file,
        .xFileSize = measure_file,
        .xLock = lock_file,
        .xUnlock = lock_file,
        .xFileControl = control_file,
        .xDeviceCharacteristics = describe_device,
    };

    file->pMethods = NULL;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;

    *(struct frozen_file *)file =
        (struct frozen_file){{&methods}, CONTAINER_OF(vfs, struct frozen_database, vfs)};
    if (ret_flags)
        *ret_flags = SQLITE_OPEN_READONLY;
    return SQLITE_OK;
}

static int open_if_present(const char *path, const char *suffix, int *ret, struct error *error) {
    CLEANUP(buffer_done) struct buffer name = {0};

    buffer_printf(&name, "%s%s", path, suffix);
    *ret = open(buffer_string(&name), O_RDONLY | O_CLOEXEC);
    if (*ret < 0 && errno != ENOENT)
        return error_set(error, -EIO, "cannot read %s: %s", name.data, strerror(errno));
    return 0;
}

static int open_files(struct frozen_database *database, const char *path, struct error *error) {
    int r = open_if_present(path, "", &database->fd, error);
    if (r == 0)
        r = open_if_present(path, "-wal", &database->wal_fd, error);
    if (r < 0 || database->wal_fd < 0)
        return r;

    r = wal_index_read(&database->wal, database->wal_fd, database->leniency & OVERLOOK_BAD_FRAMES);
    if (r < 0 && !database->leniency)
        return error_set(error, -EIO, "cannot read %s-wal: %s", path, strerror(-r));
    return 0;
}

static int connect_sqlite(struct frozen_database *database, struct error *error) {
    database->vfs = *(sqlite3_vfs *)must(sqlite3_vfs_find(NULL));
    database->vfs.zName = VFS_NAME;
    database->vfs.szOsFile = sizeof(struct frozen_file);
    database->vfs.xOpen = open_file;
    sqlite3_vfs_register(&database->vfs, false);

    if (sqlite3_open_v2("/" VFS_NAME, &database->db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                        VFS_NAME) != SQLITE_OK)
        return database_failure(database->db, error);

    /* This has SQLite read on where the file is cut short, or one definition does not parse. */
    sqlite3_db_config(database->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, database->leniency != 0, NULL);
    /* The file may be anyone's. */
    sqlite3_db_config(database->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    return database_execute(database->db, "PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON",
                            error);
}

int frozen_database_open(const char *path, enum leniency leniency, struct frozen_database **ret,
                         struct error *error) {
    struct frozen_database *database = xcalloc(1, sizeof *database);

    *database = (struct frozen_database){.fd = -1, .wal_fd = -1, .leniency = leniency};

    int r = open_files(database, path, error);
    if (r == 0)
        r = connect_sqlite(database, error);
    if (r < 0) {
        frozen_database_free(database);
        return r;
    }
    *ret = database;
    return 0;
}

void frozen_database_free(struct frozen_database *database) {
    if (!database)
        return;

    sqlite3_close(database->db);
    sqlite3_vfs_unregister(&database->vfs);
    wal_index_done(&database->wal);
    if (database->fd >= 0)
        close(database->fd);
    if (database->wal_fd >= 0)
        close(database->wal_fd);
    free(database);
}

int64_t frozen_database_pages(const struct frozen_database *database) {
    struct stat status;

    if (database->wal.pages > 0)
        return database->wal.pages;
    if (database->fd < 0 || fstat(database->fd, &status) < 0)
        return 0;
    return (status.st_size + STORE_PAGE_BYTES - 1) / STORE_PAGE_BYTES;
}

bool frozen_database_graft(struct frozen_database *database, int64_t root, int64_t page) {
    unsigned char type;

    if (read_latest(database, &type, 1, page, 0) != 1 || type != TABLE_LEAF)
        return false;

    database->root = root;
    database->graft = page;
    sqlite3_db_release_memory(database->db);
    return true;
}
