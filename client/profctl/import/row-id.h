/* Ids for rows that have none, so that importing a file again adds nothing.
 *
 * An id comes from the row's values, not their spelling, and from how many equal rows came before
 * it. Such ids are in users' stores, so they must never change, and the submission's fields are no
 * part of them. All zeros is a file's start. */
#pragma once

#include "common/base/hash.h"
#include "common/base/intmap.h"
#include "common/wire/json.h"

struct row_ids {
    struct intmap seen; /* how often, by a row's hash */
};

void row_ids_done(struct row_ids *ids);

struct hash row_hash_values(json_t *run);

/* Equal rows of two files are one run if they say when it ended, so only a row without `ended_at`
 * is also known by the base name of `path`. */
void row_ids_next(struct row_ids *ids, json_t *run, const char *path,
                  char id[static HASH_HEX_SIZE]);
