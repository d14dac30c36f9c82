#include "common/wire/records.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/records/merge.h"

/* Each is far beyond any real job or node, and low enough that products of them stay finite. */
#define MAX_SIZE 1e24
#define MAX_STEPS 1e18
#define MAX_MHZ 1e5
#define MAX_SCORE 1e12
#define MAX_WATTS 1e6
/* Whatever bound profd gave, however far it extrapolated, may be sent back. */
#define MAX_BOUND 1e300

#define MEASURE_ROW(constant, name, ...) {#name, offsetof(union measures, name), __VA_ARGS__},
const struct field measure_fields[] = {MEASURES(MEASURE_ROW){0}};

/* These make the rows of a submission that lies at SUBMISSION_OFFSET in a table's struct. */
#define NUMBER_ROW(name, ...)                                                                      \
    {#name, SUBMISSION_OFFSET + offsetof(struct submission, name), __VA_ARGS__},
#define TEXT_ROW(name, unit, most_bytes, ...) NUMBER_ROW(name, unit, 0, most_bytes)

#define SUBMISSION_OFFSET 0
const struct field submission_fields[] = {SUBMISSION_FIELDS(NUMBER_ROW, TEXT_ROW){0}};
#undef SUBMISSION_OFFSET

#define REQUEST(name) #name, offsetof(union job_request, name)
const struct field request_fields[] = {
    {REQUEST(size), UNIT_NUMBER, 0, MAX_SIZE},
    {REQUEST(cores), UNIT_COUNT, 1, MAX_COUNT},
    {REQUEST(gpus), UNIT_COUNT, 0, MAX_COUNT},
    {REQUEST(node_count), UNIT_COUNT, 1, MAX_COUNT},
    {REQUEST(requested_s), UNIT_SECONDS, 0, MAX_SECONDS},
    {REQUEST(requested_bytes), UNIT_BYTES, 0, MAX_BYTES},
    {REQUEST(mhz), UNIT_MHZ, TINY, MAX_MHZ},
    {0},
};

#define SPEC(name) #name, offsetof(union spec, name)
const struct field spec_fields[] = {
    {SPEC(cores), UNIT_COUNT, 1, MAX_COUNT},
    {SPEC(gpus), UNIT_COUNT, 0, MAX_COUNT},
    {SPEC(mhz), UNIT_MHZ, TINY, MAX_MHZ},
    {SPEC(cpu_score), UNIT_NUMBER, TINY, MAX_SCORE},
    {SPEC(memory_bytes), UNIT_BYTES, TINY, MAX_BYTES},
    {SPEC(net_bytes_per_s), UNIT_BYTES_PER_S, TINY, MAX_BYTES},
    {SPEC(idle_w), UNIT_WATTS, 0, MAX_WATTS},
    {SPEC(peak_w), UNIT_WATTS, TINY, MAX_WATTS},
    {SPEC(power_curve_w), UNIT_CURVE, 0, MAX_WATTS},
    {SPEC(chips), UNIT_COUNT, 1, MAX_COUNT},
    {SPEC(tdp_w), UNIT_WATTS, TINY, MAX_WATTS},
    {SPEC(year), UNIT_COUNT, 1950, 2200},
    {SPEC(gpu_w), UNIT_WATTS, 0, MAX_WATTS},
    {0},
};

int confidence_check(double confidence, struct error *error) {
    return confidence == 1 ? error_set(error, -EINVAL, "confidence must be below 1") : 0;
}

int phases_check(const json_t *json, struct error *error) {
    if (!json_is_array(json))
        return error_set(error, -EINVAL, "phases must be an array, got %s", json_describe(json));
    if (json_array_size(json) > LIMIT_PHASES)
        return error_set(error, -E2BIG, "phases has %zu items; the limit is %d",
                         json_array_size(json), LIMIT_PHASES);
    return 0;
}

static const struct field phase_name_field[] = {{"name", 0, UNIT_NAME}, {0}};

static int decode_phase(json_t *json, struct run *run, struct error *error) {
    struct phase *phase = &run->phases[run->n_phases];

    figures_clear(phase->measures.all, N_MEASURES);
    int r = FIELDS_DECODE(json, error, {phase_name_field, &phase->name},
                          {measure_fields, &phase->measures});
    if (r < 0)
        return r;
    if (!phase->name)
        return field_missing(error, "name");
    if (!known(phase->measures.duration_s))
        return field_missing(error, "duration_s");

    for (size_t i = 0; i < run->n_phases; i++)
        if (strcmp(run->phases[i].name, phase->name) == 0)
            return error_set(error, -EINVAL, "name \"%s\" is repeated; give a phase's total once",
                             phase->name);
    run->n_phases++;
    return 0;
}

static int decode_phases(const json_t *json, struct run *run, struct error *error) {
    double total_s = 0;

    int r = phases_check(json, error);
    if (r < 0 || json_array_size(json) == 0)
        return r;

    run->phases = xcalloc(json_array_size(json), sizeof *run->phases);
    for (size_t i = 0; i < json_array_size(json); i++) {
        r = decode_phase(json_array_get(json, i), run, error);
        if (r < 0)
            return error_prefix(error, r, "phases[%zu]: ", i);
        total_s += run->phases[i].measures.duration_s;
    }
    /* The slack is for the rounding of shares that add up to the limit. */
    if (total_s > MAX_SECONDS * 1.000001)
        return error_set(error, -EINVAL, "phases add up to more than %g s", MAX_SECONDS);
    run->measures.duration_s = known_or(run->measures.duration_s, total_s);
    return 0;
}

/* A run, and the fields that need a second step. */
struct raw_run {
    struct run run;
    const char *outcome, *recorder, *script_hash, *id_hash;
    json_t *phases, *progress;
};

#define RUN(member) offsetof(struct raw_run, run.member)
#define SUBMISSION_OFFSET RUN(submission)
const struct field run_own_fields[] = {
    {"task", RUN(task), UNIT_NAME},
    {"node", RUN(node), UNIT_NAME},
    {"id", RUN(id), UNIT_NAME},
    {"user", RUN(user), UNIT_NAME},
    {"ended_at", RUN(ended_at), UNIT_UNIX_TIME, 0, MAX_UNIX_TIME},
    {"outcome", offsetof(struct raw_run, outcome), UNIT_WORD},
    {"recorded_by", offsetof(struct raw_run, recorder), UNIT_WORD},
    {"script_hash", offsetof(struct raw_run, script_hash), UNIT_NAME},
    {"issued_bound_s", RUN(issued_bound[QUANTITY_TIME]), UNIT_SECONDS, 0, MAX_BOUND},
    {"issued_bound_bytes", RUN(issued_bound[QUANTITY_MEMORY]), UNIT_BYTES, 0, MAX_BOUND},
    {"confidence", RUN(confidence), UNIT_SHARE, 0.5, 1},
    {"phases", offsetof(struct raw_run, phases), UNIT_JSON},
    {"progress", offsetof(struct raw_run, progress), UNIT_JSON},
    SUBMISSION_FIELDS(NUMBER_ROW, TEXT_ROW){0},
};
#undef SUBMISSION_OFFSET

const struct field replace_field[] = {{"replace", RUN(replaces), UNIT_FLAG}, {0}};

/* Only events have these. */
static const struct field stored_run_fields[] = {
    {"id_hash", offsetof(struct raw_run, id_hash), UNIT_NAME},
    {"class", RUN(class), UNIT_NAME},
    {0},
};

const char *const outcome_names[N_OUTCOMES] = {
    [OUTCOME_OK] = "ok",         [OUTCOME_TIMEOUT] = "timeout",     [OUTCOME_OOM] = "oom",
    [OUTCOME_FAILED] = "failed", [OUTCOME_CANCELLED] = "cancelled",
};

static int decode_outcome(const char *word, struct run *run, struct error *error) {
    int r = field_choose("outcome", word, outcome_names, N_OUTCOMES, error);
    if (r < 0)
        return r;
    run->outcome = (enum outcome)r;
    return 0;
}

static int decode_recorder(const char *word, struct run *run, struct error *error) {
    static const char *const recorders[] = {
        [RECORDER_WRAPPER] = "wrapper", [RECORDER_SCHEDULER] = "scheduler"};

    int r = field_choose("recorded_by", word, recorders, ELEMENTS(recorders), error);
    if (r < 0)
        return r;
    run->recorder = (enum recorder)r;
    return 0;
}

static int decode_progress(const json_t *json, struct run *run, struct error *error) {
    bool sound = json_array_size(json) == PROGRESS_KNOTS;
    double *steps = run->progress.steps;

    for (size_t i = 0; sound && i < PROGRESS_KNOTS; i++) {
        steps[i] = json_number_value(json_array_get(json, i));
        sound = json_is_number(json_array_get(json, i)) && steps[i] >= (i > 0 ? steps[i - 1] : 0) &&
                steps[i] <= MAX_STEPS;
    }
    run->progress.span_s = run->measures.duration_s;
    if (!sound)
        return error_set(error, -EINVAL, "progress must be %d counts of steps that never fall",
                         PROGRESS_KNOTS);
    return 0;
}

void id_hash_encode(uint64_t key, char text[static ID_HASH_SIZE]) {
    snprintf(text, ID_HASH_SIZE, "%016" PRIx64, key);
}

int id_hash_decode(const char *text, uint64_t *ret, struct error *error) {
    if (strlen(text) != ID_HASH_SIZE - 1 || text[strspn(text, "0123456789abcdef")] != '\0')
        return error_set(error, -EINVAL, "the hash of an id must be 16 hexadecimal digits");

    *ret = strtoull(text, NULL, 16);
    return 0;
}

static int decode_run(json_t *json, const struct field *more_fields, struct run *run,
                      struct error *error) {
    struct raw_run raw = {0};

    run_init(&raw.run);
    int r = FIELDS_DECODE(json, error, {run_own_fields, &raw}, {replace_field, &raw},
                          {measure_fields, &raw.run.measures},
                          {request_fields, &raw.run.job_request}, {more_fields, &raw});
    *run = raw.run;
    run->script_key = raw.script_hash ? id_key(raw.script_hash) : 0;
    if (r == 0 && raw.id_hash) {
        run->id = raw.id_hash;
        r = id_hash_decode(raw.id_hash, &run->id_hash, error);
    }
    if (r == 0 && raw.outcome)
        r = decode_outcome(raw.outcome, run, error);
    if (r == 0 && raw.recorder)
        r = decode_recorder(raw.recorder, run, error);
    if (r == 0 && raw.phases)
        r = decode_phases(raw.phases, run, error);
    if (r == 0 && raw.progress)
        r = decode_progress(raw.progress, run, error);
    if (r < 0)
        return r;

    if (!run->task)
        return field_missing(error, "task");
    if (!known(run->measures.duration_s))
        return field_missing(error, "duration_s (or phases)");
    return confidence_check(run->confidence, error);
}

int run_decode(json_t *json, struct run *run, struct error *error) {
    return decode_run(json, &(struct field){0}, run, error);
}

int stored_run_decode(json_t *json, struct run *run, struct error *error) {
    return decode_run(json, stored_run_fields, run, error);
}

#define PERSONAL_NAME(name, unit, most_bytes, is_personal) (is_personal) ? #name : "",
const char *const personal_fields[] = {SUBMISSION_FIELDS(SKIP_ROW, PERSONAL_NAME) NULL};

int run_check_fields_for_trace(json_t *fields, struct error *error) {
    json_auto_t *whole = must(json_copy(fields));
    CLEANUP(run_done) struct run run = {0};

    if (json_member(fields, "duration_s") || json_member(fields, "phases") ||
        json_member(fields, "progress"))
        return error_set(error, -EINVAL, "duration_s, phases and progress come from the trace");

    if (json_member(fields, "replace"))
        return error_set(error, -EINVAL, "a trace cannot replace a run; use observe");

    json_put_figure(whole, "duration_s", 0);
    return run_decode(whole, &run, error);
}

json_t *phase_to_json(const struct phase *phase) {
    json_t *json = must(json_pack("{ss}", "name", phase->name));

    fields_fill_json(json, measure_fields, &phase->measures);
    return json;
}

void run_fill_json(json_t *record, const struct run *run) {
    if (run->id && !json_member(record, "id"))
        json_put_text(record, "id", run->id);
    fields_fill_json(record, request_fields, &run->job_request);
    fields_fill_json(record, measure_fields, &run->measures);

    if (progress_total(&run->progress) > 0) {
        json_put(record, "progress", json_array());
        for (size_t i = 0; i < PROGRESS_KNOTS; i++)
            json_push(json_member(record, "progress"), json_real(run->progress.steps[i]));
    }
    json_put(record, "phases", json_array());
    for (size_t i = 0; i < run->n_phases; i++)
        json_push(json_member(record, "phases"), phase_to_json(&run->phases[i]));
}

json_t *run_records_join(json_t *first, json_t *second) {
    CLEANUP(run_done) struct run a = {0}, b = {0};
    json_t *joined = must(json_copy(first));
    struct error ignored;

    json_object_update_missing(joined, second);
    if (run_decode(first, &a, &ignored) < 0 || run_decode(second, &b, &ignored) < 0 ||
        (a.recorder != RECORDER_SCHEDULER && b.recorder != RECORDER_SCHEDULER))
        return joined;

    struct run merged = run_merge(&a, &b, false);
    if (a.recorder != RECORDER_SCHEDULER)
        json_object_update(joined, second);
    FIELDS_FOREACH (field, request_fields)
        json_object_del(joined, field->name);
    FIELDS_FOREACH (field, measure_fields)
        json_object_del(joined, field->name);
    json_object_del(joined, "progress");
    run_fill_json(joined, &merged);
    if (merged.outcome != OUTCOME_UNSTATED)
        json_put_text(joined, "outcome", outcome_names[merged.outcome]);
    return joined;
}

const struct field stream_own_fields[] = {
    {"rank", offsetof(struct ranks_given, rank), UNIT_COUNT, 0, MAX_COUNT},
    {"ranks", offsetof(struct ranks_given, ranks), UNIT_COUNT, 1, MAX_COUNT},
    {0},
};

struct raw_node {
    const char *name, *class;
    json_t *partitions;
};

const struct field node_own_fields[] = {
    {"name", offsetof(struct raw_node, name), UNIT_TEXT, 0, LIMIT_LINE_BYTES},
    {"class", offsetof(struct raw_node, class), UNIT_NAME},
    {"partitions", offsetof(struct raw_node, partitions), UNIT_NAMES, 0, LIMIT_PARTITIONS},
    {0},
};

int spec_check(const union spec *spec, struct error *error) {
    if (spec->idle_w > spec->peak_w)
        return error_set(error, -EINVAL, "idle_w (%g) must not be above peak_w (%g)", spec->idle_w,
                         spec->peak_w);
    return 0;
}

int node_names_decode(const char *text, struct hostlist *names, struct error *error) {
    if (!text)
        return field_missing(error, "name");

    /* Spaces part names only in what is plainly a list, since a node's name may have them. */
    int r = strpbrk(text, "[],") ? hostlist_expand(names, text, error)
                                 : hostlist_add(names, text, strlen(text), error);
    return r < 0 ? error_prefix(error, r, "name ") : 0;
}

int node_record_decode(json_t *json, struct node_record *record, struct error *error) {
    struct node_update *update = &record->update;
    struct raw_node raw = {0};

    spec_init(&update->spec);
    int r = FIELDS_DECODE(json, error, {node_own_fields, &raw}, {spec_fields, &update->spec});
    if (r == 0)
        r = node_names_decode(raw.name, &record->names, error);
    if (r < 0)
        return r;

    update->class = raw.class;
    update->has_partitions = raw.partitions != NULL;
    for (size_t i = 0; i < json_array_size(raw.partitions); i++) {
        const char *name = json_string_value(json_array_get(raw.partitions, i));
        buffer_append(&update->partitions, name, strlen(name) + 1);
    }
    return spec_check(&update->spec, error);
}

void node_record_done(struct node_record *record) {
    hostlist_done(&record->names);
    buffer_done(&record->update.partitions);
}

static int find_class(const struct fleet *fleet, const char *name, const struct node_class **ret,
                      struct error *error) {
    *ret = fleet_find_class(fleet, name);
    return *ret ? 0 : error_set(error, -ENOENT, "no node or class is named \"%.255s\"", name);
}

static int imagine_target(json_t *json, const struct fleet *fleet, struct target *target,
                          struct error *error) {
    static const struct field like_field[] = {{"like", 0, UNIT_NAME}, {0}};
    struct raw_node raw = {0};
    const char *like = NULL;
    union spec changes;

    spec_init(&changes);
    int r = FIELDS_DECODE(json, error, {like_field, &like}, {node_own_fields, &raw},
                          {spec_fields, &changes});
    if (r == 0 && like)
        r = find_class(fleet, like, &target->like, error);
    if (r < 0)
        return r;
    if (!like && raw.class)
        target->like = fleet_find_class(fleet, raw.class);

    class_imagine(&target->imagined, target->like, &changes);
    target->class = &target->imagined;
    target->name = raw.name;

    /* With nothing changed it is that node, and its runs were measured there. */
    if (target->like && spec_equal(&target->imagined.spec, &target->like->spec))
        target->class = target->like;
    return spec_check(&target->imagined.spec, error);
}

int target_decode(const char *field, json_t *json, const struct fleet *fleet, struct target *target,
                  struct error *error) {
    target->name = json_string_value(json);
    target->class = target->like = NULL;

    if (!json)
        return 0;
    if (target->name)
        return find_class(fleet, target->name, &target->class, error);
    if (!json_is_object(json))
        return error_set(error, -EINVAL, "%s must be a name or an object of node fields, got %s",
                         field, json_describe(json));

    int r = imagine_target(json, fleet, target, error);
    return r < 0 ? error_prefix(error, r, "%s: ", field) : 0;
}

#define QUERY(member) offsetof(struct query, member)
#define SUBMISSION_OFFSET QUERY(question.submission)
const struct field query_own_fields[] = {
    {"task", QUERY(question.task), UNIT_NAME},
    {"node", QUERY(node), UNIT_JSON},
    {"user", QUERY(question.user), UNIT_NAME},
    {"script_hash", QUERY(script_hash), UNIT_NAME},
    {"confidence", QUERY(question.confidence), UNIT_SHARE, 0.5, 1},
    {"elapsed_s", QUERY(question.elapsed_s), UNIT_SECONDS, 0, MAX_SECONDS},
    {"phases", QUERY(phases), UNIT_FLAG},
    SUBMISSION_FIELDS(NUMBER_ROW, TEXT_ROW){0},
};
#undef SUBMISSION_OFFSET

void query_init(struct query *query) {
    question_init(&query->question);
    query->node = NULL;
    query->script_hash = NULL;
    query->phases = true;
}

int query_complete(struct query *query, struct error *error) {
    struct question *question = &query->question;

    question->script_key = query->script_hash ? id_key(query->script_hash) : 0;
    return question->task ? confidence_check(question->confidence, error)
                          : field_missing(error, "task");
}

int query_resolve(struct query *query, const struct fleet *fleet, struct error *error) {
    struct question *question = &query->question;

    int r = query_complete(query, error);
    if (r == 0 && query->node && question->submission.partition)
        r = error_set(error, -EINVAL, "give node or partition, not both");
    if (r == 0)
        r = target_decode("node", query->node, fleet, &query->target, error);
    if (r < 0)
        return r;

    question->class = query->target.class;
    question->like = query->target.like;
    return 0;
}

int query_decode(json_t *json, const struct fleet *fleet, struct query *query,
                 struct error *error) {
    query_init(query);

    int r = FIELDS_DECODE(json, error, {query_own_fields, query},
                          {request_fields, &query->question.job_request});
    return r < 0 ? r : query_resolve(query, fleet, error);
}

const struct field clock_field[] = {{"mhz", 0, UNIT_MHZ, TINY, MAX_MHZ}, {0}};
const struct field load_field[] = {{"load", 0, UNIT_SHARE, 0, 1}, {0}};

int measured_phase_decode(json_t *json, struct measured_phase *phase, struct error *error) {
    /* A prediction's phases have these too. They are worked out afresh. */
    static const struct field results[] = {
        {"duration_bound_s", 0, UNIT_SECONDS, 0, MAX_BOUND},
        {"power_w", 0, UNIT_WATTS, 0, MAX_BOUND},
        {0},
    };
    double ignored;

    *phase = (struct measured_phase){.load = UNKNOWN};
    figures_clear(phase->measures.all, N_MEASURES);
    int r = FIELDS_DECODE(json, error, {phase_name_field, &phase->name},
                          {measure_fields, &phase->measures}, {load_field, &phase->load},
                          {results, &ignored});
    if (r == 0 && !known(phase->measures.duration_s))
        return field_missing(error, "duration_s");
    return r;
}

const char *const power_scope_names[N_POWER_SCOPES] = {
    [POWER_OF_NODE] = "node", [POWER_OF_PACKAGES] = "package"};

int reading_record_decode(json_t *json, struct reading_record *record, struct error *error) {
    static const struct field fields[] = {
        {"node", offsetof(struct reading_record, node), UNIT_NAME},
        {"power_w", offsetof(struct reading_record, reading.power_w), UNIT_WATTS, 0, MAX_BOUND},
        {"mhz", offsetof(struct reading_record, reading.mhz), UNIT_MHZ, TINY, MAX_MHZ},
        {0},
    };
    static const struct field scope_field[] = {{"scope", 0, UNIT_WORD}, {0}};
    const char *scope = power_scope_names[POWER_OF_NODE];

    *record =
        (struct reading_record){.reading = {.load = UNKNOWN, .power_w = UNKNOWN, .mhz = UNKNOWN}};
    int r = FIELDS_DECODE(json, error, {fields, record}, {load_field, &record->reading.load},
                          {scope_field, &scope});
    if (r < 0)
        return r;
    if (!record->node)
        return field_missing(error, "node");
    if (!known(record->reading.load))
        return field_missing(error, "load");
    if (!known(record->reading.power_w))
        return field_missing(error, "power_w");

    r = field_choose("scope", scope, power_scope_names, N_POWER_SCOPES, error);
    if (r < 0)
        return r;
    record->reading.scope = (enum power_scope)r;
    return 0;
}

int task_name_decode(json_t *json, const char **ret, struct error *error) {
    static const struct field task_field[] = {{"task", 0, UNIT_NAME}, {0}};
    const char *task = NULL;

    int r = FIELDS_DECODE(json, error, {task_field, &task});
    if (r < 0)
        return r;
    if (!task)
        return field_missing(error, "task");
    *ret = task;
    return 0;
}
