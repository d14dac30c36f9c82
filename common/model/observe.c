/* How a record changes the model: as a new run, as more about a known one, or as its correction.
 * docs/design/records.md gives the rules. */
#include <assert.h>

#include "common/model/model-private.h"
#include "common/model/puller.h"
#include "common/model/run-power.h"
#include "common/records/merge.h"

/* While the scheduler's records come at least this often, a wrapper's record waits for its job's.
 */
#define SCHEDULER_SILENCE_S 86400.0

static struct node_class *known_class_of(const struct model *model, const struct run *run) {
    if (run->class)
        return fleet_find_any_class(&model->fleet, run->class);
    return run->node ? fleet_find_class(&model->fleet, run->node) : NULL;
}

/* An ordinary user's run on an unknown node is taken as on no node, so that it creates none. */
static field_set fields_added(const struct model *model, const struct run *run, field_set had) {
    field_set added = run_fields(run) & ~had;

    if ((added & HAS_NODE) && (run->untrusted || run->class) && !known_class_of(model, run))
        added &= ~HAS_NODE;
    return added;
}

static void add_to_user(struct model *model, const char *name, struct sample *sample) {
    user_add_sample(model_ensure_user(model, name), sample);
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

/* Scores what would have been predicted for the run. `had` is what the ring has of it, or NULL. */
static void evaluate(struct model *model, struct task *task, const struct run *run,
                     const struct sample *sample, const struct sample *had, struct puller puller) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        if (!known(sample_truth(sample, quantity)) || (had && known(sample_truth(had, quantity))))
            continue;

        struct scoreboard *board = task->has_untrusted ? NULL : &model->scoreboards[quantity];
        struct evaluation evaluation =
            predictor_evaluate(&model->predictor, task, model_user_named(model, run->user),
                               quantity, sample, run, puller);

        struct scorecard cards[N_PREDICTORS] = {0};
        scoreboard_add(board, cards, &evaluation.issued, model_last_two(model, run, quantity));
        task_scores_add(&model->task_scores, task, quantity, cards);
        if (board)
            coverage_curve_add(&board->curve, &evaluation.issued);
        if (board && evaluation.other.confidence != evaluation.issued.confidence)
            coverage_curve_add(&board->curve, &evaluation.other);
    }
}

static void learn_run(struct model *model, struct task *task, const struct run *run,
                      struct sample *sample) {
    bool is_late = is_superseded(task, sample);
    struct puller puller = model_admit_puller(model, run);

    /* The past says nothing of how good today's bounds are, or how fast today's nodes. */
    if (!is_late) {
        evaluate(model, task, run, sample, NULL, puller);
        predictor_learn_speeds(&model->predictor, task, sample, puller);
    }
    predictor_add_run(task, sample, is_late);
    run_power_teach_class(task, sample, puller);
    if (run->user || run->reporter)
        add_to_user(model, run->user ? run->user : run->reporter, sample);
}

/* Completes a run of the ring with the fields that a second record `added`. */
static void amend_run(struct model *model, struct task *task, struct sample *sample,
                      const struct run *run, field_set added, struct node_class *class) {
    struct puller puller = model_admit_puller(model, run);
    struct run had = sample_as_run(sample);
    struct sample *completed =
        sample_new(task->name, sample->id_key, &had, sample->class, sample->at);

    /* On a copy, since a run must not count towards the bound that it is judged against. */
    sample_inherit(completed, sample);
    sample_fill(completed, run, class);
    evaluate(model, task, run, completed, sample, puller);
    sample_unref(completed);

    predictor_amend_run(task, sample, run, class, added);
    if (added & HAS_NODE)
        predictor_learn_speeds(&model->predictor, task, sample, puller);
    run_power_teach_class(task, sample, puller);
    if (added & HAS_USER) {
        user_drop_sample(sample);
        add_to_user(model, run->user, sample);
    }
}

/* A record, and what it is about. */
struct observation {
    struct model *model;
    struct task *task;
    const struct run *run;
    struct arrival arrival;
    struct node_class *class;
    uint64_t key;
};

static struct sample *make_sample(const struct observation *seen, const struct run *run,
                                  struct node_class *class, double at) {
    struct sample *sample = sample_new(seen->task->name, seen->key, run, class, at);

    sample->weight_percent = model_weight_percent(seen->model);
    /* Only a migrated run names its class, and the class's curve was migrated with it. */
    sample->has_taught_power = seen->run->class != NULL;
    return sample;
}

