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
    struct tape *tape;
    struct model *model;
    uint64_t layout;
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
static void *tape_link(struct tape *tape, const struct numbering *numbering, const void *object) {
    uint64_t number =
        tape_number(tape, intmap_get(&numbering->numbers, (uintptr_t)object), numbering->count);

    return number > 0 && numbering->objects ? numbering->objects[number - 1] : NULL;
}

static struct node_class *tape_class(struct model_walk *walk, struct node_class *class,
                                     const char *name) {
    struct tape *tape = walk->tape;
    struct gauge gauges[N_POWER_SCOPES] = {0};
    struct node_class learned = {0};
    union spec spec = class ? class->spec : (union spec){0};

    tape_figures(tape, spec.all, N_SPEC_FIGURES);
    for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++)
        if (tape_number(tape, class && class->gauges[scope], true)) {
            learned.gauges[scope] = class ? class->gauges[scope] : &gauges[scope];
            tape_gauge(tape, learned.gauges[scope]);
        }
    if (!class) {
        class = xcalloc(1, sizeof *class);
        class_init(class);
        class->entry.name = xstrdup(name);
        class_set_spec(class, &spec);
        class_inherit_gauges(class, &learned);
    }

    TAPE_NUMBER(tape, class->revision);
    TAPE_FIGURES(tape, &class->speed, &class->speed_variance);
    tape_padded_average(tape, &class->surprise);
    return class;
}

static void tape_named_class(struct model_walk *walk, struct index_entry *entry, const char *name) {
    struct node_class *class =
        tape_class(walk, entry ? CONTAINER_OF(entry, struct node_class, entry) : NULL, name);

    if (!entry)
        index_insert(&walk->model->fleet.classes, &class->entry);
    give_number(&walk->classes, class);
}

/* The latest first, since each merged into one that had not merged yet. */
static void tape_merged_classes(struct model_walk *walk) {
    struct fleet *fleet = &walk->model->fleet;
    struct tape *tape = walk->tape;

    fleet->n_merged = tape_count(tape, fleet->n_merged, SIZE_MAX);
    if (tape_reads(tape) && fleet->n_merged > 0)
        fleet->merged = xcalloc(fleet->merged_capacity = fleet->n_merged, sizeof(void *));

    for (size_t i = fleet->n_merged; i-- > 0;) {
        struct node_class *class = fleet->merged[i];

        class = tape_class(walk, class, tape_text(tape, class ? class->entry.name : NULL));
        class->merged_into = tape_link(tape, &walk->classes, class->merged_into);
        give_number(&walk->classes, fleet->merged[i] = class);
    }
}

static void tape_node(struct model_walk *walk, struct index_entry *entry, const char *name) {
    struct tape *tape = walk->tape;
    struct node *node = entry ? CONTAINER_OF(entry, struct node, entry) : xcalloc(1, sizeof *node);
    struct buffer *partitions = &node->partitions;
    size_t length = tape_count(tape, partitions->length, SIZE_MAX);

    for (size_t at = 0; at < length && !tape->failed; at += strlen(partitions->data + at) + 1) {
        const char *partition = tape_text(tape, entry ? partitions->data + at : NULL);

        if (!entry)
            buffer_append(partitions, partition, strlen(partition) + 1);
    }
    node->class = tape_link(tape, &walk->classes, node->class);
    tape->failed |= !node->class;
    if (entry)
        return;

    node->entry.name = xstrdup(name);
    index_insert(&walk->model->fleet.nodes, &node->entry);
    if (node->class)
        node->class->n_nodes++;
}

/* What was reported of a run. The sample is made from that as it was the first time. */
static struct sample *tape_report(struct model_walk *walk, const struct task *task,
                                  struct sample *sample) {
    struct tape *tape = walk->tape;
    struct sample kept = sample ? *sample : (struct sample){0};
    struct run run = sample_as_run(&kept);
    CLEANUP(freep) struct phase *phases = NULL;

    TAPE_NUMBER(tape, kept.id_key);
    TAPE_UP_TO(tape, run.outcome, OUTCOME_CANCELLED);
    TAPE_FIGURES(tape, &kept.at, &run.ended_at);
    kept.class = tape_link(tape, &walk->classes, kept.class);
    tape_figures(tape, run.shape.all, N_SHAPE_FIGURES);
    tape_figures(tape, run.measures.all, N_MEASURES);

    run.n_phases = tape_count(tape, run.n_phases, LIMIT_PHASES);
    if (!sample && run.n_phases > 0) {
        phases = xcalloc(run.n_phases, sizeof *phases);
        run.phases = phases;
    }
    for (size_t i = 0; i < run.n_phases; i++) {
        run.phases[i].name = tape_text(tape, run.phases[i].name);
        tape_figures(tape, run.phases[i].measures.all, N_MEASURES);
    }
    if (tape_number(tape, sample_progress(&kept) != NULL, true)) {
        TAPE_FIGURES(tape, &run.progress.span_s);
        tape_figures(tape, run.progress.steps, PROGRESS_KNOTS);
    }
    if (walk->layout >= 3) {
        TAPE_UP_TO(tape, run.recorder, RECORDER_SCHEDULER);
        TAPE_NUMBER(tape, run.script_key);
        TAPE_NUMBER(tape, run.borrowed);
        TAPE_FIGURES(tape, &run.least_memory_bytes);
    }
    return sample ? sample : sample_new(task, kept.id_key, &run, kept.class, kept.at);
}

