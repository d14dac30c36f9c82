#include "common/model/model-private.h"

#include <stdlib.h>

#include "common/base/alloc.h"

struct user *model_user_named(const struct model *model, const char *name) {
    struct index_entry *entry = name ? index_find(&model->users, name) : NULL;
    return entry ? CONTAINER_OF(entry, struct user, entry) : NULL;
}

void model_done(struct model *model) {
    for (struct index_entry *entry; (entry = index_pop(&model->users));)
        predictor_free_user(CONTAINER_OF(entry, struct user, entry));
    model_free_tasks(model);
    task_scores_done(&model->task_scores);
    predictor_done(&model->predictor);
    fleet_done(&model->fleet);
    *model = (struct model){0};
}

uint8_t model_weight_percent(const struct model *model) {
    return model->weight_percent > 0 ? model->weight_percent : DEFAULT_WEIGHT_PERCENT;
}

const struct task *model_find_task(const struct model *model, const char *name) {
    return model_task_named(model, name);
}

const struct task *model_find_task_with_runs(const struct model *model, const char *name) {
    const struct task *task = model_task_named(model, name);

    return task && task->runs > 0 ? task : NULL;
}

void model_catch_up(struct model *model, const char *name) {
    struct task *task = model_task_named(model, name);

    if (task && predictor_catch_up(task, model->fleet.n_merged))
        model_note_change(model, task);
}

static struct user *owner_of(const struct model *model, const char *task) {
    char name[LIMIT_NAME_BYTES + 1] = "";

    memcpy(name, task, min_size(strcspn(task, "/"), LIMIT_NAME_BYTES));
    return model_user_named(model, name);
}

struct evidence model_evidence(const struct model *model, const struct question *question) {
    struct evidence evidence = {&model->predictor, model_task_named(model, question->task),
                                model_user_named(model, question->user), !question->user};

    if (!question->user && !(evidence.task && evidence.task->runs > 0))
        evidence.user = strchr(question->task, '/') ? owner_of(model, question->task)
                                                    : model_user_named(model, question->asker);
    return evidence;
}

void model_predict(const struct model *model, const struct question *question,
                   struct prediction *prediction, struct phase_cost phases[static LIMIT_PHASES]) {
    struct evidence evidence = model_evidence(model, question);

    predictor_predict(&evidence, question, prediction, phases);
}

struct remaining_time model_remaining_time(const struct model *model,
                                           const struct question *question,
                                           const struct progress *so_far) {
    struct evidence evidence = model_evidence(model, question);

    return predictor_remaining_time(&evidence, question, so_far);
}

double model_last_two(const struct model *model, const struct run *run, enum quantity quantity) {
    const struct user *user = model_user_named(model, run->user);
    const struct task *task = run->user ? NULL : model_task_named(model, run->task);

    return user || task ? ring_mean_of_newest(user ? &user->ring : &task->ring, quantity, 2)
                        : UNKNOWN;
}

bool model_has_phases(const struct model *model, const char *name, const char *id) {
    const struct task *task = model_task_named(model, name);

    return task && (task_find_id(task, id).fields & HAS_PHASES);
}

struct user *model_ensure_user(struct model *model, const char *name) {
    struct user *user = model_user_named(model, name);

    if (!user) {
        user = predictor_new_user(name);
        index_insert(&model->users, &user->entry);
    }
    return user;
}

struct user *model_ensure_owner(struct model *model, const struct task *task) {
    CLEANUP(freep) char *name = must(strndup(task->entry.name, strcspn(task->entry.name, "/")));

    return model_ensure_user(model, name);
}

void model_count_runs(struct model *model, struct task *task, int64_t change) {
    size_t had_runs = task->runs > 0;

    task->runs += (uint64_t)change;
    model->runs += (uint64_t)change;
    model->tasks_with_runs += (task->runs > 0) - had_runs;
    model->paging.tasks_with_runs += (task->runs > 0) - had_runs;
}

bool model_drop_run(struct model *model, struct task *task, uint64_t key) {
    const struct sample *sample = task_find_sample(task, key);

    if (sample)
        user_drop_sample(sample);
    predictor_drop_run(task, key);
    model_count_runs(model, task, -1);
    return sample != NULL;
}

void model_prune_users(struct model *model, const struct task *task) {
    INDEX_FOREACH (entry, &model->users)
        task_prune_ring(task, &CONTAINER_OF(entry, struct user, entry)->ring);
}

static uint64_t forget_whole(struct model *model, struct task *task) {
    INDEX_FOREACH (entry, &model->users)
        ring_drop(&CONTAINER_OF(entry, struct user, entry)->ring, task->name->key, NULL);
    if (task->has_untrusted) {
        struct user *owner = model_ensure_owner(model, task);

        owner->untrusted_tasks--;
        owner->untrusted_bytes -= (double)task->residence.bytes;
    }

    uint64_t runs = task->runs;
    model_count_runs(model, task, -(int64_t)runs);
    task_scores_clear(&model->task_scores, task);
    model_remove_task(model, task);
    return runs;
}