/* Until then nothing tells how much of the job the wrapper has seen. */
static bool awaits_scheduler(const struct observation *seen, const struct run *run) {
    return run->recorder == RECORDER_WRAPPER && !run->replaces && seen->task->ids.jobs.count > 0 &&
           seen->arrival.at < seen->model->scheduler_heard_at + SCHEDULER_SILENCE_S;
}

/* It teaches no fit and no limit, but it did hold its nodes. */
static void note_failed_run(struct model *model, struct task *task, const struct run *run,
                            struct sample *sample, const struct sample *had) {
    if (!is_superseded(task, sample))
        evaluate(model, task, run, sample, had, model_admit_puller(model, run));
    predictor_add_unlearned_run(task, sample);
    if (run->user || run->reporter)
        add_to_user(model, run->user ? run->user : run->reporter, sample);
}

/* `had` is what the task had of the run, or NULL. */
static void keep_sample(const struct observation *seen, const struct run *run,
                        struct sample *sample, const struct sample *had) {
    if (!outcome_teaches(run->outcome))
        note_failed_run(seen->model, seen->task, run, sample, had);
    else if (awaits_scheduler(seen, run))
        predictor_add_unlearned_run(seen->task, sample);
    else
        learn_run(seen->model, seen->task, run, sample);
}

static void add_new_run(const struct observation *seen, const struct run *run) {
    struct sample *sample =
        make_sample(seen, run, seen->class, place_in_time(seen->task, run, seen->arrival));

    model_count_runs(seen->model, seen->task, 1);
    keep_sample(seen, run, sample, NULL);
    sample_unref(sample);
}

static void fill_in(const struct observation *seen, field_set added) {
    struct sample *sample = task_find_sample(seen->task, seen->key);

    if (!sample || added == 0)
        return;
    if (ring_find(&seen->task->ring, seen->key))
        amend_run(seen->model, seen->task, sample, seen->run, added, seen->class);
    else
        sample_fill(sample, seen->run, seen->class);
}

static bool is_older_than_ring(const struct ring *ring, double at) {
    return ring->count == TASK_RING_RUNS && at < ring->samples[0]->at;
}

/* Puts `run` in the place of what the task has of it, which `old` is unless that has left. What the
 * old one taught of nodes and bounds stays until a rebuild, so it is not taught again. */
static void revise_run(const struct observation *seen, struct run run, const struct sample *old,
                       struct node_class *class) {
    struct model *model = seen->model;
    struct task *task = seen->task;
    bool was_learned = ring_find(&task->ring, seen->key);
    bool was_judged = was_learned || (old && !outcome_teaches(old->outcome));
    double at = old && !known(run.ended_at) ? old->at : place_in_time(task, &run, seen->arrival);

    run.id = old ? old->id : seen->run->id;
    run.submission = seen->run->submission;

    struct sample *sample = make_sample(seen, &run, class, at);
    const struct user *had_it = old ? old->user : NULL;

    if (old) {
        sample_inherit(sample, old);
        sample->has_taught_power = old->has_taught_power;
        sample->paired_with = old->paired_with;
        user_drop_sample(old);
    }
    run.task = seen->run->task;
    run.reporter = seen->run->reporter;
    run.user = had_it && !(run_overrules(seen->run) && seen->run->user) ? had_it->entry.name
                                                                        : seen->run->user;

    if (was_learned && outcome_teaches(run.outcome)) {
        struct puller puller = model_admit_puller(model, &run);

        evaluate(model, task, &run, sample, old, puller);
        predictor_replace_run(task, sample);
        run_power_teach_class(task, sample, puller);
        if (run.user)
            add_to_user(model, run.user, sample);
    } else {
        predictor_drop_run(task, seen->key);
        if (is_older_than_ring(&task->ring, at))
            predictor_add_old_run(task, sample);
        else
            keep_sample(seen, &run, sample, was_judged ? sample : NULL);
    }
    sample_unref(sample);
}

