/* Which frame of SQLite's write-ahead log holds the latest version of each page. The format is in
 * section 4 of SQLite's "Database File Format". */
#pragma once

#include <stdbool.h>

#include "common/base/intmap.h"

/* SQLite's default, and so that of every store. */
#define STORE_PAGE_BYTES 4096

struct wal_index {
    struct intmap offsets; /* of each page's content in the file, by page number */
    uint32_t pages;        /* of the database after the last commit; 0 if there is no commit */
};

/* SQLite takes the first frame with a bad checksum for the end. `reads_on` goes past it, to the
 * last commit that belongs to this round of the file. Returns 0 or a negative errno. */
int wal_index_read(struct wal_index *index, int fd, bool reads_on);
void wal_index_done(struct wal_index *index);
