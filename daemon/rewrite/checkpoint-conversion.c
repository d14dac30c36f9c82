#include "daemon/rewrite/checkpoint-conversion.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "daemon/rewrite/summaries.h"

/* An id's record is its stamp above a set of fields. */
#define ID_FIELD_BITS 23
#define ID_FIELDS ((UINT64_C(1) << ID_FIELD_BITS) - 1)
#define ID_WAS_FORGOTTEN (ID_FIELDS - 1)
#define ID_HAD_USER (UINT64_C(1) << 15)

#define EVENTS_BETWEEN_CHECKS 16384

void conversion_done(struct conversion *c) {
    old_model_done(&c->old);
    replica_state_done(&c->cutoffs);
    buffer_done(&c->body);
}

static int store_event(void *context, struct log_event *event, struct error *error) {
    struct conversion *c = context;

    if (c->result < 0 || c->in.failed)
        return c->result;
    if (c->keep_going && c->seq % EVENTS_BETWEEN_CHECKS == 0 && !c->keep_going())
        return c->result = error_set(error, -ECANCELED, "stopped");
    if (!c->position)
        return c->result = store_add(c->store, event, error);

    event->position = ++*c->position;
    return c->result = store_insert_event(c->store, event, error);
}

struct writer conversion_begin_event(struct conversion *c) {
    struct writer out = {&c->body};

    c->body.length = 0;
    writer_begin_object(&out, NULL);
    return out;
}

void conversion_end_event(struct conversion *c, struct writer *out, struct log_event event) {
    writer_end_object(out);
    event.body = buffer_string(&c->body);
    if (!event.origin) {
        event.origin = c->checkpoint->origin;
        event.seq = ++c->seq;
    }
    store_event(c, &event, c->error);
}

void conversion_end_edit(struct conversion *c, struct writer *out, const char *kind,
                         int64_t stamp) {
    writer_number(out, "stamp", (double)MAX(stamp, 1));
    conversion_end_event(c, out, (struct log_event){c->checkpoint->at, "", true, kind});
}

/* `event` has the origin and seq of the one that set it, or neither. */
static void write_weight(struct conversion *c, uint64_t weight, struct log_event event) {
    struct writer out = conversion_begin_event(c);

    writer_number(&out, "weight", (double)weight);
    conversion_end_event(c, &out,
                         (struct log_event){c->checkpoint->at, "", true, CHANGE_SETTINGS,
                                            .origin = event.origin, .seq = event.seq});
}

static void convert_cutoffs(struct conversion *c, struct index *cutoffs, const char *kind,
                            const char *key) {
    for (size_t left = read_count(&c->in); left > 0 && !c->in.failed; left--) {
        const char *name = read_text(&c->in);
        int64_t stamp = (int64_t)read_up_to(&c->in, MAX_STAMP);
        struct writer out = conversion_begin_event(c);

        cutoff_raise(cutoffs, name, stamp);
        writer_string(&out, key, name);
        conversion_end_edit(c, &out, kind, stamp);
    }
}

/* Runs and ids. What the checkpoint holds has outlasted its task's cutoff, whatever its stamp. */

static int64_t stamp_of_id(const struct conversion *c, const char *task, uint64_t id) {
    int64_t stamp = (int64_t)(id >> ID_FIELD_BITS);

    return stamp_later(stamp_later(stamp, 1), replica_state_task_cutoff(&c->cutoffs, task));
}

static void write_run(struct conversion *c, struct old_run *run, uint64_t id) {
    const char *task = run->task->entry.name;
    CLEANUP(freep) char *owner = must(strndup(task, strcspn(task, "/")));
    const char *user = run->is_untrusted ? owner : run->user;
    bool names_user = user && (id & ID_HAD_USER);
    struct writer out = conversion_begin_event(c);
    char hash[ID_HASH_SIZE];

    id_hash_encode(run->key, hash);
    writer_string(&out, "task", task);
    writer_string(&out, "id_hash", hash);
    if (names_user)
        writer_string(&out, "user", user);
    if (run->class)
        writer_string(&out, "class", run->class);
    if (run->outcome != OUTCOME_UNSTATED)
        writer_string(&out, "outcome", outcome_names[run->outcome]);
    if (known(run->ended_at))
        writer_number(&out, "ended_at", run->ended_at);
    old_run_copy_figures(&run->figures, &out);
    writer_number(&out, "stamp", (double)stamp_of_id(c, task, id));

    /* A user's ring also has the runs that the user reported without naming anyone. */
    const char *reporter = user && (run->is_untrusted || !names_user) ? user : "";
    conversion_end_event(c, &out,
                         (struct log_event){run->at, reporter, !run->is_untrusted, CHANGE_OBSERVE});
}

