#include "common/model/snapshot.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "common/model/model-private.h"
#include "common/model/snapshot-figures.h"

/* Objects that several others point to are numbered from 1 as they first appear. */
struct numbering {
    struct intmap numbers; /* by address, for writing */
    void **objects;
    size_t count, capacity;
};

struct model_walk {
    struct serializer *serializer;
    struct model *model;
    struct numbering classes, samples;

    size_t stages_begun, left; /* of the index in hand */
    const char *name;          /* of its last entry so far */
};

static void numbering_done(struct numbering *numbering) {
    intmap_done(&numbering->numbers);
    free(numbering->objects);
}

static void give_number(struct numbering *numbering, void *object) {
    numbering->objects =
        xgrow(numbering->objects, &numbering->capacity, numbering->count + 1, sizeof(void *));
    numbering->objects[numbering->count++] = object;
    intmap_put(&numbering->numbers, (uintptr_t)object, numbering->count);
}

/* NULL for an object that has no number. */
static void *serialize_link(struct serializer *serializer, const struct numbering *numbering,
                            const void *object) {
    uint64_t number = serialize_number(
        serializer, intmap_get(&numbering->numbers, (uintptr_t)object), numbering->count);

    return number > 0 && numbering->objects ? numbering->objects[number - 1] : NULL;
}

static struct node_class *serialize_class(struct model_walk *walk, struct node_class *class,
                                          const char *name) {
    struct serializer *serializer = walk->serializer;
    struct power_filter power_filters[N_POWER_SCOPES] = {0};
    struct node_class learned = {0};
    union spec spec = class ? class->spec : (union spec){0};

    serialize_figures(serializer, spec.all, N_SPEC_FIGURES);
    for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++)
        if (serialize_number(serializer, class && class->power_filters[scope], true)) {
            learned.power_filters[scope] =
                class ? class->power_filters[scope] : &power_filters[scope];
            serialize_power_filter(serializer, learned.power_filters[scope]);
        }
    if (!class) {
        class = xcalloc(1, sizeof *class);
        class_init(class);
        class->entry.name = xstrdup(name);
        class_set_spec(class, &spec);
        class_inherit_power_filters(class, &learned);
    }

    SERIALIZE_NUMBER(serializer, class->revision);
    SERIALIZE_FIGURES(serializer, &class->speed, &class->speed_variance);
    serialize_padded_average(serializer, &class->surprise);
    serialize_pulls(serializer, &class->speed_pulls);
    return class;
}

static void serialize_named_class(struct model_walk *walk, struct index_entry *entry,
                                  const char *name) {
    struct node_class *class =
        serialize_class(walk, entry ? CONTAINER_OF(entry, struct node_class, entry) : NULL, name);

    if (!entry)
        index_insert(&walk->model->fleet.classes, &class->entry);
    give_number(&walk->classes, class);
}

/* The latest first, since each merged into one that had not merged yet. */
static void serialize_merged_classes(struct model_walk *walk) {
    struct fleet *fleet = &walk->model->fleet;
    struct serializer *serializer = walk->serializer;

    fleet->n_merged = serialize_count(serializer, fleet->n_merged, SIZE_MAX);
    if (serializer_reads(serializer) && fleet->n_merged > 0)
        fleet->merged = xcalloc(fleet->merged_capacity = fleet->n_merged, sizeof(void *));

    for (size_t i = fleet->n_merged; i-- > 0;) {
        struct node_class *class = fleet->merged[i];

        class = serialize_class(walk, class,
                                serialize_text(serializer, class ? class->entry.name : NULL));
        class->merged_into = serialize_link(serializer, &walk->classes, class->merged_into);
        give_number(&walk->classes, fleet->merged[i] = class);
    }
}

static void serialize_node(struct model_walk *walk, struct index_entry *entry, const char *name) {
    struct serializer *serializer = walk->serializer;
    struct node *node = entry ? CONTAINER_OF(entry, struct node, entry) : xcalloc(1, sizeof *node);
    struct buffer *partitions = &node->partitions;
    size_t length = serialize_count(serializer, partitions->length, SIZE_MAX);

    for (size_t at = 0; at < length && !serializer->failed;
         at += strlen(partitions->data + at) + 1) {
        const char *partition = serialize_text(serializer, entry ? partitions->data + at : NULL);

        if (!entry)
            buffer_append(partitions, partition, strlen(partition) + 1);
    }
    node->class = serialize_link(serializer, &walk->classes, node->class);
    serializer->failed |= !node->class;
    if (entry)
        return;

    node->entry.name = xstrdup(name);
    index_insert(&walk->model->fleet.nodes, &node->entry);
    if (node->class)
        node->class->n_nodes++;
}