uint64_t model_forget_before(struct model *model, const char *name, int64_t stamp) {
    struct task *task = model_task_named(model, name);

    if (!task)
        return 0;
    if (ids_newest_stamp(&task->ids) < stamp)
        return forget_whole(model, task);

    model_catch_up(model, name);

    size_t had = task->ids.records.count;
    uint64_t forgotten = task->runs - ids_keep_from(&task->ids, stamp);
    if (task->ids.records.count == had)
        return 0;

    predictor_relearn(task);
    task_scores_clear(&model->task_scores, task);
    model_count_runs(model, task, -(int64_t)forgotten);
    model_prune_users(model, task);
    model_note_change(model, task);
    return forgotten;
}

bool model_has_id(const struct model *model, const char *name, const char *id) {
    const struct task *task = model_task_named(model, name);

    return task && id_is_live(task_find_id(task, id));
}

static void forget_one(struct model *model, struct task *task, uint64_t key, int64_t stamp) {
    if (id_is_live(ids_find(&task->ids, key)))
        model_drop_run(model, task, key);
    ids_forget(&task->ids, key, stamp);
}

static bool forget_run(struct model *model, struct task *task, uint64_t key, int64_t stamp) {
    bool had_run = id_is_live(ids_find(&task->ids, key));

    predictor_follow_merges(task, model->fleet.n_merged);
    for (uint64_t part; (part = ids_take_part(&task->ids, key)) != 0;)
        if (!ids_find_correction(&task->ids, part))
            forget_one(model, task, part, stamp);
    forget_one(model, task, key, stamp);
    model_prune_users(model, task);
    return had_run;
}

bool model_forget_run_before(struct model *model, const char *name, const char *id, int64_t stamp) {
    struct task *task = model_ensure_task(model, name);
    bool had_run =
        task_find_id(task, id).stamp < stamp && forget_run(model, task, id_key(id), stamp);

    model_note_change(model, task);
    return had_run;
}

/* A part of a job that is known whole, or forgotten, is no run of its own. */
static bool lacks_retired_run(const struct task *task, const struct retired_run *run) {
    struct id_record id = ids_find(&task->ids, run->key);

    if (run->part_of != 0 && id.fields == 0 && !run->is_forgotten)
        return !ids_has_whole_job(&task->ids, run->part_of) &&
               ids_find(&task->ids, run->part_of).fields != ID_FORGOTTEN;
    return id.fields == 0 || id.stamp < run->stamp;
}

bool model_has_retired_run(const struct model *model, const char *name,
                           const struct retired_run *run) {
    const struct task *task = model_task_named(model, name);

    return task && !lacks_retired_run(task, run);
}

static void retire_run(struct model *model, struct task *task, const struct retired_run *run) {
    struct id_record id = ids_find(&task->ids, run->key);

    if (!id_is_live(id)) {
        ids_remove(&task->ids, run->key);
        id.fields = ID_RETIRED;
        model_count_runs(model, task, 1);
    }
    id.stamp = run->stamp;
    ids_store(&task->ids, id);

    if (run->part_of != 0)
        ids_add_part(&task->ids, run->part_of, run->key);
    /* Where the run itself is here, it still needs the correction. */
    if (run->corrected_at > 0 && id.fields == ID_RETIRED)
        intmap_put(&task->ids.corrections, run->key,
                   correction_order(run->corrected_at, UINT64_MAX));
}

void model_add_retired_run(struct model *model, const char *name, const struct retired_run *run,
                           double last_ended_at) {
    struct task *task = model_ensure_task(model, name);
    bool is_lacking = lacks_retired_run(task, run);

    if (is_lacking && run->is_forgotten)
        forget_run(model, task, run->key, run->stamp);
    else if (is_lacking)
        retire_run(model, task, run);

    if (run->job.exists)
        ids_add_job(&task->ids, run->key, run->job);
    task->last_ended_at = fmax(task->last_ended_at, last_ended_at);
    model_note_change(model, task);
}

const struct user *model_find_user(const struct model *model, const char *name) {
    return model_user_named(model, name);
}

bool task_name_is_of(const char *task, const char *user) {
    size_t length = strlen(user);

    return strncmp(task, user, length) == 0 && task[length] == '/';
}

/* No name has the byte 0xff, since it is not UTF-8. */
const char *task_name_last_of_owner(const char *task, struct buffer *ret) {
    ret->length = 0;
    buffer_printf(ret, "%.*s/\xff", (int)strcspn(task, "/"), task);
    return buffer_string(ret);
}