static int by_time(const void *left, const void *right) {
    const struct old_run *a = left, *b = right;

    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void convert_runs(struct conversion *c) {
    uint64_t weight = DEFAULT_WEIGHT_PERCENT;

    if (c->old.n_runs > 0)
        qsort(c->old.runs, c->old.n_runs, sizeof *c->old.runs, by_time);
    for (size_t i = 0; i < c->old.n_runs; i++) {
        struct old_run *run = &c->old.runs[i];
        uint64_t id = intmap_get(&run->task->ids, run->key);

        if (id == 0 || (id & ID_FIELDS) == ID_WAS_FORGOTTEN)
            continue;
        if (run->weight != weight)
            write_weight(c, weight = run->weight, (struct log_event){0});
        write_run(c, run, id);
        intmap_remove(&run->task->ids, run->key);
    }
}

static void convert_ids(struct conversion *c, const struct summary_sink *sink,
                        const struct old_task *task) {
    CLEANUP(retired_runs_done)
    struct retired_runs retired = {task->entry.name, task->last_ended_at};
    uint64_t key = 0;
    size_t slot = 0;

    for (uint64_t id; (id = intmap_next(&task->ids, &slot, &key)) != 0;)
        retired_runs_add(
            &retired, (struct retired_run){key, stamp_of_id(c, task->entry.name, id),
                                           .is_forgotten = (id & ID_FIELDS) == ID_WAS_FORGOTTEN});
    summarize_runs(sink, &retired, c->error);
}

/* The events that the checkpoint stands for. `sink` is NULL to pass over them. */
static void convert_origins(struct conversion *c, struct reader *in,
                            const struct summary_sink *sink) {
    for (size_t left = read_count(in); left > 0 && !in->failed; left--) {
        CLEANUP(ranges_done) struct ranges seqs = {0};
        const char *origin = read_text(in);
        int64_t latest = (int64_t)clamp(known_or(read_figure(in), 0), 0, MAX_SEQ);

        skip(in, 0, 1);
        uint64_t weight = read_up_to(in, 100);

        ranges_add(&seqs, (struct range){1, latest});
        for (size_t gaps = read_count(in); gaps > 0; gaps--) {
            int64_t from = (int64_t)read_up_to(in, MAX_SEQ);

            ranges_remove(&seqs, (struct range){from, (int64_t)read_up_to(in, MAX_SEQ)});
        }

        int64_t weight_seq = (int64_t)read_up_to(in, MAX_SEQ);
        if (sink && weight > 0)
            write_weight(c, weight, (struct log_event){.origin = origin, .seq = weight_seq});
        if (sink)
            summarize_seqs(sink, origin, &seqs, latest, c->error);
    }
}

static void skip_accounts(struct reader *in) {
    for (size_t left = read_count(in); left > 0; left--) {
        read_text(in);
        skip(in, 0, 2);
        skip(in, 1, 0);
    }
}

static void write_summaries(struct conversion *c) {
    struct summary_sink sink = {store_event, c, store_name(c->store), c->checkpoint->at};

    INDEX_FOREACH (entry, &c->old.tasks)
        convert_ids(c, &sink, CONTAINER_OF(entry, struct old_task, entry));
    for (size_t i = 0; i < c->old.n_classes; i++)
        for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++)
            if (c->old.classes[i].has_curve[scope] && !c->old.classes[i].has_merged)
                summarize_curve(&sink,
                                &(struct curve_record){c->old.classes[i].name, scope,
                                                       c->old.classes[i].curves[scope]},
                                c->error);
    convert_origins(c, &c->origins, &sink);
}

int conversion_run(struct conversion *c) {
    const struct buffer *bytes = &c->checkpoint->bytes;

    c->in = (struct reader){bytes->data, bytes->data + bytes->length};
    c->in.failed = read_number(&c->in) != CHECKPOINT_LAYOUT;
    old_model_read(&c->old, &c->in);

    c->origins = c->in;
    convert_origins(c, &c->in, NULL);
    skip_accounts(&c->in);
    convert_cutoffs(c, &c->cutoffs.forgotten, CHANGE_TASK_FORGET, "task");
    convert_cutoffs(c, &c->cutoffs.erased, CHANGE_USER_ERASE, "digest");
    conversion_write_nodes(c);
    if (!c->in.failed)
        convert_runs(c);
    conversion_write_jobs(c);
    if (!c->in.failed)
        write_summaries(c);

    if (c->result == 0 && (c->in.failed || c->in.next != c->in.end))
        return error_set(c->error, -EINVAL, "the checkpoint cannot be read");
    return c->result;
}