/* What was reported of a run. The sample is made from that as it was the first time. */
static struct sample *serialize_report(struct model_walk *walk, const struct task *task,
                                       struct sample *sample) {
    struct serializer *serializer = walk->serializer;
    struct sample kept = sample ? *sample : (struct sample){0};
    struct run run = sample_as_run(&kept);
    CLEANUP(freep) struct phase *phases = NULL;

    SERIALIZE_NUMBER(serializer, kept.id_key);
    SERIALIZE_UP_TO(serializer, run.outcome, OUTCOME_CANCELLED);
    SERIALIZE_FIGURES(serializer, &kept.at, &run.ended_at);
    kept.class = serialize_link(serializer, &walk->classes, kept.class);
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
    return sample ? sample : sample_new(task, kept.id_key, &run, kept.class, kept.at);
}

/* Users come after the tasks, so reading a sample may make its user. */
static void serialize_samples_user(struct model_walk *walk, struct sample *sample) {
    const char *name =
        serialize_text(walk->serializer, sample->user ? sample->user->entry.name : "");

    walk->serializer->failed |= strlen(name) > LIMIT_NAME_BYTES;
    if (serializer_reads(walk->serializer) && *name && !walk->serializer->failed)
        sample->user = model_ensure_user(walk->model, name);
}

/* `task` is NULL in a user's ring. What is read is a new reference, or NULL on failure. */
static struct sample *serialize_sample(struct model_walk *walk, const struct task *task,
                                       struct sample *sample) {
    struct serializer *serializer = walk->serializer;
    struct sample *seen = serialize_link(serializer, &walk->samples, sample);

    /* Only its task and one user refer to a sample. */
    if (seen && !sample && seen->references > 1)
        serializer->failed = true;
    else if (seen)
        return sample ? sample : sample_ref(seen);
    if (!task)
        task = model_find_task(
            walk->model, serialize_text(serializer, sample ? sample->task->entry.name : NULL));
    serializer->failed |= !task;
    if (serializer->failed)
        return NULL;

    sample = serialize_report(walk, task, sample);
    serialize_samples_user(walk, sample);
    sample->has_taught_power = serialize_number(serializer, sample->has_taught_power, true);
    sample->paired_with = serialize_number(serializer, sample->paired_with, 15) & 15;
    sample->untrusted = serialize_number(serializer, sample->untrusted, true);
    SERIALIZE_UP_TO(serializer, sample->weight_percent, 100);
    serialize_figures(serializer, sample->cache, ELEMENTS(sample->cache));
    if (serialize_number(serializer, sample->references > 1, true))
        give_number(&walk->samples, sample);
    return sample;
}

