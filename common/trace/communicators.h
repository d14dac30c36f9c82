/* Which rank of the job stands behind a rank of an MPI communicator. All zeros is an empty map. */
#pragma once

#include "common/base/error.h"
#include "common/base/intmap.h"

#define WORLD_COMMUNICATOR 0
#define MAX_MEMBERSHIPS (1 << 21)

struct communicators {
    struct intmap members;    /* (communicator, rank) to world rank + 1 */
    struct intmap last_freed; /* (world rank, thread) to (communicator, rank) */
};

void communicators_done(struct communicators *map);

int communicators_join(struct communicators *map, int32_t communicator, int32_t rank,
                       int32_t world_rank, struct error *error);

/* The call that frees a communicator ends under that communicator, so each is forgotten only when
 * its thread frees the next. */
void communicators_leave(struct communicators *map, int32_t communicator, int32_t rank,
                         int32_t thread);

/* Negative if the member is unknown. */
static inline int32_t communicators_world_rank(const struct communicators *map,
                                               int32_t communicator, int32_t rank) {
    if (communicator == WORLD_COMMUNICATOR)
        return rank;
    return (int32_t)((int64_t)intmap_get(&map->members, intmap_pair(communicator, rank)) - 1);
}
