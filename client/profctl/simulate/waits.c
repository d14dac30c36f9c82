#include "client/profctl/simulate/waits.h"

#include <stdlib.h>

#include "common/base/alloc.h"

/* The usual bound: without it, jobs that fail at once would decide the mean. */
#define SLOWDOWN_FLOOR_S 10
#define WIDE_SHARE 0.25

struct group_sums {
    double jobs, waits_s[N_POLICIES];
};

static const struct {
    const char *name;
    double below_s;
} lengths[] = {
    {"under 1m", 60},       {"1m to 10m", 600},  {"10m to 1h", 3600},
    {"1h to 6h", 6 * 3600}, {"6h to 1d", 86400}, {"1d or more", INFINITY},
};

/* After the first, as shares of the machine. */
static const struct {
    const char *name;
    double below;
} widths[] = {
    {"1 core", 0},
    {"under 1/64", 1.0 / 64},
    {"1/64 to 1/16", 1.0 / 16},
    {"1/16 to 1/4", WIDE_SHARE},
    {"1/4 or more", INFINITY},
};

static int compare_values(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;

    return (a > b) - (a < b);
}

double sort_for_quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, compare_values);
    return count > 0 ? values[(size_t)(share * (double)count)] : UNKNOWN;
}

struct wait_figures waits_summarise(const struct workload *workload, const double *waits_s,
                                    double machine_cores) {
    CLEANUP(freep) double *sorted = xcalloc(workload->n_jobs, sizeof *sorted);
    double slowdowns = 0, total_s = 0, wide_s = 0, n_wide = 0;
    size_t count = 0;

    for (size_t i = 0; i < workload->n_jobs; i++) {
        const struct queue_job *job = &workload->jobs[i].job;

        if (!known(waits_s[i]))
            continue;
        sorted[count++] = waits_s[i];
        total_s += waits_s[i];
        slowdowns += fmax(1, (waits_s[i] + job->run_s) / fmax(job->run_s, SLOWDOWN_FLOOR_S));
        if (job->demand.amounts[RESOURCE_CORES] >= WIDE_SHARE * machine_cores) {
            wide_s += waits_s[i];
            n_wide++;
        }
    }

    double p99_s = sort_for_quantile(sorted, count, 0.99);
    return (struct wait_figures){
        .jobs = (double)count,
        .slowdown = slowdowns / (double)count,
        .mean_wait_s = total_s / (double)count,
        .p99_wait_s = p99_s,
        .max_wait_s = count > 0 ? sorted[count - 1] : UNKNOWN,
        .wide_wait_s = wide_s / n_wide,
    };
}

void wait_figures_encode(struct writer *writer, const struct wait_figures *figures) {
    writer_number(writer, "slowdown", figures->slowdown);
    writer_number(writer, "mean_wait_s", figures->mean_wait_s);
    writer_number(writer, "p99_wait_s", figures->p99_wait_s);
    writer_number(writer, "max_wait_s", figures->max_wait_s);
    writer_number(writer, "wide_wait_s", figures->wide_wait_s);
}

static size_t length_group(const struct queue_job *job) {
    size_t group = 0;

    while (job->run_s >= lengths[group].below_s)
        group++;
    return group;
}

static size_t width_group(const struct queue_job *job, double machine_cores) {
    double cores = job->demand.amounts[RESOURCE_CORES];
    size_t group = 0;

    while (cores > 1 && cores >= widths[group].below * machine_cores)
        group++;
    return group;
}

static void add_to_group(struct group_sums *sums, double *const waits_s[static N_POLICIES],
                         size_t place) {
    sums->jobs++;
    for (enum policy policy = 0; policy < N_POLICIES; policy++)
        sums->waits_s[policy] += waits_s[policy][place];
}

static void encode_group(struct writer *writer, const char *name, const struct group_sums *sums) {
    if (sums->jobs == 0)
        return;

    writer_begin_object(writer, NULL);
    writer_string(writer, "name", name);
    writer_number(writer, "jobs", sums->jobs);
    writer_begin_object(writer, "mean_wait_s");
    for (enum policy policy = 0; policy < N_POLICIES; policy++)
        writer_number(writer, policy_names[policy], sums->waits_s[policy] / sums->jobs);
    writer_end_object(writer);
    writer_end_object(writer);
}

static double saved_s(const struct group_sums *sums) {
    return sums->waits_s[POLICY_FIRST_COME] - sums->waits_s[POLICY_PROFD];
}

static int compare_savings(const void *first, const void *second, void *context) {
    const struct group_sums *users = context;
    size_t a = *(const size_t *)first, b = *(const size_t *)second;

    if (saved_s(&users[a]) != saved_s(&users[b]))
        return saved_s(&users[a]) > saved_s(&users[b]) ? -1 : 1;
    return (a > b) - (a < b);
}

static void encode_users(struct writer *writer, const struct workload *workload,
                         struct group_sums *users) {
    CLEANUP(freep) size_t *order = xcalloc(workload->users.count, sizeof *order);

    for (size_t i = 0; i < workload->users.count; i++)
        order[i] = i;
    qsort_r(order, workload->users.count, sizeof *order, compare_savings, users);

    writer_begin_array(writer, "by_user");
    for (size_t i = 0; i < workload->users.count; i++)
        encode_group(writer, workload->user_names[order[i]], &users[order[i]]);
    writer_end_array(writer);
}

void waits_encode_groups(struct writer *writer, const struct workload *workload,
                         double *const waits_s[static N_POLICIES], double machine_cores) {
    struct group_sums by_length[ELEMENTS(lengths)] = {0}, by_width[ELEMENTS(widths)] = {0};
    CLEANUP(freep) struct group_sums *users = xcalloc(workload->users.count, sizeof *users);

    for (size_t i = 0; i < workload->n_jobs; i++) {
        const struct queue_job *job = &workload->jobs[i].job;

        add_to_group(&by_length[length_group(job)], waits_s, i);
        add_to_group(&by_width[width_group(job, machine_cores)], waits_s, i);
        add_to_group(&users[job->user], waits_s, i);
    }

    writer_begin_array(writer, "by_length");
    for (size_t i = 0; i < ELEMENTS(lengths); i++)
        encode_group(writer, lengths[i].name, &by_length[i]);
    writer_end_array(writer);
    writer_begin_array(writer, "by_width");
    for (size_t i = 0; i < ELEMENTS(widths); i++)
        encode_group(writer, widths[i].name, &by_width[i]);
    writer_end_array(writer);
    encode_users(writer, workload, users);
}
