#include "client/profctl/run/ranks.h"

#include <stdlib.h>

#include "client/profctl/run/process.h"
#include "common/base/alloc.h"
#include "common/base/macros.h"

#define ROUNDING 1e-9

void ranks_done(struct ranks *ranks) {
    free(ranks->group);
    intmap_done(&ranks->by_world_size);
}

static struct rank *find_running(const struct ranks *ranks, pid_t process) {
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->group[i].process == process && !ranks->group[i].is_finalized)
            return &ranks->group[i];
    return NULL;
}

bool ranks_are_running(const struct ranks *ranks) {
    for (size_t i = 0; i < ranks->count; i++)
        if (!ranks->group[i].is_finalized && process_exists(ranks->group[i].process))
            return true;
    return false;
}

/* A rank may be gone before its messages are read, and its last may come after a peer's first. */
static bool awaits_peers(const struct ranks *ranks, int world_size) {
    bool has_unfinalized = false;
    size_t heard = 0;

    for (const struct rank *rank = ranks->group; rank < ranks->group + ranks->count; rank++)
        if (rank->world_size == world_size) {
            has_unfinalized |= !rank->is_finalized;
            heard++;
        }
    return has_unfinalized && heard % (size_t)world_size != 0;
}

void ranks_hear(struct ranks *ranks, pid_t process, int world_size, int threads) {
    struct rank *rank = find_running(ranks, process);

    if (rank) {
        rank->threads = threads;
        return;
    }

    if (!ranks_are_running(ranks) && !awaits_peers(ranks, world_size))
        ranks_conclude(ranks);
    ranks->group = xgrow(ranks->group, &ranks->capacity, ranks->count + 1, sizeof *ranks->group);
    ranks->group[ranks->count++] = (struct rank){process, world_size, threads};
}

void ranks_finalize(struct ranks *ranks, pid_t process) {
    struct rank *rank = find_running(ranks, process);

    if (rank)
        rank->is_finalized = true;
}

static int by_world_size(const void *a, const void *b) {
    return ((const struct rank *)a)->world_size - ((const struct rank *)b)->world_size;
}

/* Ranks that were not heard of are taken to have as many threads as the others. */
static double count_busy_everywhere(const struct ranks *ranks) {
    const struct rank *group = ranks->group;
    double busy = 0;

    for (size_t first = 0, end; first < ranks->count; first = end) {
        int size = group[first].world_size;
        double threads = 0;

        for (end = first; end < ranks->count && group[end].world_size == size; end++)
            threads += group[end].threads;

        busy += threads * fmax(1, size / (double)(end - first));
    }
    return round(busy);
}

void ranks_conclude(struct ranks *ranks) {
    double busy_here = 0, programs = 0;

    if (ranks->count == 0)
        return;

    for (const struct rank *rank = ranks->group; rank < ranks->group + ranks->count; rank++) {
        busy_here += rank->threads;
        programs += 1.0 / rank->world_size;
        ranks->unfinalized += !rank->is_finalized;
        intmap_put(&ranks->by_world_size, (uint64_t)rank->world_size,
                   intmap_get(&ranks->by_world_size, (uint64_t)rank->world_size) + 1);
    }

    qsort(ranks->group, ranks->count, sizeof *ranks->group, by_world_size);
    ranks->busy_here = fmax(ranks->busy_here, busy_here);
    ranks->busy_everywhere = fmax(ranks->busy_everywhere, count_busy_everywhere(ranks));
    ranks->programs += programs;
    ranks->have_overlapped |= programs > 1 + ROUNDING;
    ranks->count = 0;
}

int ranks_common_world_size(const struct ranks *ranks) {
    uint64_t size = 0;

    if (ranks->by_world_size.count == 1)
        intmap_next(&ranks->by_world_size, &(size_t){0}, &size);
    return (int)size;
}

bool ranks_find_missing(const struct ranks *ranks, int *ret_seen, int *ret_world_size) {
    uint64_t size, seen;

    for (size_t slot = 0; (seen = intmap_next(&ranks->by_world_size, &slot, &size));)
        if (seen % size != 0) {
            *ret_seen = (int)(seen % size);
            *ret_world_size = (int)size;
            return true;
        }
    return false;
}
