/* Keeps the tasks in memory below a ceiling. The coldest go to a swap, and come back unchanged when
 * they are needed, so no answer depends on which are in memory.
 *
 * A lookup reads the swap by itself. Whoever must not wait for a disk brings the task in first. */
#pragma once

#include "common/base/bloom-filter.h"
#include "common/model/packed-task.h"

struct task_swap {
    /* Appends the task's bytes, which are none if it has no such task. It cannot fail. */
    void (*read)(struct task_swap *swap, const char *name, struct buffer *out);
    void (*release)(struct task_swap *swap);
};

/* All zeros keeps every task in memory. */
struct paging {
    struct task_swap *swap;
    size_t ceiling_bytes, filter_bytes;
    size_t retry_at_bytes; /* after a write has failed; otherwise 0 */

    size_t bytes;           /* of the tasks in memory */
    size_t tasks_with_runs; /* in memory */
    uint64_t batches_written;
    struct bloom_filter swapped; /* the keys of the tasks that the swap may have */
    struct buffer hand;          /* the name that eviction came to last */
};

bool model_has_swapped(const struct model *model);

/* Whether looking the task up would read the swap. */
bool model_would_read_swap(const struct model *model, const char *name);

/* Takes a task as the swap has it, unless it is in memory. */
void model_page_in(struct model *model, struct packed_task packed);

/* Takes one that the swap lacks. False if it cannot be read. */
bool model_restore_task(struct model *model, struct packed_task packed);

/* Due for a task that was written to the swap in some other way. */
void model_note_swapped(struct model *model, const char *name);

/* Eviction takes three steps, and no pointer to a task outlasts them. The first does about a
 * millisecond's work, and appends packed tasks to the batch. The caller writes those to the swap,
 * while the model may be used. The third says how that went. One batch may be under way. */
bool model_is_over_ceiling(const struct model *model);
void model_begin_eviction(struct model *model, struct buffer *batch);
void model_end_eviction(struct model *model, const struct buffer *batch, bool was_written);

/* Goes through the tasks in order, with some that were read from the swap, and leaves none more in
 * memory. `swapped` is a list of packed tasks. */
struct task_merge {
    struct model *model;
    struct serializer swapped;
    bool swap_has_more; /* after those, so that the merge ends with the last of them */

    const char *after;
    struct task *unpacked;
};

/* `resident` is the first task in memory after `merge->after` that the caller cares for, or NULL.
 * The result is valid until the next call, may have no runs, and is NULL at the end. */
const struct task *task_merge_next(struct task_merge *merge, const struct index_entry *resident);
void task_merge_done(struct task_merge *merge);