/* The parts that came first stop being runs of their own. `job` gains their peak of memory. */
static void absorb_parts(const struct observation *seen, uint64_t job_key, struct run *job) {
    struct task *task = seen->task;
    bool all_were_kept = true;

    for (uint64_t key; (key = ids_take_part(&task->ids, job_key)) != 0;) {
        const struct sample *sample = task_find_sample(task, key);

        if (!id_is_live(ids_find(&task->ids, key)) || ids_has_whole_job(&task->ids, key) ||
            (sample && fabs(sample->ended_at - job->ended_at) > SAME_JOB_S))
            continue;
        if (sample && !job->replaces) {
            struct run part = sample_as_run(sample);

            *job = run_merge(job, &part, true);
        }
        all_were_kept &= model_drop_run(seen->model, task, key);
        ids_remove(&task->ids, key);
    }
    if (!all_were_kept)
        model_prune_users(seen->model, task);
}

static double last_end(const struct task *task) {
    double last = 0;

    TASK_FOREACH_RING (ring, task)
        if (ring->count > 0)
            last = fmax(last, ring->samples[ring->count - 1]->at);
    return last;
}

static void correct_run(const struct observation *seen, bool is_known) {
    struct run run = *seen->run;

    intmap_put(&seen->task->ids.corrections, seen->key,
               correction_order(seen->arrival.stamp, seen->arrival.origin));
    absorb_parts(seen, seen->key, &run);
    if (is_known)
        revise_run(seen, run, task_find_sample(seen->task, seen->key), seen->class);
    else
        add_new_run(seen, &run);
    seen->task->last_ended_at = last_end(seen->task);
}

static bool is_of_a_part(const struct task *task, const struct run *run, uint64_t key) {
    return id_key_of_job(run) != 0 || ids_has_had_parts(&task->ids, key);
}

static void merge_into_run(const struct observation *seen, const struct run *run,
                           const struct sample *old) {
    struct run had = sample_as_run(old);
    bool moves_it =
        seen->class && run->recorder == RECORDER_SCHEDULER && had.recorder != RECORDER_SCHEDULER;

    revise_run(seen, run_merge(&had, run, is_of_a_part(seen->task, run, seen->key)), old,
               moves_it || !old->class ? seen->class : old->class);
}

static void take_schedulers_record(const struct observation *seen, bool is_known) {
    struct task *task = seen->task;
    struct run run = *seen->run;

    seen->model->scheduler_heard_at = fmax(seen->model->scheduler_heard_at, seen->arrival.at);
    ids_add_job(&task->ids, seen->key,
                (struct job_summary){true, run.outcome, run.ended_at, run.measures.duration_s});
    run.outcome = ids_find_job(&task->ids, seen->key).outcome;
    absorb_parts(seen, id_key_of_first_job(run.id), &run);

    const struct sample *old = task_find_sample(task, seen->key);
    if (!is_known)
        add_new_run(seen, &run);
    else if (old)
        merge_into_run(seen, &run, old);
    else
        revise_run(seen, run, NULL, seen->class);
}

static void take_other_record(const struct observation *seen, bool is_known, field_set added) {
    const struct sample *old = is_known ? task_find_sample(seen->task, seen->key) : NULL;
    uint64_t job = id_key_of_job(seen->run);

    if (job != 0)
        ids_add_part(&seen->task->ids, job, seen->key);
    if (!is_known)
        add_new_run(seen, seen->run);
    else if (old && old->recorder == RECORDER_SCHEDULER)
        merge_into_run(seen, seen->run, old);
    else
        fill_in(seen, added);
}

static double end_of_job(const struct task *task, uint64_t key) {
    const struct sample *sample = task_find_sample(task, key);

    return sample ? sample->ended_at : ids_find_job(&task->ids, key).ended_at;
}

/* A part of a job that has been recorded whole, or forgotten, is no run of its own. */
static struct id_record find_subject(const struct task *task, const struct run *run) {
    uint64_t job = id_key_of_job(run);

    if (job == 0 || fabs(run->ended_at - end_of_job(task, job)) > SAME_JOB_S)
        return ids_find(&task->ids, id_key_of_run(run));

    struct id_record whole = ids_find(&task->ids, job);
    return ids_has_whole_job(&task->ids, job) || whole.fields == ID_FORGOTTEN
               ? whole
               : task_find_id(task, run->id);
}

