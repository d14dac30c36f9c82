#include "daemon/rewrite/compaction.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "daemon/rewrite/summaries.h"
#include "daemon/state/log-state.h"

/* Compacting replays the log twice while writes wait. So a log that takes more than a second to
 * replay is compacted only once this share of it has newly become old. */
#define SMALL_LOG_EVENTS 50000
#define LEAST_SHARE (1.0 / 16)
#define OLD_EVENTS_KEY "old_events_kept"

/* What a row takes beside its texts. */
#define ROW_BYTES 24

/* An old event that may be deleted. Runs and jobs are known by id_key_in_task(). */
struct candidate {
    int64_t position, seq;
    uint64_t origin; /* by order_origin(); 0 for a summary */
    uint64_t run;    /* 0 unless it is a record of one */
    uint64_t job;    /* shared by the records that bear on each other */
    uint32_t bytes;
    bool is_needed;
};

struct compaction {
    struct store *store;
    struct retention retention;
    uint64_t events, old_events;

    struct log_state state;
    struct model model;

    struct candidate *candidates;
    size_t count, capacity;

    /* Sets. */
    struct intmap needed_runs, needed_jobs, retired_runs;
    struct intmap needed_uses;  /* of nodes, by key_of_order() */
    struct intmap retired_seqs; /* the latest, by order_origin() */

    uint64_t deleted;
    int64_t bytes_saved;
};

static void compaction_done(struct compaction *compaction) {
    log_state_done(&compaction->state);
    model_done(&compaction->model);
    free(compaction->candidates);
    intmap_done(&compaction->needed_uses);
    intmap_done(&compaction->needed_runs);
    intmap_done(&compaction->needed_jobs);
    intmap_done(&compaction->retired_runs);
    intmap_done(&compaction->retired_seqs);
}

static bool is_old(const struct compaction *compaction, const struct log_event *event) {
    return event->at < compaction->retention.before &&
           ((double)event->seq <= compaction->retention.published_seq ||
            !store_wrote(compaction->store, event));
}

static int count_event(void *context, const struct log_event *event, UNUSED struct error *error) {
    struct compaction *compaction = context;

    compaction->events++;
    compaction->old_events += is_old(compaction, event) && event->seq > 0 &&
                              strcmp(event->kind, CHANGE_EVENTS_RETIRED) != 0;
    return 0;
}

static uint32_t bytes_of(const struct log_event *event) {
    return (uint32_t)(ROW_BYTES + strlen(event->origin) + strlen(event->user) +
                      strlen(event->kind) + strlen(event->body));
}

/* A wrapper's parts go with their job, and so does a later job that got the same id. */
static uint64_t job_key_of(const struct change *change) {
    if (!change_is(change, CHANGE_OBSERVE))
        return change_run_key(change);
    if (change->run.recorder == RECORDER_SCHEDULER)
        return id_key_of_first_job(change->run.id);

    uint64_t job = id_key_of_job(&change->run);
    return job != 0 ? job : change_run_key(change);
}

/* Changes to nodes, deletions and settings are few, and always stay. */
static bool may_be_deleted(const struct change *change) {
    return change->kind->ordering == ORDERING_RECORD || change_is_summary(change) ||
           change_is(change, CHANGE_VOID);
}

static int survey_event(void *context, const struct log_event *event, struct error *error) {
    CLEANUP(change_freep) struct change *change = NULL;
    struct compaction *compaction = context;
    uint64_t revision = compaction->model.fleet.revision;

    int r = change_from_log(event, &change, error);
    if (r < 0)
        return r;
    log_state_apply(&compaction->state, &compaction->model, event, change);
    swap_evict(&compaction->model);
    if (!may_be_deleted(change))
        return 0;

    const struct subject *subject = &change->subject;
    struct candidate candidate = {event->position, event->seq, .bytes = bytes_of(event),
                                  .is_needed = compaction->model.fleet.revision != revision};
    bool is_candidate = change_is_summary(change) || is_old(compaction, event);

    if (!change_is_summary(change))
        candidate.origin = order_origin(event->origin);
    if (subject->id) {
        candidate.run = id_key_in_task(subject->task, change_run_key(change));
        candidate.job = id_key_in_task(subject->task, job_key_of(change));
    }

    /* Earlier summaries are made anew, with what is deleted now. */
    for (size_t i = 0; change_is(change, CHANGE_RUN_RETIRED) && i < change->retired.count; i++)
        intmap_put(&compaction->retired_runs,
                   id_key_in_task(subject->task, change->retired.runs[i].key), true);

    if (!is_candidate) {
        intmap_put(&compaction->needed_jobs, candidate.job, true);
        return 0;
    }
    compaction->candidates = xgrow(compaction->candidates, &compaction->capacity,
                                   compaction->count + 1, sizeof candidate);
    compaction->candidates[compaction->count++] = candidate;
    return 0;
}