/* Users come after the tasks, so reading a sample may make its user. */
static void tape_samples_user(struct model_walk *walk, struct sample *sample) {
    const char *name = tape_text(walk->tape, sample->user ? sample->user->entry.name : "");

    walk->tape->failed |= strlen(name) > LIMIT_NAME_BYTES;
    if (tape_reads(walk->tape) && *name && !walk->tape->failed)
        sample->user = model_ensure_user(walk->model, name);
}

/* `task` is NULL in a user's ring. What is read is a new reference, or NULL on failure. */
static struct sample *tape_sample(struct model_walk *walk, const struct task *task,
                                  struct sample *sample) {
    struct tape *tape = walk->tape;
    struct sample *seen = tape_link(tape, &walk->samples, sample);

    /* Only its task and one user refer to a sample. */
    if (seen && !sample && seen->references > 1)
        tape->failed = true;
    else if (seen)
        return sample ? sample : sample_ref(seen);
    if (!task)
        task =
            model_find_task(walk->model, tape_text(tape, sample ? sample->task->entry.name : NULL));
    tape->failed |= !task;
    if (tape->failed)
        return NULL;

    sample = tape_report(walk, task, sample);
    if (walk->layout >= 3)
        tape_samples_user(walk, sample);
    sample->has_taught_power = tape_number(tape, sample->has_taught_power, true);
    sample->untrusted = tape_number(tape, sample->untrusted, true);
    TAPE_UP_TO(tape, sample->weight_percent, 100);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        struct law_values laws = sample_laws(sample, quantity);

        TAPE_FIGURES(tape, &laws.trend, &laws.request);
        sample_set_laws(sample, quantity, laws);
    }
    if (tape_number(tape, sample->references > 1, true))
        give_number(&walk->samples, sample);
    return sample;
}

static void tape_ring(struct model_walk *walk, const struct task *task, struct ring *ring,
                      size_t limit) {
    size_t count = tape_count(walk->tape, ring->count, limit);

    if (tape_reads(walk->tape) && count > 0)
        ring->samples = xcalloc(ring->capacity = count, sizeof(struct sample *));
    for (size_t i = 0; i < count; i++) {
        ring->samples[i] = tape_sample(walk, task, ring->samples[i]);
        if (!ring->samples[i])
            return;
        ring->count += tape_reads(walk->tape);
    }
}

static void tape_map(struct tape *tape, struct intmap *map) {
    size_t count = tape_count(tape, map->count, SIZE_MAX), slot = 0;

    if (tape_reads(tape))
        intmap_reserve(map, count);
    for (; count > 0; count--) {
        uint64_t key = 0, value = tape_reads(tape) ? 0 : intmap_next(map, &slot, &key);

        TAPE_NUMBER(tape, key);
        TAPE_NUMBER(tape, value);
        if (tape_reads(tape) && value != 0)
            intmap_put(map, key, value);
    }
}

static void tape_ids(struct model_walk *walk, struct run_ids *ids) {
    tape_map(walk->tape, &ids->records);
    if (walk->layout < 3)
        return;

    tape_map(walk->tape, &ids->jobs);
    tape_map(walk->tape, &ids->corrections);
    tape_map(walk->tape, &ids->first_part);
    tape_map(walk->tape, &ids->next_part);
}

static void tape_phase_stats(struct tape *tape, struct phase_stats *phase) {
    const char *name = tape_text(tape, phase->name);

    if (tape_reads(tape))
        phase->name = xstrdup(name);
    TAPE_NUMBER(tape, phase->is_whole_run);
    TAPE_NUMBER(tape, phase->runs);
    TAPE_NUMBER(tape, phase->last_seen);
    tape_figures(tape, phase->latest.all, N_MEASURES);
    tape_figures(tape, phase->latest_shape.all, N_SHAPE_FIGURES);
    for (enum measure measure = 0; measure < N_MEASURES; measure++)
        if (tape_number(tape, phase->measures[measure] != NULL, true)) {
            if (tape_reads(tape))
                phase->measures[measure] = xcalloc(1, sizeof(struct measure_stats));
            tape_measure_stats(tape, phase->measures[measure]);
        }
    tape->failed |= !phase->measures[MEASURE_DURATION];
}

static void tape_profiles(struct model_walk *walk, struct task *task) {
    struct tape *tape = walk->tape;

    task->n_profiles = tape_count(tape, task->n_profiles, TASK_PROFILES);
    if (tape_reads(tape) && task->n_profiles > 0)
        task->profiles =
            xcalloc(task->profiles_capacity = task->n_profiles, sizeof *task->profiles);

    for (size_t i = 0; i < task->n_profiles; i++) {
        struct profile *profile = &task->profiles[i];

        profile->class = tape_link(tape, &walk->classes, profile->class);
        TAPE_NUMBER(tape, profile->runs);
        TAPE_NUMBER(tape, profile->last_used);
        profile->n_phases = tape_count(tape, profile->n_phases, LIMIT_PHASES);
        if (tape_reads(tape) && profile->n_phases > 0)
            profile->phases =
                xcalloc(profile->capacity = profile->n_phases, sizeof *profile->phases);
        for (size_t j = 0; j < profile->n_phases; j++)
            tape_phase_stats(tape, &profile->phases[j]);
    }
}

