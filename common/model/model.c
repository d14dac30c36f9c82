#include "common/model/model.h"

#include <assert.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/model/energy.h"
#include "common/model/review.h"

/* Two runs did the same work if their sizes differ by no more than this share. */
#define SAME_SIZE_TOLERANCE 0.002

/* What each part of a task depends on, so that a second record disturbs no more than it must. */
#define MEMORY_FIELDS (HAS_MEASURE(MEASURE_PEAK_MEMORY) | HAS_SHAPE(requested_bytes))
#define TIME_FIELDS                                                                                \
    ((HAS_MEASURES & ~HAS_MEASURE(MEASURE_PEAK_MEMORY) & ~HAS_MEASURE(MEASURE_ENERGY)) |           \
     HAS_SHAPE(size) | HAS_SHAPE(cores) | HAS_SHAPE(node_count) | HAS_SHAPE(requested_s) |         \
     HAS_NODE | HAS_OUTCOME | HAS_PHASES)
#define PROFILE_LAYOUT_FIELDS (HAS_SHAPE(size) | HAS_NODE | HAS_OUTCOME | HAS_PHASES)

static struct task *task_named(const struct model *model, const char *name) {
    struct index_entry *entry = index_find(&model->tasks, name);
    return entry ? CONTAINER_OF(entry, struct task, entry) : NULL;
}

static struct user *user_named(const struct model *model, const char *name) {
    struct index_entry *entry = name ? index_find(&model->users, name) : NULL;
    return entry ? CONTAINER_OF(entry, struct user, entry) : NULL;
}

void model_done(struct model *model) {
    for (struct index_entry *entry; (entry = index_pop(&model->users));)
        user_free(CONTAINER_OF(entry, struct user, entry));
    for (struct index_entry *entry; (entry = index_pop(&model->tasks));)
        task_free(CONTAINER_OF(entry, struct task, entry));
    fleet_done(&model->fleet);
    *model = (struct model){0};
}

uint8_t model_weight_percent(const struct model *model) {
    return model->weight_percent > 0 ? model->weight_percent : DEFAULT_WEIGHT_PERCENT;
}

bool model_is_empty(const struct model *model) {
    return model->tasks.count == 0 && model->fleet.nodes.count == 0;
}

const struct task *model_find_task(const struct model *model, const char *name) {
    return task_named(model, name);
}

static void follow_merges(const struct model *model, struct task *task) {
    if (task->merges_seen != model->fleet.n_merged) {
        task_make_profiles(task);
        task_join_profiles(task);
        task->merges_seen = model->fleet.n_merged;
    }
}

void model_catch_up(struct model *model, const char *name) {
    struct task *task = task_named(model, name);

    if (task) {
        task_make_profiles(task);
        follow_merges(model, task);
    }
}

struct evidence model_evidence(const struct model *model, const char *task, const char *user) {
    return (struct evidence){
        .task = task_named(model, task),
        .user = user_named(model, user),
        .site_caution = model->site_caution,
    };
}

double model_last_two(const struct model *model, const struct run *run, enum quantity quantity) {
    struct evidence evidence = model_evidence(model, run->task, run->user);

    if (run->user)
        return evidence.user ? ring_mean_of_newest(&evidence.user->ring, quantity, 2) : UNKNOWN;
    return evidence.task ? ring_mean_of_newest(&evidence.task->ring, quantity, 2) : UNKNOWN;
}

/* An ordinary user's run on an unknown node is taken as on no node, so that it creates none. */
static uint32_t fields_added(const struct model *model, const struct run *run, uint32_t had) {
    uint32_t added = run_fields(run) & ~had;

    if ((added & HAS_NODE) && run->untrusted && !fleet_find_class(&model->fleet, run->node))
        added &= ~(uint32_t)HAS_NODE;
    return added;
}

bool model_has_run(const struct model *model, const struct run *run) {
    const struct task *task = task_named(model, run->task);

    return task && fields_added(model, run, task_find_id(task, run->id).fields) == 0;
}

bool model_has_phases(const struct model *model, const char *name, const char *id) {
    const struct task *task = task_named(model, name);

    return task && (task_find_id(task, id).fields & HAS_PHASES);
}

static bool has_whole_time_on_a_node(const struct sample *sample) {
    return sample->class && known(sample->value[QUANTITY_TIME]) &&
           !sample_is_cut_short(sample, QUANTITY_TIME);
}

static bool is_same_work(const struct setting *a, const struct setting *b) {
    return same_figure(a->cores, b->cores) && known_or(a->gpus, 0) == known_or(b->gpus, 0) &&
           a->node_count == b->node_count &&
           (same_figure(a->size, b->size) ||
            fabs(a->size - b->size) <= SAME_SIZE_TOLERANCE * a->size);
}