struct task_runs {
    struct intmap *set;
    uint64_t task_key;
};

static void add_run(void *context, uint64_t key) {
    struct task_runs *runs = context;

    intmap_put(runs->set, id_key_with_task_key(runs->task_key, key), true);
}

static int add_runs_of_task(void *set, const struct task *task) {
    predictor_visit_needed_runs(task, add_run, &(struct task_runs){set, task->name->key});
    return 0;
}

static void add_runs_of_user(void *set, struct index_entry *entry) {
    const struct ring *ring = &CONTAINER_OF(entry, struct user, entry)->ring;

    for (size_t i = 0; i < ring->count; i++)
        add_run(&(struct task_runs){set, ring->samples[i]->name->key}, ring->samples[i]->id_key);
}

static void add_unfinished_job(void *set, struct index_entry *entry) {
    json_auto_t *record =
        assembly_make_record(&CONTAINER_OF(entry, struct unfinished_job, entry)->assembly);

    intmap_put(set, id_key_in_task(json_word(record, "task"), id_key(json_word(record, "id"))),
               true);
}

static uint64_t key_of_order(struct order order) {
    return checksum_add(order.origin, &order.seq, sizeof order.seq);
}

static void add_use(void *set, struct order order) {
    intmap_put(set, key_of_order(order), true);
}

static bool is_needed_use(const struct compaction *compaction, const struct candidate *candidate) {
    return candidate->origin &&
           intmap_get(&compaction->needed_uses,
                      key_of_order((struct order){.origin = candidate->origin, candidate->seq}));
}

static void mark_needed(struct compaction *compaction) {
    (void)swap_visit_tasks(&compaction->model, add_runs_of_task, &compaction->needed_runs);
    index_walk(&compaction->model.users, add_runs_of_user, &compaction->needed_runs);
    index_walk(&compaction->state.replica.unfinished.jobs, add_unfinished_job,
               &compaction->needed_runs);
    node_history_visit_uses(&compaction->state.replica.nodes, add_use, &compaction->needed_uses);

    for (size_t i = 0; i < compaction->count; i++) {
        struct candidate *candidate = &compaction->candidates[i];

        candidate->is_needed |= is_needed_use(compaction, candidate);
        if (candidate->is_needed || intmap_get(&compaction->needed_runs, candidate->run))
            intmap_put(&compaction->needed_jobs, candidate->job, true);
    }
    for (size_t i = 0; i < compaction->count; i++) {
        struct candidate *candidate = &compaction->candidates[i];

        candidate->is_needed |=
            candidate->job != 0 && intmap_get(&compaction->needed_jobs, candidate->job);
    }
}

static void note_deletions(struct compaction *compaction) {
    for (size_t i = 0; i < compaction->count; i++) {
        const struct candidate *candidate = &compaction->candidates[i];
        uint64_t origin = candidate->origin;

        if (candidate->is_needed)
            continue;
        compaction->bytes_saved += candidate->bytes;
        compaction->deleted += origin != 0;
        if (candidate->run != 0)
            intmap_put(&compaction->retired_runs, candidate->run, true);
        if (origin && candidate->seq > (int64_t)intmap_get(&compaction->retired_seqs, origin))
            intmap_put(&compaction->retired_seqs, origin, (uint64_t)candidate->seq);
    }
}

struct summarizing {
    const struct compaction *compaction;
    const struct summary_sink *sink;
    struct error *error;
};

static int summarize_task(void *context, const struct task *task) {
    const struct summarizing *summarizing = context;
    const struct compaction *compaction = summarizing->compaction;
    CLEANUP(retired_runs_done) struct retired_runs retired = {task->entry.name, UNKNOWN};
    CLEANUP(intmap_done) struct intmap jobs = ids_jobs_of_parts(&task->ids);
    struct id_record id;

    for (size_t cursor = 0; ids_next(&task->ids, &cursor, &id);)
        if (intmap_get(&compaction->retired_runs, id_key_with_task_key(task->name->key, id.key)))
            retired_runs_add(
                &retired,
                (struct retired_run){id.key, stamp_later(id.stamp, 1),
                                     ids_find_job(&task->ids, id.key), intmap_get(&jobs, id.key),
                                     correction_stamp(ids_find_correction(&task->ids, id.key)),
                                     id.fields == ID_FORGOTTEN});
    return summarize_runs(summarizing->sink, &retired, summarizing->error);
}

