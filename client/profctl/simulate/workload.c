#include "client/profctl/simulate/workload.h"

#include <stdlib.h>

#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

/* A job that took no time would end in the pass that starts it. */
#define SHORTEST_S 1e-3
#define NO_USER "-"

struct numbered_user {
    struct index_entry entry;
    uint32_t number;
};

void workload_done(struct workload *workload) {
    for (struct index_entry *entry; (entry = index_pop(&workload->users));)
        index_entry_free(entry);
    free(workload->user_names);
    free(workload->jobs);
}

static uint32_t number_user(struct workload *workload, const char *name) {
    size_t count = workload->users.count;
    struct numbered_user *user = INDEX_ENSURE(&workload->users, name, struct numbered_user);

    if (workload->users.count > count) {
        user->number = (uint32_t)count;
        workload->user_names =
            xgrow(workload->user_names, &workload->names_capacity, count + 1, sizeof(char *));
        workload->user_names[count] = user->entry.name;
    }
    return user->number;
}

static double logged_wait_s(const struct backlog_entry *entry, const json_t *record) {
    double started_at = json_figure(record, "ended_at") - json_figure(record, "duration_s");

    return entry->queueing.has_own_wait
               ? entry->queueing.wait_s
               : clamp(started_at - json_figure(record, "submitted_at"), 0, INFINITY);
}

static void add_job(struct workload *workload, const struct machine *machine, size_t index) {
    const struct backlog_entry *entry = &workload->runs->entries[index];
    json_auto_t *record = backlog_record(workload->runs, index);
    const char *user = json_text(record, "user");
    double nodes = known_or(json_figure(record, "node_count"), 1);
    double request_s = json_figure(record, "requested_s");
    struct queue_job job = {
        .demand.limit_s = request_s > 0 ? fmax(request_s, SHORTEST_S) : UNKNOWN,
        .run_s = fmax(json_figure(record, "duration_s"), SHORTEST_S),
        .started_at = UNKNOWN,
        .partition = machine_find_partition(machine, entry->queueing.partition_key),
    };

    if (!machine_admit(machine, &job, known_or(json_figure(record, "cores"), nodes),
                       json_figure(record, "requested_bytes") * nodes,
                       json_figure(record, "gpus"))) {
        workload->left_out.too_wide++;
        return;
    }
    job.user = number_user(workload, user ? user : NO_USER);
    workload->n_unknown_partition += machine->n_partitions > 1 && job.partition == WHOLE_MACHINE;
    workload->jobs[workload->n_jobs++] =
        (struct logged_job){index, known_or(json_figure(record, "submitted_at"), entry->decided_at),
                            logged_wait_s(entry, record), job};
}

static double choose_default_limit(const struct workload *workload) {
    size_t n_lacking = 0;
    double longest_s = 0;

    for (size_t i = 0; i < workload->n_jobs; i++) {
        n_lacking += !known(workload->jobs[i].job.demand.limit_s);
        longest_s = fmax(longest_s, workload->jobs[i].job.run_s);
    }
    return 2 * n_lacking > workload->n_jobs ? ceil(longest_s) : UNKNOWN;
}

static void apply_limits(struct workload *workload, double default_limit_s) {
    size_t n_kept = 0;

    for (size_t i = 0; i < workload->n_jobs; i++) {
        struct queue_job *job = &workload->jobs[i].job;

        workload->n_given_limit += !known(job->demand.limit_s) && known(default_limit_s);
        job->demand.limit_s = known_or(job->demand.limit_s, default_limit_s);
        job->run_s = fmin(job->run_s, job->demand.limit_s);
        if (known(job->demand.limit_s))
            workload->jobs[n_kept++] = workload->jobs[i];
    }
    workload->left_out.no_request = workload->n_jobs - n_kept;
    workload->n_jobs = n_kept;
    workload->default_limit_s = workload->n_given_limit > 0 ? default_limit_s : UNKNOWN;
}

static int compare_submissions(const void *first, const void *second) {
    const struct logged_job *a = first, *b = second;

    if (a->submitted_at != b->submitted_at)
        return a->submitted_at < b->submitted_at ? -1 : 1;
    return (a->run > b->run) - (a->run < b->run);
}

void workload_build(struct workload *workload, const struct backlog *runs,
                    const struct machine *machine, double default_limit_s) {
    workload->runs = runs;
    workload->jobs = xcalloc(runs->count + 1, sizeof *workload->jobs);
    for (size_t i = 0; i < runs->count; i++) {
        progress_show("jobs prepared", i, (double)i / (double)runs->count);
        if (isinf(runs->entries[i].decided_at))
            workload->left_out.untimed++;
        else
            add_job(workload, machine, i);
    }
    apply_limits(workload, known_or(default_limit_s, choose_default_limit(workload)));
    qsort(workload->jobs, workload->n_jobs, sizeof *workload->jobs, compare_submissions);
    progress_clear();
}

json_t *workload_unpack(const struct workload *workload, size_t place, struct run *run) {
    return backlog_run(workload->runs, workload->jobs[place].run, run);
}
