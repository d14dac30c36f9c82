#include "daemon/state/change.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "daemon/state/publish-only.h"

#define FEW_NODES 16

struct order change_order(const struct change *change, const struct log_event *event) {
    return (struct order){change_stamp(change, event->at), order_origin(event->origin), event->seq};
}

static struct source source_of(const struct change *change, const struct log_event *event) {
    return (struct source){event->user, event->trusted, event->at, change_stamp(change, event->at),
                           !publish_only_may_make_node(event, change->subject.node)};
}

static int decode_run(struct change *change, struct error *error) {
    const struct run *run = &change->run;

    int r = (change->is_event ? stored_run_decode : run_decode)(change->body, &change->run, error);
    change->subject = (struct subject){run->task, run->id, run->node, run->user};
    return r == 0 && !run->id ? field_missing(error, "id") : r;
}

static uint64_t apply_run(struct change *change, const struct apply_context *context) {
    struct event_meta meta = {source_of(change, context->event),
                              change_order(change, context->event), .is_shared = change->stamp > 0};

    meta.may_be_old = meta.is_shared && context->is_merged;
    return replica_state_observe(context->replica, context->model, &change->run, &meta);
}

static void report_run(const struct change *change, struct writer *result) {
    writer_string(result, "task", change->run.task);
    writer_string(result, "id", change->run.id);
    writer_bool(result, "duplicate", change->effect == 0);
    if (change->run.replaces)
        writer_bool(result, "replaced", change->was_taken && change->effect == 0);
}

static void done_run(struct change *change) {
    run_done(&change->run);
}

static int decode_job_part(struct change *change, struct error *error) {
    const json_t *body = change->body;

    change->subject = (struct subject){json_text(body, "task"), json_text(body, "id"),
                                       json_text(body, "node"), json_text(body, "user")};
    return job_part_decode(change->body, &change->job_part, error);
}

static uint64_t apply_job_part(struct change *change, const struct apply_context *context) {
    struct source source = source_of(change, context->event);

    change->job =
        replica_state_add_part(context->replica, context->model, &change->job_part, &source);
    return change->job.is_new_run;
}

static void done_job_part(struct change *change) {
    job_part_done(&change->job_part);
}

static int decode_nodes(struct change *change, struct error *error) {
    return node_record_decode(change->body, &change->nodes, error);
}

static uint64_t apply_nodes(struct change *change, const struct apply_context *context) {
    const struct node_record *nodes = &change->nodes;
    const char *sender = origin_node(context->event->origin);
    struct fleet *fleet = &context->model->fleet;
    uint64_t changed = 0;

    /* Counted first: setting one node of a class changes the others too. */
    HOSTLIST_FOREACH (name, &nodes->names)
        changed += fleet_would_change(fleet, name, &nodes->update);
    if (sender)
        change->refusal = publish_only_class_refusal(fleet, sender, &nodes->update);
    node_history_set(&context->replica->nodes, fleet, &nodes->names, &nodes->update, sender != NULL,
                     change_order(change, context->event));
    return changed;
}

static void report_nodes(const struct change *change, struct writer *result) {
    writer_number(result, "count", (double)change->nodes.names.count);
    writer_number(result, "changed", (double)change->effect);
}

static void done_nodes(struct change *change) {
    node_record_done(&change->nodes);
}

static int decode_removal(struct change *change, struct error *error) {
    static const struct field fields[] = {{"names", 0, UNIT_NAMES, 0, LIMIT_HOSTLIST}, {0}};
    json_t *names = NULL;

    int r = FIELDS_DECODE(change->body, error, {fields, &names});
    for (size_t i = 0; r == 0 && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));

        buffer_append(&change->nodes.names.names, name, strlen(name) + 1);
        change->nodes.names.count++;
    }
    return r;
}

static uint64_t apply_removal(struct change *change, const struct apply_context *context) {
    struct fleet *fleet = &context->model->fleet;
    size_t had = fleet->nodes.count;

    node_history_remove(&context->replica->nodes, fleet, &change->nodes.names,
                        change_order(change, context->event));
    return had - min_size(had, fleet->nodes.count);
}

static void report_removal(const struct change *change, struct writer *result) {
    writer_number(result, "count", (double)change->effect);
}

static int decode_use(struct change *change, struct error *error) {
    static const struct field fields[] = {{"node", 0, UNIT_NAME}, {0}};

    int r = FIELDS_DECODE(change->body, error, {fields, &change->subject.node});
    return r == 0 && !change->subject.node ? field_missing(error, "node") : r;
}

