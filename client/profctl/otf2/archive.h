/* The files of an archive, and libotf2's handle on them.
 *
 * Everything behind otf2.h runs in a process that ends after one reading, and so frees nothing. */
#pragma once

#include <otf2/otf2.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

struct archive {
    OTF2_Reader *reader;
    char *stem; /* the anchor's path without its suffix */
    uint64_t event_chunk_bytes;
    bool has_plain_files; /* and no container or compression */

    struct buffer path;                /* of the file that is being read */
    struct error complaint;            /* libotf2's first about that file */
    void (*on_file)(const char *name); /* the owner sets it, and zeroes the rest */
};

int archive_open(struct archive *archive, const char *anchor, struct error *error);

/* These go on to another file, and fail unless it is there and whole. */
int archive_turn_to_definitions(struct archive *archive, struct error *error);
int archive_turn_to_mappings(struct archive *archive, OTF2_LocationRef location,
                             struct error *error);
/* `ret_count` is how many events the file says that it has, or UINT64_MAX. */
int archive_turn_to_events(struct archive *archive, OTF2_LocationRef location, uint64_t *ret_count,
                           struct error *error);

/* Whether the location has a file that ends in "def" or "evt". */
bool archive_has_file(const struct archive *archive, OTF2_LocationRef location, const char *suffix);

/* The file that is being read, from the anchor's directory. */
const char *archive_file(const struct archive *archive);

/* After a call of libotf2 has failed: returns -EINVAL, with the file and the library's reason. */
int archive_failed(const struct archive *archive, struct error *error);
