/* A database and its write-ahead log, shown to SQLite as one file that cannot change.
 *
 * Even to read, SQLite would create side files, rebuild its index of the log, and delete a log
 * whose database is empty. Here it never sees the files, which are open for reading only. */
#pragma once

#include "client/profctl/verify/wal-index.h"
#include "common/store/database.h"

/* What to overlook, beyond what SQLite would. */
enum leniency {
    OVERLOOK_BAD_FRAMES = 1 << 0,
    OVERLOOK_HEADER = 1 << 1, /* the application id and the format then read as 0 */
};

struct frozen_database {
    sqlite3 *db;

    sqlite3_vfs vfs;
    int fd, wal_fd; /* -1 for a file that does not exist */
    struct wal_index wal;
    enum leniency leniency;
    int64_t root, graft; /* page numbers, or 0 */
};

int frozen_database_open(const char *path, enum leniency leniency, struct frozen_database **ret,
                         struct error *error);
void frozen_database_free(struct frozen_database *database);

int64_t frozen_database_pages(const struct frozen_database *database);

/* Shows SQLite that page in the place of a table's root, so that the table has just its rows. Fails
 * unless it is a leaf of some table. No statement may be under way. */
bool frozen_database_graft(struct frozen_database *database, int64_t root, int64_t page);
