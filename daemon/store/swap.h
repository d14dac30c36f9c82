/* Where a model keeps the tasks that its memory has no room for: a file without a name in the state
 * directory, which is made when it is first needed and ends with the model.
 *
 * Any thread may use a swap. Every call but the first four may wait for the disk. If what was
 * written cannot be read back, the daemon exits, since the log can give it again. */
#pragma once

#include "common/model/model.h"

struct swap;

struct swap_settings {
    const char *directory; /* borrowed */
    size_t ceiling_bytes;
    size_t first_ceiling_bytes; /* a lower one while the model is being derived, or 0 */
};

/* For an empty model. */
void swap_attach(struct model *model, struct swap_settings settings);

/* NULL if the model has none. */
struct swap *swap_of(const struct model *model);
struct swap *swap_ref(struct swap *swap);

/* Whether the last write did. */
bool swap_fails(const struct swap *swap);

void swap_unref(struct swap *swap);

enum swap_conflict {
    SWAP_REPLACE,
    SWAP_KEEP,
};

/* Writes a list of packed tasks, all or none. It logs a failure. */
bool swap_write(struct swap *swap, const struct buffer *list, enum swap_conflict conflict);

/* Appends the task's bytes, which are none if it has no such task. */
void swap_read(struct swap *swap, const char *name, struct buffer *out);

struct swap_range {
    const char *after;
    const char *user; /* whose tasks it has beside the shared ones; NULL for everyone's */
    size_t most_tasks, most_bytes;
};

/* Appends packed tasks to the list, in order. Returns whether more follow. */
bool swap_scan(struct swap *swap, struct swap_range range, struct buffer *list);

/* Due after each step of deriving or loading a model. Keeps that below its ceiling, but for the
 * tasks of the latest steps. */
void swap_evict(struct model *model);

/* Visits all of the model's tasks in order, until one gives a negative result. Some have no runs.
 */
int swap_visit_tasks(struct model *model, int (*visit)(void *context, const struct task *task),
                     void *context);
