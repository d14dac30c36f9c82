#include "common/model/packed-task.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/model/model-private.h"
#include "common/model/snapshot-figures.h"

struct node_class *serialize_class_link(struct serializer *serializer, const struct model *model,
                                        const struct node_class *class) {
    uint64_t number = serialize_number(serializer, class ? class->number : 0, model->fleet.n_all);

    return number > 0 ? model->fleet.all[number - 1] : NULL;
}

/* What was reported of a run. The sample is made from that as it was the first time. */
static struct sample *serialize_report(struct serializer *serializer, struct model *model,
                                       struct task_name *name, struct sample *sample) {
    struct sample kept = sample ? *sample : (struct sample){0};
    struct run run = sample_as_run(&kept);
    CLEANUP(freep) struct phase *phases = NULL;

    run.id = serialize_text(serializer, sample ? sample->id : NULL);
    SERIALIZE_NUMBER(serializer, kept.id_key);
    SERIALIZE_UP_TO(serializer, run.outcome, OUTCOME_CANCELLED);
    SERIALIZE_FIGURES(serializer, &kept.at, &run.ended_at, &run.submission.submitted_at);
    kept.class = serialize_class_link(serializer, model, kept.class);
    serialize_figures(serializer, run.job_request.all, N_REQUEST_FIGURES);
    serialize_figures(serializer, run.measures.all, N_MEASURES);

    run.n_phases = serialize_count(serializer, run.n_phases, LIMIT_PHASES);
    if (!sample && run.n_phases > 0) {
        phases = xcalloc(run.n_phases, sizeof *phases);
        run.phases = phases;
    }
    for (size_t i = 0; i < run.n_phases; i++) {
        run.phases[i].name = serialize_text(serializer, run.phases[i].name);
        serialize_figures(serializer, run.phases[i].measures.all, N_MEASURES);
    }
    if (serialize_number(serializer, sample_progress(&kept) != NULL, true)) {
        SERIALIZE_FIGURES(serializer, &run.progress.span_s);
        serialize_figures(serializer, run.progress.steps, PROGRESS_KNOTS);
    }
    SERIALIZE_UP_TO(serializer, run.recorder, RECORDER_SCHEDULER);
    SERIALIZE_NUMBER(serializer, run.script_key);
    SERIALIZE_NUMBER(serializer, run.borrowed);
    SERIALIZE_FIGURES(serializer, &run.least_memory_bytes);
    return sample ? sample : sample_new(name, kept.id_key, &run, kept.class, kept.at);
}

/* A task and a user share the sample of a run. So the user's takes the place of one that is read.
 */
static struct sample *share_with_user(struct sample *sample) {
    const struct ring *ring = &sample->user->ring;

    for (size_t i = ring->count; i-- > 0;) {
        struct sample *other = ring->samples[i];

        if (other->name->key == sample->name->key && other->id_key == sample->id_key &&
            other->at == sample->at && other->references == 1) {
            sample_unref(sample);
            return sample_ref(other);
        }
    }
    return sample;
}

/* What is read is a new reference. */
static struct sample *serialize_sample(struct serializer *serializer, struct model *model,
                                       const struct task *task, struct sample *sample) {
    const char *text = task ? NULL : serialize_text(serializer, sample ? sample->name->text : NULL);
    CLEANUP(task_name_unrefp) struct task_name *name = text && !sample ? task_name_new(text) : NULL;

    sample = serialize_report(serializer, model, task ? task->name : name, sample);
    SERIALIZE_NUMBER(serializer, sample->keys.account);
    SERIALIZE_NUMBER(serializer, sample->keys.folder);
    SERIALIZE_NUMBER(serializer, sample->keys.parent);
    SERIALIZE_NUMBER(serializer, sample->keys.folder_stem);
    sample->has_taught_power = serialize_number(serializer, sample->has_taught_power, true);
    sample->paired_with = serialize_number(serializer, sample->paired_with, 15) & 15;
    sample->untrusted = serialize_number(serializer, sample->untrusted, true);
    SERIALIZE_UP_TO(serializer, sample->weight_percent, 100);
    serialize_figures(serializer, sample->cache, ELEMENTS(sample->cache));
    if (!task)
        return sample;

    const char *user = serialize_text(serializer, sample->user ? sample->user->entry.name : "");
    bool is_shared = serialize_number(serializer, sample->references > 1, true);
    if (!serializer_reads(serializer))
        return sample;

    sample->user = *user ? model_user_named(model, user) : NULL;
    return is_shared && sample->user ? share_with_user(sample) : sample;
}

