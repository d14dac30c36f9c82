/* What the MPI ranks on this node have told the wrapper. All zeros is a command without any.
 *
 * Ranks whose lives overlap form a group, which is one program unless several ran at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "common/base/intmap.h"

struct rank {
    pid_t process;
    int world_size, threads;
    bool is_finalized;
};

struct ranks {
    struct rank *group;
    size_t count, capacity;

    /* Of the groups that are over. A rank counts as its share of a program. */
    double programs;
    bool have_overlapped;              /* some group was more than one program */
    double busy_here, busy_everywhere; /* the most threads in one group */
    size_t unfinalized;
    struct intmap by_world_size; /* how many ranks */
};

void ranks_done(struct ranks *ranks);

/* Of a new rank, or the new number of threads of a known one. */
void ranks_hear(struct ranks *ranks, pid_t process, int world_size, int threads);
void ranks_finalize(struct ranks *ranks, pid_t process);

bool ranks_are_running(const struct ranks *ranks);

/* Adds the last group to the totals. */
void ranks_conclude(struct ranks *ranks);

/* 0 unless all programs had the same. */
int ranks_common_world_size(const struct ranks *ranks);

/* Whether some program had more ranks than were heard of. */
bool ranks_find_missing(const struct ranks *ranks, int *ret_seen, int *ret_world_size);