static void serialize_ring(struct model_walk *walk, const struct task *task, struct ring *ring,
                           size_t limit) {
    size_t count = serialize_count(walk->serializer, ring->count, limit);

    if (serializer_reads(walk->serializer) && count > 0)
        ring->samples = xcalloc(ring->capacity = count, sizeof(struct sample *));
    for (size_t i = 0; i < count; i++) {
        ring->samples[i] = serialize_sample(walk, task, ring->samples[i]);
        if (!ring->samples[i])
            return;
        ring->count += serializer_reads(walk->serializer);
    }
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

static void serialize_ids(struct model_walk *walk, struct run_ids *ids) {
    serialize_map(walk->serializer, &ids->records);
    SERIALIZE_NUMBER(walk->serializer, ids->usual_high_fields);
    serialize_map(walk->serializer, &ids->other_high_fields);
    serialize_map(walk->serializer, &ids->jobs);
    serialize_map(walk->serializer, &ids->corrections);
    serialize_map(walk->serializer, &ids->first_part);
    serialize_map(walk->serializer, &ids->next_part);
}

static struct node_class *link_class(void *context, const struct node_class *class) {
    struct model_walk *walk = context;

    return serialize_link(walk->serializer, &walk->classes, class);
}

static void serialize_task(struct model_walk *walk, struct index_entry *entry, const char *name) {
    struct task *task = entry ? CONTAINER_OF(entry, struct task, entry) : predictor_new_task(name);
    struct serializer *serializer = walk->serializer;

    if (!entry)
        index_insert(&walk->model->tasks, &task->entry);
    SERIALIZE_NUMBER(serializer, task->runs);
    walk->model->tasks_with_runs += !entry && task->runs > 0;
    SERIALIZE_NUMBER(serializer, task->has_untrusted);
    SERIALIZE_FIGURES(serializer, &task->last_ended_at);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        serialize_scorecards(serializer, task->cards[quantity]);
    serialize_ids(walk, &task->ids);
    serialize_ring(walk, task, &task->ring, TASK_RING_RUNS);
    serialize_ring(walk, task, &task->unlearned, TASK_RING_RUNS);
    serialize_ring(walk, task, &task->extremes, TASK_EXTREMES);
    predictor_serialize_task(serializer, task, link_class, walk);
}

static void serialize_user(struct model_walk *walk, struct index_entry *entry, const char *name) {
    struct user *user =
        entry ? CONTAINER_OF(entry, struct user, entry) : model_ensure_user(walk->model, name);

    SERIALIZE_NUMBER(walk->serializer, user->untrusted_tasks);
    predictor_serialize_user(walk->serializer, user);
    serialize_ring(walk, NULL, &user->ring, USER_RING_RUNS);
    for (size_t i = 0; !entry && i < user->ring.count; i++)
        user->ring.samples[i]->user = user;
}

static void serialize_site(struct model_walk *walk) {
    struct model *model = walk->model;
    struct serializer *serializer = walk->serializer;

    SERIALIZE_NUMBER(serializer, model->runs);
    SERIALIZE_NUMBER(serializer, model->fleet.revision);
    SERIALIZE_UP_TO(serializer, model->weight_percent, 100);
    SERIALIZE_NUMBER(serializer, model->first_user);
    SERIALIZE_NUMBER(serializer, model->has_several_users);
    predictor_serialize(serializer, &model->predictor);
    SERIALIZE_FIGURES(serializer, &model->scheduler_heard_at);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        serialize_scoreboard(serializer, &model->scoreboards[quantity]);
}

static const struct stage {
    void (*serialize_before)(struct model_walk *walk);
    size_t index_offset;
    /* Gets each entry when writing, and NULL and a new name when reading. */
    void (*serialize_entry)(struct model_walk *walk, struct index_entry *entry, const char *name);
} stages[] = {
    {serialize_site, offsetof(struct model, fleet.classes), serialize_named_class},
    {serialize_merged_classes, offsetof(struct model, fleet.nodes), serialize_node},
    {NULL, offsetof(struct model, tasks), serialize_task},
    {NULL, offsetof(struct model, users), serialize_user},
};

static const struct index *index_of(const struct model_walk *walk, const struct stage *stage) {
    return (const void *)((const char *)walk->model + stage->index_offset);
}

static void begin_stage(struct model_walk *walk, const struct stage *stage) {
    if (stage->serialize_before)
        stage->serialize_before(walk);
    walk->left = serialize_count(walk->serializer, index_of(walk, stage)->count, SIZE_MAX);
    walk->name = "";
}

static void continue_stage(struct model_walk *walk, const struct stage *stage) {
    struct serializer *serializer = walk->serializer;
    const char *previous = walk->name;
    struct index_entry *entry =
        serializer_reads(serializer) ? NULL : index_next(index_of(walk, stage), previous);

    walk->left--;
    walk->name = serialize_text(serializer, entry ? entry->name : NULL);
    serializer->failed |=
        strcmp(previous, walk->name) >= 0 || strlen(walk->name) > LIMIT_NAME_BYTES;
    if (!serializer->failed)
        stage->serialize_entry(walk, entry, walk->name);
}

struct model_walk *model_walk_new(struct serializer *serializer, struct model *model) {
    struct model_walk *walk = xcalloc(1, sizeof *walk);

    *walk = (struct model_walk){serializer, model};
    return walk;
}

void model_walk_free(struct model_walk *walk) {
    if (!walk)
        return;

    numbering_done(&walk->classes);
    numbering_done(&walk->samples);
    free(walk);
}

bool model_walk_step(struct model_walk *walk) {
    if (walk->serializer->failed || (walk->left == 0 && walk->stages_begun == ELEMENTS(stages)))
        return false;

    if (walk->left == 0)
        begin_stage(walk, &stages[walk->stages_begun++]);
    else
        continue_stage(walk, &stages[walk->stages_begun - 1]);
    return true;
}

void serialize_model(struct serializer *serializer, struct model *model) {
    struct model_walk *walk = model_walk_new(serializer, model);

    while (model_walk_step(walk))
        continue;
    model_walk_free(walk);
}