/* Compares the run with the task's newest run of the same work on another class. */
static void learn_node_speeds(const struct task *task, const struct sample *sample) {
    struct setting here = sample_setting(sample);

    if (task->has_untrusted || !has_whole_time_on_a_node(sample))
        return;

    for (size_t i = task->ring.count; i-- > 0;) {
        const struct sample *other = task->ring.samples[i];
        struct setting there = sample_setting(other);

        if (there.class == here.class || !has_whole_time_on_a_node(other) ||
            !is_same_work(&here, &there))
            continue;

        const struct series *series = &task->series[QUANTITY_TIME];
        struct place from = series_place(series, there), to = series_place(series, here);
        struct move move = series_move(series, QUANTITY_TIME, other, &from, &to);
        double expected_s = other->value[QUANTITY_TIME] * move.node * move.cores;
        class_learn_speeds(class_resolve(sample->class), class_resolve(other->class),
                           sample_usage(other, &there).cpu_share,
                           log(sample->value[QUANTITY_TIME] / expected_s));
        return;
    }
}

static struct user *ensure_user(struct model *model, const char *name) {
    struct user *user = user_named(model, name);

    if (!user) {
        user = user_new(name);
        index_insert(&model->users, &user->entry);
    }
    return user;
}

static struct user *ensure_owner(struct model *model, const struct task *task) {
    CLEANUP(freep) char *name = must(strndup(task->entry.name, strcspn(task->entry.name, "/")));

    return ensure_user(model, name);
}

static void add_to_user(struct model *model, const char *name, struct sample *sample) {
    ring_insert(&ensure_user(model, name)->ring, sample, USER_RING_RUNS);
}

static void drop_from_users(struct model *model, const struct task *task, const uint64_t *id_key) {
    INDEX_FOREACH (entry, &model->users)
        ring_drop(&CONTAINER_OF(entry, struct user, entry)->ring, task, id_key);
}

/* Nothing ends after it is reported, and a run that does not say is the task's newest. */
static double place_in_time(const struct task *task, const struct run *run,
                            struct arrival arrival) {
    const struct ring *ring = &task->ring;

    if (known(run->ended_at) || arrival.may_be_old)
        return fmin(run->ended_at, arrival.at);
    return ring->count > 0 ? fmax(arrival.at, ring->samples[ring->count - 1]->at) : arrival.at;
}

/* Whether the task's newest run began after this one ended. Runs that overlap arrive in any order.
 */
static bool is_superseded(const struct task *task, const struct sample *sample) {
    const struct sample *newest =
        task->ring.count > 0 ? task->ring.samples[task->ring.count - 1] : NULL;

    return newest && sample->at < newest->at - sample_duration_s(newest);
}

static void add_run(struct model *model, struct task *task, const struct run *run,
                    struct sample *sample) {
    /* The past says nothing of how good today's bounds are, or how fast today's nodes. */
    bool superseded = is_superseded(task, sample);

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        if (known(sample->value[quantity]) && !superseded)
            review_run(model, task, user_named(model, run->user), quantity, sample, run);
    if (!superseded)
        learn_node_speeds(task, sample);

    energy_teach_class(sample);

    task_add_sample(task, sample, superseded);
    if (run->user || run->reporter)
        add_to_user(model, run->user ? run->user : run->reporter, sample);
}

/* Completes a kept run with the fields that a second record `added`. */
static void amend_run(struct model *model, struct task *task, struct sample *sample,
                      const struct run *run, uint32_t added, struct node_class *class) {
    struct node_class *old_class = class_resolve(sample->class);
    struct node_class *new_class = old_class ? old_class : class;
    uint64_t older_on_old = task_older_runs(task, old_class);
    uint64_t older_on_new = task_older_runs(task, new_class);
    bool had_memory = known(sample->value[QUANTITY_MEMORY]);

    /* Saying "ok" only spells out what was assumed. */
    if (run->outcome == OUTCOME_OK)
        added &= ~(uint32_t)HAS_OUTCOME;
    sample_fill(sample, run, class);

    if (!had_memory && known(sample->value[QUANTITY_MEMORY]))
        review_late_memory(model, task, user_named(model, run->user), sample, run);
    if (added & HAS_NODE)
        learn_node_speeds(task, sample);
    energy_teach_class(sample);
    if (added & HAS_USER) {
        if (sample->references > 1)
            drop_from_users(model, task, &sample->id_key);
        add_to_user(model, run->user, sample);
    }
    if (added & (TIME_FIELDS | MEMORY_FIELDS))
        task_relearn_series(task);

    if (added & PROFILE_LAYOUT_FIELDS) {
        task_relearn_profile(task, old_class, older_on_old);
        if (new_class != old_class)
            task_relearn_profile(task, new_class, older_on_new);
    } else if (profile_accepts(sample) && (added & (HAS_MEASURES | TIME_FIELDS)))
        profile_amend(task_ensure_profile(task, old_class), sample, added & HAS_MEASURES);
}

static struct task *ensure_task(struct model *model, const char *name) {
    struct task *task = task_named(model, name);

