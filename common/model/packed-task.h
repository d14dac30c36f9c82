/* A task as bytes, for the swap and the snapshot. Only the build that packed it can unpack it, and
 * only into the same model. */
#pragma once

#include "common/base/lines.h"
#include "common/base/serializer.h"
#include "common/history/task.h"

struct model;

/* No bytes mean that there is no such task. */
struct packed_task {
    const char *name;
    struct span bytes;
};

/* A list has them one after another. These append to one. */
void task_pack(struct model *model, struct task *task, struct buffer *list);
void packed_tasks_add(struct buffer *list, struct packed_task packed);

static inline struct serializer packed_tasks_in(const struct buffer *list) {
    return list->length > 0 ? (struct serializer){NULL, list->data, list->data + list->length}
                            : (struct serializer){0};
}

/* False at the list's end, or after an empty name. The result is borrowed from the list. */
bool packed_tasks_next(struct serializer *list, struct packed_task *ret);

/* A new task that is not yet in the model, or NULL if the bytes cannot be read. */
struct task *task_unpack(struct model *model, struct packed_task packed);

/* For the snapshot too. `task` is NULL for a user's ring. */
void serialize_ring(struct serializer *serializer, struct model *model, const struct task *task,
                    struct ring *ring, size_t limit);
/* The class may be NULL. */
struct node_class *serialize_class_link(struct serializer *serializer, const struct model *model,
                                        const struct node_class *class);

struct linking {
    struct serializer *serializer;
    const struct model *model;
};

/* The same as a class_linker, whose context is a struct linking. */
struct node_class *link_class(void *context, const struct node_class *class);
