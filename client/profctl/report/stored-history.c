#include "client/profctl/report/stored-history.h"

#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

/* Runs are known by id_key_in_task(). */
struct gathering {
    struct history *history;
    struct intmap positions;  /* in the history, from 1 */
    struct intmap whole_jobs; /* the same, of those that a scheduler or a correction has recorded */
    struct intmap job_ends;   /* in Unix time, of the scheduler's jobs by id_key() alone */
    struct backlog parts;     /* records that may have been made inside such a job */
};

static void gathering_done(struct gathering *gathering) {
    intmap_done(&gathering->positions);
    intmap_done(&gathering->whole_jobs);
    intmap_done(&gathering->job_ends);
    backlog_done(&gathering->parts);
}

static struct row row_of(json_t *record, const struct run *run) {
    struct row row = ROW(RECORD_RUN, record, 0);
    double duration_s = run->measures.duration_s;

    row.decided_at = known_or(run->submission.submitted_at, run->ended_at - duration_s);
    row.ended_at = fmax(run->ended_at, row.decided_at + duration_s);
    row.queueing.partition_key = hash_of_string(json_word(record, "partition"));
    return row;
}

static void add_run(struct gathering *gathering, json_t *record, const struct run *run) {
    struct backlog *runs = &gathering->history->runs;
    uint64_t key = id_key_in_task(run->task, id_key_of_run(run));
    uint64_t position = intmap_get(&gathering->positions, key);
    struct row row = row_of(record, run);

    if (position > 0)
        backlog_amend(runs, position - 1, &row);
    else {
        backlog_add(runs, &row, 0);
        position = runs->count;
        intmap_put(&gathering->positions, key, position);
    }
    if (run_overrules(run))
        intmap_put(&gathering->whole_jobs, key, position);
    if (run->recorder == RECORDER_SCHEDULER)
        intmap_put(&gathering->job_ends, id_key_of_run(run), 1 + (uint64_t)row.ended_at);
}

static bool may_be_inside_job(const struct run *run) {
    return run->id && !run_overrules(run) &&
           (run->recorder == RECORDER_WRAPPER || strchr(run->id, '/'));
}

/* A wrapper or a workflow may name a task of its own, but the job held its nodes only once. */
static bool is_inside_job_of_other_task(const struct gathering *gathering, const struct run *run) {
    CLEANUP(freep) char *job = must(strndup(run->id, strcspn(run->id, "/")));
    uint64_t end = intmap_get(&gathering->job_ends, id_key(job));

    return end > 0 && fabs((double)end - run->ended_at) <= SAME_JOB_S &&
           intmap_get(&gathering->whole_jobs, id_key_in_task(run->task, id_key(job))) == 0;
}

static void rename_member(json_t *object, const char *from, const char *to) {
    if (json_member(object, from))
        json_object_set(object, to, json_member(object, from));
    json_object_del(object, from);
}

static int take_record(struct gathering *gathering, const json_t *item, struct error *error) {
    CLEANUP(run_done) struct run run = {0};

    int r = stored_run_decode(json_member(item, "run"), &run, error);
    if (r < 0)
        return error_prefix(error, -EPROTO, "cannot read a stored run: ");

    json_auto_t *record = must(json_copy(json_member(item, "run")));
    rename_member(record, "id_hash", "id");
    rename_member(record, "class", "node");
    if (!known(run.ended_at))
        json_object_set(record, "ended_at", json_member(item, "at"));

    if (may_be_inside_job(&run))
        backlog_add(&gathering->parts, &ROW(RECORD_RUN, record, 0), 0);
    else
        add_run(gathering, record, &run);
    return 0;
}