    if (!task) {
        task = task_new(name);
        index_insert(&model->tasks, &task->entry);
    }
    return task;
}

bool model_observe(struct model *model, const struct run *run, double arrived_at) {
    return model_observe_arrival(model, run, (struct arrival){arrived_at});
}

bool model_observe_arrival(struct model *model, const struct run *run, struct arrival arrival) {
    assert(run->task && run->id);

    struct task *task = ensure_task(model, run->task);
    follow_merges(model, task);

    struct id_record id = task_find_id(task, run->id);
    if (id.fields == ID_FORGOTTEN && id.stamp > 0 && arrival.stamp >= id.stamp)
        id.fields = 0;
    if (id.fields != ID_FORGOTTEN && arrival.stamp > id.stamp)
        id.stamp = arrival.stamp;

    bool duplicate = id.fields != 0;
    uint32_t added = fields_added(model, run, id.fields);
    struct node_class *class =
        added & HAS_NODE ? fleet_ensure_class(&model->fleet, run->node) : NULL;

    if (run->untrusted && added != 0 && !task->has_untrusted) {
        task->has_untrusted = true;
        ensure_owner(model, task)->untrusted_tasks++;
    }
    id.fields |= added;
    task_store_id(task, id);

    if (duplicate) {
        struct sample *sample = task_find_sample(task, id.key);
        if (sample && added != 0) {
            task_make_profiles(task);
            amend_run(model, task, sample, run, added, class);
        }
        return true;
    }

    model->runs++;
    task->runs++;
    task->last_ended_at = fmax(task->last_ended_at, known_or(run->ended_at, arrival.at));
    if (run->outcome == OUTCOME_FAILED || run->outcome == OUTCOME_CANCELLED)
        return false;

    struct sample *sample = sample_new(task, id.key, run, class, place_in_time(task, run, arrival));
    sample->weight_percent = model_weight_percent(model);
    add_run(model, task, run, sample);
    sample_unref(sample);
    return false;
}

uint64_t model_forget(struct model *model, const char *name) {
    struct task *task = task_named(model, name);
    if (!task)
        return 0;

    drop_from_users(model, task, NULL);
    if (task->has_untrusted)
        ensure_owner(model, task)->untrusted_tasks--;

    uint64_t runs = task->runs;
    model->runs -= runs;
    index_remove(&model->tasks, &task->entry);
    task_free(task);
    return runs;
}

uint64_t model_forget_before(struct model *model, const char *name, int64_t stamp) {
    struct task *task = task_named(model, name);

    if (!task || task_newest_stamp(task) < stamp)
        return model_forget(model, name);

    model_catch_up(model, name);

    uint64_t forgotten = task->runs - task_keep_from(task, stamp);
    task->runs -= forgotten;
    model->runs -= forgotten;
    INDEX_FOREACH (entry, &model->users)
        task_prune_ring(task, &CONTAINER_OF(entry, struct user, entry)->ring);
    return forgotten;
}

bool model_has_id(const struct model *model, const char *name, const char *id) {
    const struct task *task = task_named(model, name);
    uint32_t fields = task ? task_find_id(task, id).fields : 0;

    return fields != 0 && fields != ID_FORGOTTEN;
}

bool model_forget_run(struct model *model, const char *name, const char *id) {
    if (!model_has_id(model, name, id))
        return false;

    struct task *task = task_named(model, name);
    struct id_record record = task_find_id(task, id);

    model_catch_up(model, name);
    task_store_id(task, (struct id_record){record.key, .fields = ID_FORGOTTEN});
    task->runs--;
    model->runs--;
    drop_from_users(model, task, &record.key);
    task_drop_sample(task, record.key);
    return true;
}

bool model_forget_run_before(struct model *model, const char *name, const char *id, int64_t stamp) {
    struct task *task = ensure_task(model, name);
    struct id_record record = task_find_id(task, id);

    if (record.stamp >= stamp)
        return false;

    bool had_run = model_forget_run(model, name, id);
    task_store_id(task, (struct id_record){record.key, stamp, ID_FORGOTTEN});
    return had_run;
}

void model_forget_user(struct model *model, const char *name) {
    CLEANUP(buffer_done) struct buffer prefix = {0};

    buffer_printf(&prefix, "%s/", name);
    model_forget(model, buffer_string(&prefix));
    for (struct index_entry *entry;
         (entry = index_next(&model->tasks, prefix.data)) && task_name_is_of(entry->name, name);)
        model_forget(model, entry->name);

    struct user *user = user_named(model, name);
    if (user) {
        index_remove(&model->users, &user->entry);
        user_free(user);
    }
}

const struct user *model_find_user(const struct model *model, const char *name) {
    return user_named(model, name);
}

bool task_name_is_of(const char *task, const char *user) {
    size_t length = strlen(user);

    return strncmp(task, user, length) == 0 && task[length] == '/';
}