static int summarize_class(const struct summary_sink *sink, const struct node_class *class,
                           struct error *error) {
    int r = 0;

    for (enum power_scope scope = 0; r == 0 && scope < N_POWER_SCOPES; scope++)
        if (class->power_filters[scope])
            r = summarize_curve(
                sink,
                &(struct curve_record){class->entry.name, scope,
                                       power_filter_curve(class->power_filters[scope]),
                                       class->clock_power},
                error);
    return r;
}

static int summarize_origins(const struct compaction *compaction, const struct summary_sink *sink,
                             struct error *error) {
    char name[ORIGIN_NAME_SIZE] = "";
    const struct origin *origin;
    int r = 0;

    while (r == 0 && (origin = origins_next(&compaction->state.origins, name))) {
        CLEANUP(ranges_done) struct ranges seqs = origin_seqs(origin);
        int64_t retired_seq = (int64_t)intmap_get(&compaction->retired_seqs, order_origin(name));

        r = summarize_seqs(sink, name, &seqs, MAX(retired_seq, origin->retired_seq), error);
    }
    return r;
}

/* The sequence numbers come last, so that an import which stops early claims none that it lacks. */
static int summarize(struct compaction *compaction, const struct summary_sink *sink,
                     struct error *error) {
    int r = swap_visit_tasks(&compaction->model, summarize_task,
                             &(struct summarizing){compaction, sink, error});
    if (r < 0)
        return r;

    INDEX_FOREACH (entry, &compaction->model.fleet.classes)
        if ((r = summarize_class(sink, CONTAINER_OF(entry, struct node_class, entry), error)) < 0)
            return r;
    return summarize_origins(compaction, sink, error);
}

static int weigh_summary(void *context, struct log_event *event, UNUSED struct error *error) {
    ((struct compaction *)context)->bytes_saved -= bytes_of(event);
    return 0;
}

static int store_summary(void *context, struct log_event *event, struct error *error) {
    return store_add(((struct compaction *)context)->store, event, error);
}

static int compact(struct compaction *compaction, struct error *error) {
    struct summary_sink sink = {weigh_summary, compaction, store_name(compaction->store),
                                compaction->retention.before};

    int r = store_replay(compaction->store, STORE_START, survey_event, compaction, error);
    if (r < 0)
        return r;

    mark_needed(compaction);
    note_deletions(compaction);
    r = summarize(compaction, &sink, error);
    if (compaction->bytes_saved <= 0)
        compaction->deleted = 0;
    if (r < 0 || compaction->deleted == 0)
        return r;

    /* Appending first keeps the positions of deleted events from being used again. */
    sink.take = store_summary;
    r = summarize(compaction, &sink, error);
    for (size_t i = 0; r == 0 && i < compaction->count; i++)
        if (!compaction->candidates[i].is_needed)
            r = store_delete_event(compaction->store, compaction->candidates[i].position, error);
    return r;
}

static bool is_due(const struct compaction *compaction, int64_t old_events_kept) {
    double newly_old = fabs((double)compaction->old_events - (double)old_events_kept);

    return newly_old > 0 && (compaction->events < SMALL_LOG_EVENTS ||
                             newly_old >= LEAST_SHARE * (double)compaction->events);
}

int compaction_run(struct store *store, struct retention retention, struct swap_settings swap,
                   uint64_t *ret, struct error *error) {
    CLEANUP(compaction_done) struct compaction compaction = {store, retention};
    int64_t old_events_kept = 0;

    swap_attach(&compaction.model, swap);
    int r = store_get_number(store, OLD_EVENTS_KEY, &old_events_kept, error);
    if (r == 0)
        r = store_replay(store, STORE_START, count_event, &compaction, error);
    if (r == 0 && is_due(&compaction, old_events_kept)) {
        r = compact(&compaction, error);
        if (r == 0)
            r = store_set_number(store, OLD_EVENTS_KEY,
                                 (int64_t)(compaction.old_events - compaction.deleted), error);
    }
    if (r == 0)
        *ret = compaction.deleted;
    return r;
}
