#include "common/history/task.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void task_init(struct task *task, const char *name) {
    *task = (struct task){.name = task_name_new(name)};
    task->entry.name = task->name->text;
}

void task_done(struct task *task) {
    TASK_FOREACH_RING (ring, task)
        ring_done(ring);
    ids_done(&task->ids);
    task_name_unref(task->name);
}

size_t task_bytes(const struct task *task) {
    size_t bytes = task_name_bytes(task->name) + ids_bytes(&task->ids);

    TASK_FOREACH_RING (ring, task)
        bytes += ring_bytes(ring);
    return bytes;
}

struct sample *task_find_sample(const struct task *task, uint64_t id_key) {
    TASK_FOREACH_RING (ring, task) {
        struct sample *sample = ring_find(ring, id_key);

        if (sample)
            return sample;
    }
    return NULL;
}

void task_prune_ring(const struct task *task, struct ring *ring) {
    for (size_t i = ring->count; i-- > 0;) {
        uint64_t key = ring->samples[i]->id_key;

        if (ring->samples[i]->name->key == task->name->key &&
            !id_is_live(ids_find(&task->ids, key)))
            ring_drop(ring, task->name->key, &key);
    }
}