static uint64_t apply_use(struct change *change, const struct apply_context *context) {
    if (!publish_only_may_make_node(context->event, change->subject.node))
        return 0;

    node_history_use(&context->replica->nodes, &context->model->fleet, change->subject.node,
                     change_order(change, context->event));
    return 1;
}

static int decode_reading(struct change *change, struct error *error) {
    int r = reading_record_decode(change->body, &change->reading, error);

    change->subject.node = change->reading.node;
    return r;
}

static uint64_t apply_reading(struct change *change, const struct apply_context *context) {
    struct power_reading reading = change->reading.reading;
    struct fleet *fleet = &context->model->fleet;

    apply_use(change, context);

    struct node_class *class = fleet_find_class(fleet, change->reading.node);
    reading.at = context->event->at;
    return class && class_observe_power(class, &reading);
}

static void report_reading(const struct change *change, struct writer *result) {
    writer_bool(result, "accepted", change->effect > 0);
}

static int decode_forgetting(struct change *change, struct error *error) {
    return task_name_decode(change->body, &change->subject.task, error);
}

static uint64_t apply_forgetting(struct change *change, const struct apply_context *context) {
    const char *task = change->subject.task;
    int64_t stamp = change_stamp(change, context->event->at);

    cutoff_raise(&context->replica->forgotten, task, stamp);
    return model_forget_before(context->model, task, stamp);
}

static void report_forgetting(const struct change *change, struct writer *result) {
    writer_string(result, "task", change->subject.task);
    writer_number(result, "runs", (double)change->effect);
}

static int decode_run_name(struct change *change, struct error *error) {
    static const struct field fields[] = {
        {"task", offsetof(struct subject, task), UNIT_NAME},
        {"id", offsetof(struct subject, id), UNIT_NAME},
        {0},
    };

    int r = FIELDS_DECODE(change->body, error, {fields, &change->subject});
    if (r < 0)
        return r;
    if (!change->subject.task)
        return field_missing(error, "task");
    return change->subject.id ? 0 : field_missing(error, "id");
}

static uint64_t forget_run(struct change *change, const struct apply_context *context) {
    const struct subject *run = &change->subject;
    int64_t stamp = change_stamp(change, context->event->at);

    replica_state_withdraw_run(context->replica, run->task, id_key(run->id), stamp);
    return stamp >= replica_state_task_cutoff(context->replica, run->task) &&
           model_forget_run_before(context->model, run->task, run->id, stamp);
}

static void report_forgotten_run(const struct change *change, struct writer *result) {
    writer_string(result, "task", change->subject.task);
    writer_string(result, "id", change->subject.id);
}

static int decode_settings(struct change *change, struct error *error) {
    static const struct field fields[] = {{"weight", 0, UNIT_COUNT, 1, 100}, {0}};

    return FIELDS_DECODE(change->body, error, {fields, &change->weight});
}

static uint64_t apply_settings(struct change *change, const struct apply_context *context) {
    context->model->weight_percent = (uint8_t)change->weight;
    return 1;
}

static int decode_erasure(struct change *change, struct error *error) {
    static const struct field fields[] = {{"digest", 0, UNIT_NAME}, {0}};

    int r = FIELDS_DECODE(change->body, error, {fields, &change->erased_digest});
    return r == 0 && !change->erased_digest ? field_missing(error, "digest") : r;
}

/* The log's earlier events were cleared of the user when this one was stored. */
static uint64_t apply_erasure(struct change *change, const struct apply_context *context) {
    cutoff_raise(&context->replica->erased, change->erased_digest,
                 change_stamp(change, context->event->at));
    return 1;
}

static int decode_nothing(struct change *change, struct error *error) {
    return fields_decode(change->body, NULL, 0, error);
}

static int decode_retired(struct change *change, struct error *error) {
    int r = retired_runs_decode(change->body, &change->retired, error);

    change->subject.task = change->retired.task;
    return r;
}

/* False if the task was forgotten since. Only an import stamps the event, to lift it past that. */
static bool retired_run_at(const struct change *change, size_t i, int64_t cutoff,
                           struct retired_run *ret) {
    *ret = change->retired.runs[i];
    ret->stamp = stamp_later(ret->stamp, change->stamp);
    return ret->stamp >= cutoff;
}

