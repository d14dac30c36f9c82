/* Eviction is the clock algorithm. Its hand goes through the tasks by name, so that each batch
 * touches few pages of the swap's index. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/model/model-private.h"

#define VISITS_PER_BATCH 512
#define BATCH_BYTES ((size_t)1 << 18)

/* Eviction makes room for this share of the ceiling. */
#define SLACK_SHARE 64

static struct task *resident_named(const struct model *model, const char *name) {
    struct index_entry *entry = index_find(&model->tasks, name);

    return entry ? CONTAINER_OF(entry, struct task, entry) : NULL;
}

bool model_has_swapped(const struct model *model) {
    return model->paging.swapped.n_words > 0;
}

static bool swap_may_have(const struct model *model, const char *name) {
    return model_has_swapped(model) && bloom_filter_may_have(&model->paging.swapped, id_key(name));
}

void model_note_swapped(struct model *model, const char *name) {
    struct paging *paging = &model->paging;
    struct bloom_filter *filter = &paging->swapped;

    if (filter->n_words == 0) {
        filter->n_words = 1 + paging->filter_bytes / sizeof *filter->words;
        filter->words = xcalloc(filter->n_words, sizeof *filter->words);
    }
    bloom_filter_add(filter, id_key(name));
}

static struct task *admit(struct model *model, struct task *task) {
    task->residence = (struct residence){predictor_task_bytes(task), .was_used = true};
    model->paging.bytes += task->residence.bytes;
    model->paging.tasks_with_runs += task->runs > 0;
    index_insert(&model->tasks, &task->entry);
    return task;
}

static void evict(struct model *model, struct task *task) {
    model->paging.bytes -= task->residence.bytes;
    model->paging.tasks_with_runs -= task->runs > 0;
    index_remove(&model->tasks, &task->entry);
    predictor_free_task(task);
}

/* NULL if it cannot be read. No bytes stand for a task that was forgotten. */
static struct task *admit_packed(struct model *model, struct packed_task packed) {
    bool is_forgotten = packed.bytes.length == 0;
    struct task *task = is_forgotten ? predictor_new_task(packed.name) : task_unpack(model, packed);

    if (task)
        admit(model, task)->residence.is_forgotten = is_forgotten;
    return task;
}

bool model_restore_task(struct model *model, struct packed_task packed) {
    return !resident_named(model, packed.name) && admit_packed(model, packed);
}

void model_page_in(struct model *model, struct packed_task packed) {
    if (!resident_named(model, packed.name))
        ((struct task *)must(admit_packed(model, packed)))->residence.is_on_disk = true;
}

bool model_would_read_swap(const struct model *model, const char *name) {
    return swap_may_have(model, name) && !resident_named(model, name);
}

/* A forgotten one too. Paging changes nothing that the model's users can see, hence the cast. */
static struct task *look_up(const struct model *model, const char *name) {
    struct task *task = resident_named(model, name);

    if (!task && swap_may_have(model, name)) {
        CLEANUP(buffer_done) struct buffer bytes = {0};

        model->paging.swap->read(model->paging.swap, name, &bytes);
        model_page_in((struct model *)model,
                      (struct packed_task){name, {bytes.data, bytes.length}});
        task = resident_named(model, name);
    }
    if (task)
        task->residence.was_used = true;
    return task;
}

struct task *model_task_named(const struct model *model, const char *name) {
    struct task *task = look_up(model, name);

    return task && !task->residence.is_forgotten ? task : NULL;
}

struct task *model_ensure_task(struct model *model, const char *name) {
    struct task *task = look_up(model, name);

    if (!task)
        return admit(model, predictor_new_task(name));
    task->residence.is_forgotten = false;
    return task;
}

void model_note_change(struct model *model, struct task *task) {
    size_t before = task->residence.bytes, bytes = predictor_task_bytes(task);

    task->residence = (struct residence){bytes, .was_used = true};
    model->paging.bytes = model->paging.bytes - before + bytes;
    if (task->has_untrusted)
        model_ensure_owner(model, task)->untrusted_bytes += (double)bytes - (double)before;
}