void serialize_ring(struct serializer *serializer, struct model *model, const struct task *task,
                    struct ring *ring, size_t limit) {
    size_t count = serialize_count(serializer, ring->count, limit);

    if (serializer_reads(serializer) && count > 0)
        ring->samples = xcalloc(ring->count = ring->capacity = count, sizeof(struct sample *));
    for (size_t i = 0; i < count; i++)
        ring->samples[i] = serialize_sample(serializer, model, task, ring->samples[i]);
}

static void serialize_map(struct serializer *serializer, struct intmap *map) {
    size_t count = serialize_count(serializer, map->count, SIZE_MAX), slot = 0;

    if (serializer_reads(serializer))
        intmap_reserve(map, count);
    for (; count > 0; count--) {
        uint64_t key = 0, value = serializer_reads(serializer) ? 0 : intmap_next(map, &slot, &key);

        SERIALIZE_NUMBER(serializer, key);
        SERIALIZE_NUMBER(serializer, value);
        if (serializer_reads(serializer) && value != 0)
            intmap_put(map, key, value);
    }
}

static void serialize_ids(struct serializer *serializer, struct run_ids *ids) {
    serialize_map(serializer, &ids->records);
    SERIALIZE_NUMBER(serializer, ids->usual_high_fields);
    serialize_map(serializer, &ids->other_high_fields);
    serialize_map(serializer, &ids->jobs);
    serialize_map(serializer, &ids->corrections);
    serialize_map(serializer, &ids->first_part);
    serialize_map(serializer, &ids->next_part);
}

struct node_class *link_class(void *context, const struct node_class *class) {
    const struct linking *linking = context;

    return serialize_class_link(linking->serializer, linking->model, class);
}

static void serialize_task(struct serializer *serializer, struct model *model, struct task *task) {
    SERIALIZE_NUMBER(serializer, task->runs);
    SERIALIZE_NUMBER(serializer, task->has_untrusted);
    SERIALIZE_FIGURES(serializer, &task->last_ended_at);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        serialize_scorecards(serializer, task->cards[quantity]);
    serialize_ids(serializer, &task->ids);
    serialize_ring(serializer, model, task, &task->ring, TASK_RING_RUNS);
    serialize_ring(serializer, model, task, &task->unlearned, TASK_RING_RUNS);
    serialize_ring(serializer, model, task, &task->extremes, TASK_EXTREMES);
    predictor_serialize_task(serializer, task, link_class, &(struct linking){serializer, model});
}

void packed_tasks_add(struct buffer *list, struct packed_task packed) {
    struct serializer out = {list};

    serialize_text(&out, packed.name);
    serialize_count(&out, packed.bytes.length, SIZE_MAX);
    buffer_append(list, packed.bytes.bytes, packed.bytes.length);
}

bool packed_tasks_next(struct serializer *list, struct packed_task *ret) {
    if (list->next == list->end || !*(ret->name = serialize_text(list, NULL)))
        return false;

    size_t length = serialize_count(list, 0, SIZE_MAX);
    list->failed |= length > (size_t)(list->end - list->next);
    if (list->failed)
        return false;

    ret->bytes = (struct span){list->next, length};
    list->next += length;
    return true;
}

void task_pack(struct model *model, struct task *task, struct buffer *list) {
    CLEANUP(buffer_done) struct buffer bytes = {0};

    if (!task->residence.is_forgotten) {
        buffer_reserve(&bytes, task->residence.bytes);
        serialize_task(&(struct serializer){&bytes}, model, task);
    }
    packed_tasks_add(list, (struct packed_task){task->entry.name, {bytes.data, bytes.length}});
}

struct task *task_unpack(struct model *model, struct packed_task packed) {
    struct serializer in = {NULL, packed.bytes.bytes, packed.bytes.bytes + packed.bytes.length};
    struct task *task = predictor_new_task(packed.name);

    serialize_task(&in, model, task);
    if (!in.failed && in.next == in.end)
        return task;
    predictor_free_task(task);
    return NULL;
}
