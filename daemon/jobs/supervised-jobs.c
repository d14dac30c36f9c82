#include "daemon/jobs/supervised-jobs.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/limits.h"
#include "common/base/system.h"
#include "daemon/state/wrapped-trace.h"

/* Far longer than a record takes to reach the model, which then answers for it. */
#define ENDED_KEPT_S 60

static void job_free(struct supervised_job *job) {
    json_decref(job->report);
    json_decref(job->trace);
    programs_done(&job->programs);
    free(job->entry.name);
    free(job);
}

void supervised_done(struct supervised_jobs *supervised) {
    for (struct index_entry *entry; (entry = index_pop(&supervised->jobs));)
        job_free(CONTAINER_OF(entry, struct supervised_job, entry));
}

static size_t count_phases(const json_t *run) {
    return json_array_size(json_member(run, "phases"));
}

static void count_held(struct supervised_jobs *supervised, const json_t *trace, int sign) {
    size_t change = (size_t)sign * count_phases(trace);

    supervised->held_phases += change;
    if (!json_member(trace, "as_user"))
        supervised->admins_phases += change;
}

static void release_trace(struct supervised_jobs *supervised, struct supervised_job *job) {
    count_held(supervised, job->trace, -1);
    json_decref(TAKE(job->trace));
    programs_done(&job->programs);
}

/* The traces of some programs must not stand for those of all. */
static bool has_all_traces(const struct supervised_job *job) {
    return programs_are_all_in(&job->programs) && !job->awaits_trace;
}

static bool is_full(const struct supervised_jobs *supervised) {
    return supervised->jobs.count >= MAX_SUPERVISED_JOBS ||
           supervised->held_phases >= MAX_HELD_PHASES;
}

static void drop(struct supervised_jobs *supervised, struct supervised_job *job) {
    release_trace(supervised, job);
    index_remove(&supervised->jobs, &job->entry);
    job_free(job);
}

struct supervised_job *supervised_find(const struct supervised_jobs *supervised,
                                       const json_t *params) {
    CLEANUP(freep) char *key = live_key(params);
    struct index_entry *entry = key ? index_find(&supervised->jobs, key) : NULL;

    return entry ? CONTAINER_OF(entry, struct supervised_job, entry) : NULL;
}

/* What one owner's jobs without a wrapper take up. */
struct idlers {
    size_t weight;
    struct supervised_job *stalest;
};

static bool have_one_owner(const struct supervised_job *a, const struct supervised_job *b) {
    size_t length = strcspn(a->entry.name, "/\x01");

    return a->entry.name[length] == '/' ? strncmp(a->entry.name, b->entry.name, length + 1) == 0
                                        : b->entry.name[strcspn(b->entry.name, "/\x01")] != '/';
}

/* Frees many places in one walk where it can: those of ended jobs, or else the stalest of the owner
 * who takes up most. Each user's keys lie together. */
static void make_room(struct supervised_jobs *supervised) {
    struct idlers most = {0}, these = {0};

    for (struct index_entry *entry = index_next(&supervised->jobs, ""), *next; entry;
         entry = next) {
        struct supervised_job *job = CONTAINER_OF(entry, struct supervised_job, entry);

        next = index_next(&supervised->jobs, entry->name);
        if (job->reporters > 0)
            continue;
        if (known(job->ended_after_s)) {
            drop(supervised, job);
            continue;
        }

        if (!these.stalest || !have_one_owner(these.stalest, job))
            these = (struct idlers){.stalest = job};
        these.weight += 1 + count_phases(job->trace);
        if (job->heard_at_s < these.stalest->heard_at_s)
            these.stalest = job;
        if (these.weight >= most.weight)
            most = these;
    }
    if (most.stalest && is_full(supervised))
        drop(supervised, most.stalest);
}

/* A running job always gets a place, since each has a connection and those are limited. */
static struct supervised_job *hear_of(struct supervised_jobs *supervised, const json_t *params) {
    struct supervised_job *job = supervised_find(supervised, params);

    if (!job && is_full(supervised))
        make_room(supervised);
    if (!job) {
        job = xcalloc(1, sizeof *job);
        job->entry.name = live_key(params);
        index_insert(&supervised->jobs, &job->entry);
    }
    if (system_uptime_s() - job->heard_at_s > ENDED_KEPT_S || job->heard_at_s == 0)
        job->ended_after_s = UNKNOWN;
    job->heard_at_s = system_uptime_s();
    return job;
}

void supervised_report(struct supervised_jobs *supervised, json_t *report,
                       struct supervised_job **reported) {
    struct supervised_job *job = hear_of(supervised, report);

    job->reporters++;
    supervised_leave(supervised, *reported);
    *reported = job;

    /* A report can be overtaken by the record, which comes on another connection. */
    json_decref(job->report);
    job->report = known(job->ended_after_s) ? NULL : json_incref(report);
}

