#include "common/trace/communicators.h"

#include <errno.h>

void communicators_done(struct communicators *map) {
    intmap_done(&map->members);
    intmap_done(&map->last_freed);
}

int communicators_join(struct communicators *map, int32_t communicator, int32_t rank,
                       int32_t world_rank, struct error *error) {
    if (map->members.count + map->last_freed.count >= MAX_MEMBERSHIPS)
        return error_set(error, -E2BIG, "its communicators have more than %d members at once",
                         MAX_MEMBERSHIPS);

    intmap_put(&map->members, intmap_pair(communicator, rank), (uint64_t)world_rank + 1);
    return 0;
}

void communicators_leave(struct communicators *map, int32_t communicator, int32_t rank,
                         int32_t thread) {
    if (communicator == WORLD_COMMUNICATOR)
        return;

    uint64_t member = intmap_pair(communicator, rank);
    uint64_t timeline = intmap_pair(communicators_world_rank(map, communicator, rank), thread);
    uint64_t earlier = intmap_get(&map->last_freed, timeline);

    if (earlier != 0 && earlier != member)
        intmap_remove(&map->members, earlier);
    intmap_put(&map->last_freed, timeline, member);
}
