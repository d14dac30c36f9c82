#include "daemon/state/replica-state.h"

#include "common/base/alloc.h"
#include "common/wire/records.h"
#include "daemon/state/wrapped-trace.h"

void replica_state_done(struct replica_state *replica) {
    cutoffs_done(&replica->forgotten);
    cutoffs_done(&replica->erased);
    cutoffs_done(&replica->withdrawn);
    node_history_done(&replica->nodes);
    unfinished_done(&replica->unfinished);
}

int64_t replica_state_user_cutoff(const struct replica_state *replica, const char *user) {
    return cutoff_of_user(&replica->erased, user);
}

int64_t replica_state_owner_cutoff(const struct replica_state *replica, const char *task) {
    return cutoff_of_owner(&replica->erased, task);
}

int64_t replica_state_task_cutoff(const struct replica_state *replica, const char *task) {
    return stamp_later(cutoff_of(&replica->forgotten, task),
                       replica_state_owner_cutoff(replica, task));
}

void replica_state_withdraw_run(struct replica_state *replica, const char *task, uint64_t id_key,
                                int64_t stamp) {
    char name[ID_HASH_SIZE];

    id_hash_encode(id_key_in_task(task, id_key), name);
    cutoff_raise(&replica->withdrawn, name, stamp);
}

static int64_t run_cutoff(const struct replica_state *replica, const char *task, uint64_t id_key) {
    char name[ID_HASH_SIZE];

    id_hash_encode(id_key_in_task(task, id_key), name);
    return cutoff_of(&replica->withdrawn, name);
}

bool replica_state_record_counts(const struct replica_state *replica, const struct run *run,
                                 int64_t stamp) {
    uint64_t job = id_key_of_job(run);

    return stamp >= replica_state_task_cutoff(replica, run->task) &&
           stamp >= run_cutoff(replica, run->task, id_key_of_run(run)) &&
           (job == 0 || stamp >= run_cutoff(replica, run->task, job));
}

static struct run with_source(const struct run *given, const struct source *source) {
    struct run run = *given;

    run.reporter = *source->user ? source->user : NULL;
    run.untrusted = !source->trusted;
    return run;
}

/* Which of a run's records is the second depends on arrival, so among replicas each names its node.
 */
static bool names_its_node(const struct model *model, const struct run *run, bool is_shared) {
    if (!run->node || run->untrusted)
        return false;
    if (is_shared || run_overrules(run) || fleet_find_class(&model->fleet, run->node))
        return true;

    const struct task *task = model_find_task(model, run->task);
    return !task || !(task_find_id(task, run->id).fields & HAS_NODE);
}

/* Only the node history may make a node. One that was removed after the run stays so. */
static bool learn(struct model *model, struct run run, struct arrival arrival) {
    if (run.node && !fleet_find_class(&model->fleet, run.node))
        run.node = NULL;
    return !model_observe_arrival(model, &run, arrival);
}

/* A run that is forgotten by the time it comes leaves its node, as it would have otherwise. */
static bool record(struct replica_state *replica, struct model *model, const struct run *given,
                   const struct event_meta *meta) {
    struct arrival arrival = {meta->source.at, meta->order.stamp, meta->may_be_old,
                              meta->order.origin};
    struct run run = with_source(given, &meta->source);

    if (arrival.stamp < replica_state_owner_cutoff(replica, run.task))
        return false;
    if (!meta->source.makes_no_node && names_its_node(model, &run, meta->is_shared))
        node_history_use(&replica->nodes, &model->fleet, run.node, meta->order);
    return arrival.stamp >= cutoff_of(&replica->forgotten, run.task) && learn(model, run, arrival);
}

/* The job is dropped, unless it has to wait for its wrapper. Whether a wrapped run exists is the
 * wrapper's record's business alone, so its trace has no stamp. */
static struct job_progress finish(struct replica_state *replica, struct model *model,
                                  struct unfinished_job *job) {
    json_auto_t *fields = assembly_make_record(&job->assembly);
    struct source source = assembly_source(&job->assembly);
    CLEANUP(run_done) struct run run = {0};
    struct job_progress progress = {0};
    struct error ignored;

    if (job->assembly.is_wrapped && !wrapped_trace_pad_to_run(model, fields))
        return (struct job_progress){.is_held = true};

    /* Sums past a run's limits would have been refused from one daemon's streams too. */
    bool is_sound = run_decode(fields, &run, &ignored) == 0 && run.id;
    if (is_sound && job->assembly.is_wrapped)
        learn(model, with_source(&run, &source), (struct arrival){source.at});
    else if (is_sound)
        progress.is_new_run =
            record(replica, model, &run, &(struct event_meta){source, {source.stamp}, true, true});
    unfinished_drop(&replica->unfinished, job);
    return progress;
}

bool replica_state_observe(struct replica_state *replica, struct model *model,
                           const struct run *run, const struct event_meta *meta) {
    bool is_new = record(replica, model, run, meta);
    struct unfinished_jobs *table = &replica->unfinished;

    if (run->replaces)
        replica_state_withdraw_run(replica, run->task, id_key_of_run(run), meta->order.stamp);
    for (struct unfinished_job *job = unfinished_next(table, run->task, run->id, NULL), *next; job;
         job = next) {
        next = unfinished_next(table, run->task, run->id, job);
        /* A record with progress is from a daemon that had the whole trace. */
        if (progress_total(&run->progress) > 0 && job->assembly.stamp <= meta->order.stamp)
            unfinished_drop(table, job);
        else if (assembly_missing_ranks(&job->assembly) == 0)
            finish(replica, model, job);
    }
    return is_new;
}

struct job_progress replica_state_add_part(struct replica_state *replica, struct model *model,
                                           const struct job_part *part,
                                           const struct source *source) {
    bool is_forgotten =
        source->stamp < replica_state_task_cutoff(replica, json_word(part->fields, "task"));
    struct unfinished_job *job =
        is_forgotten ? NULL : unfinished_add(&replica->unfinished, part, source);
    struct job_progress progress = {job ? assembly_missing_ranks(&job->assembly)
                                        : (size_t)part->job_ranks};

    if (job && progress.missing_ranks == 0)
        progress = finish(replica, model, job);
    unfinished_make_room(&replica->unfinished);
    return progress;
}

void serialize_replica_state(struct serializer *serializer, struct replica_state *replica) {
    serialize_cutoffs(serializer, &replica->forgotten);
    serialize_cutoffs(serializer, &replica->erased);
    serialize_cutoffs(serializer, &replica->withdrawn);
    serialize_node_history(serializer, &replica->nodes);
    serialize_unfinished(serializer, &replica->unfinished);
}