void supervised_leave(struct supervised_jobs *supervised, struct supervised_job *job) {
    if (!job || --job->reporters > 0)
        return;

    json_decref(TAKE(job->report));
    if (!job->trace && !known(job->ended_after_s))
        drop(supervised, job);
}

void supervised_add_trace(struct supervised_jobs *supervised, const struct live_jobs *live,
                          json_t *record, double duration_s, bool is_trusted) {
    struct supervised_job *job = supervised_find(supervised, record);

    if (!job || !job->trace)
        return;

    job->awaits_trace = index_find(&live->jobs, job->entry.name);
    if (!has_all_traces(job) || programs_overlap(&job->programs, job->trace, duration_s))
        return;
    /* What an ordinary user sent must not be learned with an admin's rights. */
    if (is_trusted && json_member(job->trace, "as_user"))
        return;

    json_auto_t *trace = must(json_deep_copy(job->trace));
    const char *key;
    json_t *value;

    json_object_del(trace, "as_user");
    wrapped_trace_pad(trace, duration_s);
    json_put_figure(record, "duration_s", duration_s);
    json_object_foreach (trace, key, value)
        if (!json_member(record, key))
            json_put(record, key, json_incref(value));
}

void supervised_end(struct supervised_jobs *supervised, const json_t *record, double duration_s) {
    struct supervised_job *job = hear_of(supervised, record);

    if (has_all_traces(job))
        release_trace(supervised, job);
    json_decref(TAKE(job->report));
    job->ended_after_s = duration_s;
}

struct holdings {
    size_t phases, unattended;      /* the latter are traces on which no wrapper reports */
    struct supervised_job *stalest; /* of those */
};

static struct holdings holdings_of(const struct supervised_jobs *supervised, const char *user) {
    CLEANUP(buffer_done) struct buffer prefix = {0};
    struct holdings held = {0};

    buffer_printf(&prefix, "%s/", user);
    for (struct index_entry *entry = index_next(&supervised->jobs, buffer_string(&prefix));
         entry && task_name_is_of(entry->name, user);
         entry = index_next(&supervised->jobs, entry->name)) {
        struct supervised_job *job = CONTAINER_OF(entry, struct supervised_job, entry);

        held.phases += count_phases(job->trace);
        if (!job->trace || job->reporters > 0)
            continue;
        held.unattended++;
        if (!held.stalest || job->heard_at_s < held.stalest->heard_at_s)
            held.stalest = job;
    }
    return held;
}

/* An ordinary user's trace displaces only that user's others. Returns whether it then fits. */
static bool make_room_in_share(struct supervised_jobs *supervised, const json_t *trace) {
    const char *user = json_text(trace, "as_user");

    while (user) {
        struct holdings held = holdings_of(supervised, user);

        if (held.phases + count_phases(trace) <= MAX_USER_HELD_PHASES &&
            held.unattended < MAX_USER_HELD_TRACES)
            break;
        if (!held.stalest)
            return false;
        drop(supervised, held.stalest);
    }
    return true;
}

/* The table's limit gives way to an admin, and to a user who holds little. */
static bool has_room_for(const struct supervised_jobs *supervised, const json_t *trace) {
    const char *user = json_text(trace, "as_user");

    if (supervised->held_phases < MAX_HELD_PHASES)
        return true;
    return user ? holdings_of(supervised, user).phases < ASSURED_HELD_PHASES
                : supervised->admins_phases < MAX_HELD_PHASES;
}

/* Takes over the sum. */
static void hold(struct supervised_jobs *supervised, struct supervised_job *job, json_t *sum) {
    if (make_room_in_share(supervised, sum) && has_room_for(supervised, sum)) {
        job->trace = sum;
        count_held(supervised, sum, 1);
        return;
    }

    json_decref(sum);
    job->programs.expected = INFINITY;
    if (job->reporters == 0)
        drop(supervised, job);
}

json_t *supervised_hold_trace(struct supervised_jobs *supervised, const struct model *model,
                              json_t *trace, const struct trace_header *header, double programs) {
    json_auto_t *own = trace;
    bool has_record = wrapped_trace_has_run(model, own);
    struct supervised_job *job = hear_of(supervised, trace);

    count_held(supervised, job->trace, -1);
    json_auto_t *sum = TAKE(job->trace);
    programs_add(&job->programs, &sum, header, trace);
    job->programs.expected = fmax(job->programs.expected, programs);
    job->awaits_trace = false;
    if (!sum)
        return NULL;
    if (!has_all_traces(job) || !(has_record || known(job->ended_after_s))) {
        hold(supervised, job, TAKE(sum));
        return NULL;
    }

    double duration_s =
        has_record ? wrapped_trace_run_duration_s(model, trace) : job->ended_after_s;
    bool overlap = programs_overlap(&job->programs, sum, duration_s);

    programs_done(&job->programs);
    if (job->reporters == 0 && !known(job->ended_after_s))
        drop(supervised, job);
    wrapped_trace_pad(sum, duration_s);
    return overlap ? NULL : TAKE(sum);
}