/* A part counts as a run until its job is recorded, and then adds only its peak of memory. */
static void settle_part(struct gathering *gathering, json_t *record) {
    CLEANUP(run_done) struct run part = {0};
    struct error ignored;

    if (run_decode(record, &part, &ignored) < 0 || is_inside_job_of_other_task(gathering, &part))
        return;

    uint64_t position =
        intmap_get(&gathering->whole_jobs, id_key_in_task(part.task, id_key_of_job(&part)));
    if (position == 0) {
        add_run(gathering, record, &part);
        return;
    }

    json_auto_t *peak =
        must(json_pack("{sssisO*}", "task", part.task, "duration_s", 0, "peak_memory_bytes",
                       json_member(record, "peak_memory_bytes")));
    struct backlog *runs = &gathering->history->runs;
    backlog_amend(runs, position - 1, &ROW(RECORD_RUN, peak, 0));
}

static int fetch_runs(struct gathering *gathering, struct invocation *invocation,
                      struct history_gaps *gaps) {
    json_auto_t *params = must(json_object());
    json_auto_t *edition = NULL;
    size_t fetched = 0;

    do {
        json_auto_t *page = NULL;
        json_t *item;
        size_t i;

        int r = command_call_page(invocation, "run.list", params, &edition,
                                  "old runs were retired or erased meanwhile; ask again", &page);
        if (r < 0)
            return r;

        gaps->retired_before = fmax(gaps->retired_before, json_figure(page, "retired_before"));
        gaps->hides_others = !json_is_true(json_member(page, "sees_all"));
        json_array_foreach (json_member(page, "records"), i, item) {
            progress_show("records fetched", fetched++, UNKNOWN);
            if ((r = take_record(gathering, item, &invocation->error)) < 0)
                return r;
        }
    } while (json_member(params, "after"));
    return 0;
}

/* Declares the class's measured curve, since the readings behind it are not fetched. */
static int fetch_curve(struct invocation *invocation, const char *node, union spec *spec) {
    json_auto_t *params = must(json_pack("{ss}", "node", node));
    json_auto_t *power = NULL;

    int r = command_call(invocation, "power.get", params, &power);
    const json_t *curve = json_member(power, "scope") ? NULL : json_member(power, "curve_w");
    for (size_t knot = 0; curve && knot < POWER_KNOTS; knot++)
        spec->power_curve_w[knot] = json_number_value(json_array_get(curve, knot));
    return r;
}

static int declare_node(struct invocation *invocation, const json_t *node, struct fleet *fleet) {
    struct node_update update = {json_text(node, "class"), .has_partitions = true};
    json_t *partition;
    size_t i;
    int r = 0;

    spec_init(&update.spec);
    if (!fleet_find_class(fleet, json_word(node, "class"))) {
        json_auto_t *figures = must(json_object());

        FIELDS_FOREACH (field, spec_fields)
            json_object_set(figures, field->name, json_member(node, field->name));
        r = FIELDS_DECODE(figures, &invocation->error, {spec_fields, &update.spec});
        if (r == 0 && strcmp(json_word(node, "power_basis"), "measured") == 0)
            r = fetch_curve(invocation, json_word(node, "name"), &update.spec);
    }
    json_array_foreach (json_member(node, "partitions"), i, partition)
        buffer_append(&update.partitions, json_string_value(partition),
                      json_string_length(partition) + 1);
    if (r == 0)
        fleet_set(fleet, json_word(node, "name"), &update);
    buffer_done(&update.partitions);
    return r;
}

static int fetch_nodes(struct invocation *invocation, struct fleet *fleet) {
    json_auto_t *nodes = must(json_array());

    int r = command_collect(&invocation->channel, "node.list", NULL, "nodes", nodes,
                            &invocation->error);
    for (size_t i = 0; r == 0 && i < json_array_size(nodes); i++)
        r = declare_node(invocation, json_array_get(nodes, i), fleet);
    return r;
}

int stored_history_read(struct history *history, struct invocation *invocation, struct fleet *fleet,
                        struct history_gaps *gaps) {
    CLEANUP(gathering_done) struct gathering gathering = {history};

    int r = fetch_runs(&gathering, invocation, gaps);
    progress_clear();
    if (r < 0)
        return r;

    for (size_t i = 0; i < gathering.parts.count; i++) {
        json_auto_t *record = backlog_record(&gathering.parts, i);

        settle_part(&gathering, record);
    }
    return fetch_nodes(invocation, fleet);
}