static bool changes_job(const struct task *task, const struct run *run, uint64_t key) {
    const struct sample *sample = task_find_sample(task, key);
    struct job_summary job = ids_find_job(&task->ids, key);

    if (run->recorder == RECORDER_SCHEDULER &&
        (!job.exists || outcome_worse(job.outcome, run->outcome) != job.outcome))
        return true;
    if (!job.exists || !sample)
        return false;
    if (id_key_of_job(run) == key && !ids_has_had_parts(&task->ids, key))
        return true;

    struct run had = sample_as_run(sample);
    struct run merged = run_merge(&had, run, is_of_a_part(task, run, key));
    return !figures_equal(had.job_request.all, merged.job_request.all, N_REQUEST_FIGURES) ||
           !figures_equal(had.measures.all, merged.measures.all, N_MEASURES) ||
           !same_figure(had.least_memory_bytes, merged.least_memory_bytes) ||
           had.borrowed != merged.borrowed || had.script_key != merged.script_key;
}

bool model_has_run(const struct model *model, const struct run *run) {
    const struct task *task = model_task_named(model, run->task);
    struct id_record id = task ? find_subject(task, run) : (struct id_record){0};

    if (id.fields == 0 || id.fields == ID_FORGOTTEN)
        return id.fields == ID_FORGOTTEN;
    if (run->replaces || ids_find_correction(&task->ids, id.key))
        return !run->replaces;
    return fields_added(model, run, id.fields) == 0 && !changes_job(task, run, id.key);
}

bool model_observe(struct model *model, const struct run *run, double arrived_at) {
    return model_observe_arrival(model, run, (struct arrival){arrived_at});
}

static bool is_overruled(const struct observation *seen, struct id_record id) {
    uint64_t correction = ids_find_correction(&seen->task->ids, id.key);

    if (id.fields == ID_FORGOTTEN)
        return true;
    return seen->run->replaces
               ? correction > correction_order(seen->arrival.stamp, seen->arrival.origin)
               : correction != 0;
}

/* The run's id as this record leaves it. One from the stamp of a forgetting on starts it afresh,
 * but a part never does that to its job. */
static struct id_record stamp_subject(struct task *task, const struct run *run, int64_t stamp) {
    struct id_record id = find_subject(task, run);

    if (id_key_of_job(run) == id.key)
        return id;
    if (id.fields == ID_FORGOTTEN && id.stamp > 0 && stamp >= id.stamp) {
        ids_remove(&task->ids, id.key);
        id.fields = 0;
    }
    if (id.fields != ID_FORGOTTEN && stamp > id.stamp)
        id.stamp = stamp;
    return id;
}

static void mark_untrusted(struct model *model, struct task *task) {
    if (task->has_untrusted)
        return;

    struct user *owner = model_ensure_owner(model, task);
    owner->untrusted_tasks++;
    owner->untrusted_bytes += (double)task->residence.bytes;
    task->has_untrusted = true;
}

static bool observe(struct model *model, struct task *task, const struct run *run,
                    struct arrival arrival) {
    struct id_record id = stamp_subject(task, run, arrival.stamp);
    struct observation seen = {model, task, run, arrival, .key = id.key};
    bool is_known = id.fields != 0;
    field_set added = fields_added(model, run, run->replaces ? 0 : id.fields);

    predictor_follow_merges(task, model->fleet.n_merged);
    if (is_overruled(&seen, id) ||
        (is_known && !run->replaces && added == 0 && !changes_job(task, run, id.key))) {
        ids_store(&task->ids, id);
        return true;
    }

    id.fields = run->replaces ? added : id.fields | added;
    ids_store(&task->ids, id);
    if (run->untrusted)
        mark_untrusted(model, task);
    seen.class = known_class_of(model, run);
    if (!seen.class && (added & HAS_NODE))
        seen.class = fleet_ensure_class(&model->fleet, run->node);
    if (!is_known || (run_overrules(run) && known(run->ended_at)))
        task->last_ended_at = fmax(task->last_ended_at, known_or(run->ended_at, arrival.at));

    if (run->replaces)
        correct_run(&seen, is_known);
    else if (run->recorder == RECORDER_SCHEDULER)
        take_schedulers_record(&seen, is_known);
    else
        take_other_record(&seen, is_known, added);
    return is_known;
}

bool model_observe_arrival(struct model *model, const struct run *run, struct arrival arrival) {
    assert(run->task && run->id);

    struct task *task = model_ensure_task(model, run->task);
    bool was_known = observe(model, task, run, arrival);

    model_note_change(model, task);
    return was_known;
}
