/* The name of an origin: what one store wrote between a start of its daemon and the next.
 *
 *     7c8e51d09a33f2b4-5be0c1a7d2946e08-41@n17
 *     store            start            first seq, and node
 *
 * Copies of a store share the first part. The second is random, so no two starts share a name. The
 * node is added by the replicas, to what a publish-only node sends. Release 0.1.0 had one origin
 * for each store, named by the first part alone. Names are in users' stores. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/limits.h"

/* Numbers travel in JSON, where doubles are exact up to here. */
#define MAX_SEQ INT64_C(9000000000000000)

#define ORIGIN_NAME_SIZE (LIMIT_NAME_BYTES + 1)

struct origin_name {
    char store[ORIGIN_NAME_SIZE]; /* with its "@node" */
    uint64_t start;               /* 0 for an origin of release 0.1.0 */
    int64_t first_seq;
};

/* Any text that lacks a start is a store's name alone. */
void origin_name_parse(const char *text, struct origin_name *ret);

/* These return false if the name would be too long. `node` may be NULL. */
bool origin_name_format(const char *store, uint64_t start, int64_t first_seq,
                        char ret[static ORIGIN_NAME_SIZE]);
bool origin_name_at_node(const char *origin, const char *node, char ret[static ORIGIN_NAME_SIZE]);

/* The publish-only node that sent its events, or NULL. */
const char *origin_node(const char *origin);
/* Of the name before that was added. */
size_t origin_length_as_sent(const char *origin);

bool origin_is_of_store(const char *origin, const char *store);