void model_remove_task(struct model *model, struct task *task) {
    CLEANUP(freep) char *name = xstrdup(task->entry.name);

    evict(model, task);
    if (swap_may_have(model, name))
        admit_packed(model, (struct packed_task){name});
}

void model_free_tasks(struct model *model) {
    struct paging *paging = &model->paging;

    for (struct index_entry *entry; (entry = index_pop(&model->tasks));)
        predictor_free_task(CONTAINER_OF(entry, struct task, entry));
    if (paging->swap)
        paging->swap->release(paging->swap);
    free(paging->swapped.words);
    buffer_done(&paging->hand);
}

bool model_is_over_ceiling(const struct model *model) {
    const struct paging *paging = &model->paging;

    return paging->swap && model->tasks.count > 0 && paging->bytes > paging->ceiling_bytes &&
           paging->bytes > paging->retry_at_bytes;
}

/* NULL after the last, and then it starts again. */
static struct task *advance_hand(struct model *model) {
    struct buffer *hand = &model->paging.hand;
    struct index_entry *entry = index_next(&model->tasks, buffer_string(hand));

    hand->length = 0;
    if (!entry)
        return NULL;
    buffer_append_string(hand, entry->name);
    return CONTAINER_OF(entry, struct task, entry);
}

void model_begin_eviction(struct model *model, struct buffer *batch) {
    struct paging *paging = &model->paging;
    size_t goal = paging->ceiling_bytes - paging->ceiling_bytes / SLACK_SHARE, leaving = 0;
    struct task *task;

    for (int visits = 0; visits < VISITS_PER_BATCH && batch->length < BATCH_BYTES &&
                         paging->bytes - leaving > goal && (task = advance_hand(model));
         visits++)
        if (task->residence.was_used)
            task->residence.was_used = false;
        else if (task->residence.is_on_disk)
            evict(model, task);
        else {
            task_pack(model, task, batch);
            model_note_swapped(model, task->entry.name);
            task->residence.is_leaving = true;
            leaving += task->residence.bytes;
        }
}

void model_end_eviction(struct model *model, const struct buffer *batch, bool was_written) {
    struct serializer list = packed_tasks_in(batch);
    struct paging *paging = &model->paging;

    for (struct packed_task packed; packed_tasks_next(&list, &packed);) {
        struct task *task = resident_named(model, packed.name);

        if (!task || !task->residence.is_leaving)
            continue;
        task->residence.is_leaving = false;
        task->residence.is_on_disk = was_written;
        if (was_written && !task->residence.was_used)
            evict(model, task);
    }
    paging->batches_written += was_written && batch->length > 0;
    if (batch->length > 0)
        paging->retry_at_bytes =
            was_written ? 0 : paging->bytes + paging->ceiling_bytes / SLACK_SHARE;
}

void task_merge_done(struct task_merge *merge) {
    if (merge->unpacked)
        predictor_free_task(TAKE(merge->unpacked));
}

const struct task *task_merge_next(struct task_merge *merge, const struct index_entry *resident) {
    struct serializer rest = merge->swapped;
    struct packed_task packed;
    bool has_swapped = packed_tasks_next(&rest, &packed);

    task_merge_done(merge);
    if (!has_swapped && (merge->swap_has_more || !resident))
        return NULL;

    int order = !has_swapped ? -1 : !resident ? 1 : strcmp(resident->name, packed.name);
    if (order >= 0)
        merge->swapped = rest;
    merge->after = order <= 0 ? resident->name : packed.name;
    if (order <= 0)
        return CONTAINER_OF(resident, const struct task, entry);
    return merge->unpacked = packed.bytes.length > 0 ? must(task_unpack(merge->model, packed))
                                                     : predictor_new_task(packed.name);
}