static uint64_t apply_retired(struct change *change, const struct apply_context *context) {
    const struct retired_runs *retired = &change->retired;
    int64_t cutoff = replica_state_task_cutoff(context->replica, retired->task);
    struct retired_run run;

    for (size_t i = 0; i < retired->count; i++)
        if (retired_run_at(change, i, cutoff, &run))
            model_add_retired_run(context->model, retired->task, &run, retired->last_ended_at);
    return retired->count;
}

static bool has_retired(const struct change *change, const struct apply_context *context) {
    int64_t cutoff = replica_state_task_cutoff(context->replica, change->retired.task);
    struct retired_run run;

    for (size_t i = 0; i < change->retired.count; i++)
        if (retired_run_at(change, i, cutoff, &run) &&
            !model_has_retired_run(context->model, change->retired.task, &run))
            return false;
    return true;
}

static void done_retired(struct change *change) {
    retired_runs_done(&change->retired);
}

static int decode_curve(struct change *change, struct error *error) {
    return curve_record_decode(change->body, &change->curve, error);
}

static uint64_t apply_curve(struct change *change, const struct apply_context *context) {
    struct node_class *class = fleet_find_any_class(&context->model->fleet, change->curve.class);

    if (class)
        class_take_curve(class, change->curve.scope, &change->curve.curve,
                         &change->curve.clock_power);
    return class != NULL;
}

static bool has_curve(const struct change *change, const struct apply_context *context) {
    struct node_class *class = fleet_find_any_class(&context->model->fleet, change->curve.class);

    return !class || !class_lacks_curve(class, change->curve.scope, &change->curve.curve);
}

static int decode_seqs(struct change *change, struct error *error) {
    static const struct field fields[] = {{"seqs", 0, UNIT_JSON}, {0}};
    static const struct field range_fields[] = {
        {"from", 0, UNIT_COUNT, 1, MAX_SEQ}, {"to", sizeof(double), UNIT_COUNT, 1, MAX_SEQ}, {0}};
    json_t *rows = NULL;

    int r = FIELDS_DECODE(change->body, error, {fields, &rows});
    for (size_t i = 0; r == 0 && i < json_array_size(rows); i++) {
        double ends[2] = {1, 0};

        r = fields_decode_row(json_array_get(rows, i), (struct binding){range_fields, ends}, error);
        ranges_add(&change->seqs, (struct range){(int64_t)ends[0], (int64_t)ends[1]});
    }
    return r == 0 && change->seqs.count == 0 ? field_missing(error, "seqs") : r;
}

static bool has_seqs(const struct change *change, const struct apply_context *context) {
    for (size_t i = 0; i < change->seqs.count; i++)
        if (!origin_has(context->origin, change->seqs.items[i]))
            return false;
    return true;
}

static void done_seqs(struct change *change) {
    ranges_done(&change->seqs);
}

static const struct change_kind kinds[] = {
    {CHANGE_OBSERVE, false, ORDERING_RECORD, decode_run, apply_run, report_run, done_run},
    {CHANGE_JOB_PART, false, ORDERING_RECORD, decode_job_part, apply_job_part, NULL, done_job_part},
    {CHANGE_POWER_OBSERVE, false, ORDERING_RECORD, decode_reading, apply_reading, report_reading},
    {CHANGE_NODE_SET, false, ORDERING_NODES, decode_nodes, apply_nodes, report_nodes, done_nodes},
    {CHANGE_NODE_REMOVE, true, ORDERING_NODES, decode_removal, apply_removal, report_removal,
     done_nodes},
    {CHANGE_TASK_FORGET, true, ORDERING_TASK, decode_forgetting, apply_forgetting,
     report_forgetting},
    {CHANGE_RUN_FORGET, true, ORDERING_RUN, decode_run_name, forget_run, report_forgotten_run},
    {CHANGE_USER_ERASE, true, ORDERING_NONE, decode_erasure, apply_erasure},
    {CHANGE_VOID, false, ORDERING_NONE, decode_nothing},
    {CHANGE_SETTINGS, false, ORDERING_NONE, decode_settings, apply_settings},
    {CHANGE_NODE_USE, false, ORDERING_RECORD, decode_use, apply_use},
    {CHANGE_RUN_RETIRED, true, ORDERING_RECORD, decode_retired, apply_retired, NULL, done_retired,
     has_retired},
    {CHANGE_POWER_CURVE, false, ORDERING_NONE, decode_curve, apply_curve, NULL, NULL, has_curve},
    {CHANGE_EVENTS_RETIRED, false, ORDERING_NONE, decode_seqs, NULL, NULL, done_seqs, has_seqs},
};