static void tape_task(struct model_walk *walk, struct index_entry *entry, const char *name) {
    struct task *task = entry ? CONTAINER_OF(entry, struct task, entry) : task_new(name);
    struct tape *tape = walk->tape;

    if (!entry)
        index_insert(&walk->model->tasks, &task->entry);
    TAPE_NUMBER(tape, task->runs);
    walk->model->tasks_with_runs += !entry && task->runs > 0;
    TAPE_NUMBER(tape, task->merges_seen);
    TAPE_NUMBER(tape, task->has_untrusted);
    TAPE_FIGURES(tape, &task->last_ended_at);
    tape_figures(tape, task->caution, N_QUANTITIES);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        struct series *series = &task->series[quantity];

        tape_series(tape, series);
        series->reference.class = tape_link(tape, &walk->classes, series->reference.class);
        tape_scorecards(tape, task->cards[quantity]);
    }
    tape_ids(walk, &task->ids);
    tape_ring(walk, task, &task->ring, TASK_RING_RUNS);
    if (walk->layout >= 3) {
        tape_ring(walk, task, &task->unlearned, TASK_RING_RUNS);
        tape_ring(walk, task, &task->extremes, TASK_EXTREMES);
    }
    tape_profiles(walk, task);
}

static void tape_user(struct model_walk *walk, struct index_entry *entry, const char *name) {
    struct user *user =
        entry ? CONTAINER_OF(entry, struct user, entry) : model_ensure_user(walk->model, name);

    TAPE_NUMBER(walk->tape, user->untrusted_tasks);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        tape_weighted_average(walk->tape, &user->advantage[quantity]);
    tape_ring(walk, NULL, &user->ring, USER_RING_RUNS);
    for (size_t i = 0; !entry && i < user->ring.count; i++)
        user->ring.samples[i]->user = user;
}

static void tape_site(struct model_walk *walk) {
    struct model *model = walk->model;
    struct tape *tape = walk->tape;

    TAPE_NUMBER(tape, model->runs);
    TAPE_NUMBER(tape, model->fleet.revision);
    TAPE_UP_TO(tape, model->weight_percent, 100);
    tape_figures(tape, model->site_caution, N_QUANTITIES);
    if (walk->layout >= 3)
        TAPE_FIGURES(tape, &model->scheduler_heard_at);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        tape_scoreboard(tape, &model->scoreboards[quantity]);
}

static const struct stage {
    void (*tape_before)(struct model_walk *walk);
    size_t index_offset;
    /* Gets each entry when writing, and NULL and a new name when reading. */
    void (*tape_entry)(struct model_walk *walk, struct index_entry *entry, const char *name);
} stages[] = {
    {tape_site, offsetof(struct model, fleet.classes), tape_named_class},
    {tape_merged_classes, offsetof(struct model, fleet.nodes), tape_node},
    {NULL, offsetof(struct model, tasks), tape_task},
    {NULL, offsetof(struct model, users), tape_user},
};

static const struct index *index_of(const struct model_walk *walk, const struct stage *stage) {
    return (const void *)((const char *)walk->model + stage->index_offset);
}

static void begin_stage(struct model_walk *walk, const struct stage *stage) {
    if (stage->tape_before)
        stage->tape_before(walk);
    walk->left = tape_count(walk->tape, index_of(walk, stage)->count, SIZE_MAX);
    walk->name = "";
}

static void continue_stage(struct model_walk *walk, const struct stage *stage) {
    struct tape *tape = walk->tape;
    const char *previous = walk->name;
    struct index_entry *entry =
        tape_reads(tape) ? NULL : index_next(index_of(walk, stage), previous);

    walk->left--;
    walk->name = tape_text(tape, entry ? entry->name : NULL);
    tape->failed |= strcmp(previous, walk->name) >= 0 || strlen(walk->name) > LIMIT_NAME_BYTES;
    if (!tape->failed)
        stage->tape_entry(walk, entry, walk->name);
}

struct model_walk *model_walk_new(struct tape *tape, struct model *model, uint64_t layout) {
    struct model_walk *walk = xcalloc(1, sizeof *walk);

    *walk = (struct model_walk){tape, model, layout};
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
    if (walk->tape->failed || (walk->left == 0 && walk->stages_begun == ELEMENTS(stages)))
        return false;

    if (walk->left == 0)
        begin_stage(walk, &stages[walk->stages_begun++]);
    else
        continue_stage(walk, &stages[walk->stages_begun - 1]);
    return true;
}

void tape_model(struct tape *tape, struct model *model, uint64_t layout) {
    struct model_walk *walk = model_walk_new(tape, model, layout);

    while (model_walk_step(walk))
        continue;
    model_walk_free(walk);
}