static int decode(const char *kind, json_t *body, bool is_event, struct change **ret,
                  struct error *error) {
    size_t i = 0;

    while (strcmp(kinds[i].name, kind) != 0)
        if (++i == ELEMENTS(kinds))
            return error_set(error, -EINVAL, "unknown kind \"%.100s\"", kind);

    CLEANUP(change_freep) struct change *change = xcalloc(1, sizeof *change);
    change->kind = &kinds[i];
    change->body = json_incref(body);
    change->is_event = is_event;

    int r = change->kind->decode(change, error);
    if (r < 0)
        return r;
    *ret = TAKE(change);
    return 0;
}

int change_new(const char *kind, json_t *body, struct change **ret, struct error *error) {
    return decode(kind, body, false, ret, error);
}

int change_from_event(const char *kind, json_t *body, struct change **ret, struct error *error) {
    double stamp = json_member(body, "stamp") ? json_figure(body, "stamp") : 0;

    if (!(stamp >= 0 && stamp <= MAX_STAMP && stamp == floor(stamp)))
        return error_set(error, -EINVAL, "stamp must be a whole number up to %" PRId64, MAX_STAMP);

    json_object_del(body, "stamp");
    int r = decode(kind, body, true, ret, error);
    if (r == 0)
        (*ret)->stamp = (int64_t)stamp;
    return r;
}

int change_from_log(const struct log_event *event, struct change **ret, struct error *error) {
    json_auto_t *body = NULL;

    int r = json_parse(event->body, strlen(event->body), &body, error);
    return r < 0 ? r : change_from_event(event->kind, body, ret, error);
}

void change_free(struct change *change) {
    if (!change)
        return;

    if (change->kind->done)
        change->kind->done(change);
    json_decref(change->body);
    json_decref(change->strings);
    json_decref(change->envelope);
    free(change->new_origin);
    free(change);
}

/* A run is nested two deep. */
// NOLINTNEXTLINE(misc-no-recursion)
static void collect_strings(json_t *json, json_t *strings) {
    if (json_is_string(json))
        json_push(strings, json_incref(json));
    else if (json_is_array(json))
        for (size_t i = 0; i < json_array_size(json); i++)
            collect_strings(json_array_get(json, i), strings);
    else if (json_is_object(json))
        for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
            collect_strings(json_object_iter_value(at), strings);
}

void change_shed_body(struct change *change) {
    if (change->kind->apply != apply_run)
        return;

    change->strings = must(json_array());
    collect_strings(change->body, change->strings);
    json_decref(TAKE(change->body));
}

void change_write_body(const struct change *change, struct buffer *out) {
    struct writer writer = {out, .needs_comma = json_object_size(change->body) > 0};

    writer_json(&(struct writer){out}, NULL, change->body);
    if (change->stamp == 0)
        return;

    out->length -= strlen("}");
    writer_number(&writer, "stamp", (double)change->stamp);
    writer_end_object(&writer);
}

int64_t change_stamp(const struct change *change, double at) {
    return change->stamp > 0 ? change->stamp : stamp_of_time(at);
}

bool change_is(const struct change *change, const char *kind) {
    return strcmp(change->kind->name, kind) == 0;
}

bool change_is_summary(const struct change *change) {
    return change->kind->is_known;
}

uint64_t change_run_key(const struct change *change) {
    return change->kind->apply == apply_run ? id_key_of_run(&change->run)
                                            : id_key(change->subject.id);
}

bool change_is_edit(const struct change *change) {
    return change->kind->ordering > ORDERING_RECORD;
}

bool change_is_correction(const struct change *change) {
    return change->kind->apply == apply_run && change->run.replaces;
}

bool change_needs_own_stamp(const struct change *change) {
    return change_is_edit(change) || change_is_correction(change) ||
           change_is(change, CHANGE_USER_ERASE);
}

void change_apply(struct change *change, const struct apply_context *context) {
    change->effect = change->kind->apply ? change->kind->apply(change, context) : 0;
}

void change_report(const struct change *change, struct writer *result) {
    if (change->envelope)
        writer_bool(result, "duplicate", !change->was_taken);
    else
        change->kind->report(change, result);
    if (change->refusal && change->was_taken)
        writer_string(result, change->envelope ? "refused" : "local_only", change->refusal);
}

bool change_goes_alone(const struct change *change) {
    return change->kind->deletes || change->is_far_back ||
           (change->kind->apply == apply_nodes && change->nodes.names.count > FEW_NODES);
}
