/* The scheduler, against one that tries every second for every job, and the forecasts made with it.
 */
#include <stdlib.h>

#include "client/profctl/queue/fair-share.h"
#include "client/profctl/queue/forecast.h"
#include "client/profctl/queue/scheduler.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "tests/unit/support.h"

#define ROUNDS 60
#define N_JOBS 60
#define N_USERS 3
#define LONGEST_S 20
#define HORIZON_S ((N_JOBS + 1) * LONGEST_S)
#define MAX_POOLS 8
#define DAY_S 86400.0

struct trial {
    struct machine machine;
    size_t depth;
    bool reranks; /* before each pass */
    double submitted_at[N_JOBS];
    struct queue_job jobs[N_JOBS];
};

/* By pool, resource and seconds from now. */
typedef double usage[MAX_POOLS][N_RESOURCES][HORIZON_S];

/* Partitions a and b overlap, and c stands apart. */
static void make_partitions(struct machine *machine) {
    MODEL;

    set_node(&model, "'name':'n1','cores':4,'memory_bytes':8388608,'partitions':['a']");
    set_node(&model, "'name':'n2','cores':6,'memory_bytes':8388608,'partitions':['a','b']");
    set_node(&model, "'name':'n3','cores':2,'memory_bytes':4194304,'gpus':2,'partitions':['b']");
    set_node(&model, "'name':'n4','cores':5,'partitions':['c']");
    assert_true(machine_of_fleet(machine, &model.fleet));
    assert_true(machine->n_pools <= MAX_POOLS);
}

static void make_trial(struct trial *trial, double head_start_s) {
    double now = 0;

    *trial = (struct trial){.depth = (size_t[]){DEPTH_EASY, 3, DEPTH_SLURM}[random_below(3)]};
    if (random_below(2))
        make_partitions(&trial->machine);
    else
        machine_of_cores(&trial->machine, 16);

    for (size_t i = 0; i < N_JOBS; i++) {
        struct queue_job *job = &trial->jobs[i];
        size_t limit_s = 1 + random_below(LONGEST_S);

        trial->submitted_at[i] = now += (double)random_below(3);
        *job = (struct queue_job){
            .demand.limit_s = (double)limit_s,
            .rank = now - floor(random_between(0, head_start_s)),
            .run_s = (double)(1 + random_below(limit_s)),
            .started_at = UNKNOWN,
            .partition = (uint32_t)random_below(trial->machine.n_partitions),
            .user = (uint32_t)random_below(N_USERS),
        };
        machine_admit(&trial->machine, job, pow(2, random_between(-1, 4)),
                      random_between(0, 9) * MIB, (double)random_below(5) / 4);
    }
}

/* An order that keeps changing. */
static double rank_at(void *now, const struct queue_job *job) {
    return job->demand.limit_s + job->user * fmod(*(double *)now, 7);
}

static void schedule(struct trial *trial) {
    CLEANUP(scheduler_done) struct scheduler scheduler;
    size_t next = 0;

    scheduler_init(&scheduler, &trial->machine, trial->depth);
    while (next < N_JOBS || scheduler.running.count > 0) {
        double now = fmin(next < N_JOBS ? trial->submitted_at[next] : INFINITY,
                          scheduler_next_end(&scheduler));

        while (scheduler_reap(&scheduler, now))
            continue;
        while (next < N_JOBS && trial->submitted_at[next] <= now)
            scheduler_add(&scheduler, &trial->jobs[next++]);
        if (trial->reranks)
            waiting_rerank(&scheduler.waiting, rank_at, &now);
        scheduler_pass(&scheduler, now, NULL, NULL);
    }
    assert_int_equal(scheduler.waiting.n_jobs, 0);
}

/* Returns whether the job fits there. It is entered only if `enters`. */
static bool occupy(const struct machine *machine, usage used, const struct queue_job *job,
                   size_t from, size_t until, bool enters) {
    const struct partition *partition = &machine->partitions[job->partition];

    for (const size_t *pool = partition->pools; pool < partition->pools + partition->n_pools;
         pool++)
        for (enum resource kind = 0; kind < N_RESOURCES; kind++)
            for (size_t at = from; at < until; at++) {
                double amount = used[*pool][kind][at] + job->demand.amounts[kind];

                if (amount > machine->pools[*pool].capacity[kind])
                    return false;
                used[*pool][kind][at] = enters ? amount : used[*pool][kind][at];
            }
    return true;
}

static int compare_ranks(const void *first, const void *second) {
    const struct queue_job *a = *(struct queue_job *const *)first,
                           *b = *(struct queue_job *const *)second;
    double difference = a->rank - b->rank;

    return difference != 0 ? (difference > 0) - (difference < 0) : (a > b) - (a < b);
}

static void plain_pass(struct trial *trial, double now) {
    static usage used;
    struct queue_job *queue[N_JOBS];
    size_t count = 0, n_reserved[MAX_POOLS] = {0};

    memset(used, 0, trial->machine.n_pools * sizeof used[0]);
    for (struct queue_job *job = trial->jobs; job < trial->jobs + N_JOBS; job++)
        if (job->started_at + job->run_s > now)
            assert_true(occupy(&trial->machine, used, job, 0,
                               (size_t)(job->started_at + job->demand.limit_s - now), true));
        else if (!known(job->started_at) && trial->submitted_at[job - trial->jobs] <= now)
            queue[count++] = job;
    for (size_t i = 0; trial->reranks && i < count; i++)
        queue[i]->rank = rank_at(&now, queue[i]);
    qsort(queue, count, sizeof(struct queue_job *), compare_ranks);

    for (size_t i = 0; i < count; i++) {
        size_t from = 0, limit_s = (size_t)queue[i]->demand.limit_s;

        while (!occupy(&trial->machine, used, queue[i], from, from + limit_s, false))
            from++;
        if (from == 0)
            queue[i]->started_at = now;
        if (from == 0 || n_reserved[queue[i]->partition]++ < trial->depth)
            occupy(&trial->machine, used, queue[i], from, from + limit_s, true);
    }
}

static void schedule_plainly(struct trial *trial) {
    for (double now = 0; isfinite(now);) {
        double next = INFINITY;

        plain_pass(trial, now);
        for (size_t i = 0; i < N_JOBS; i++) {
            double at =
                known_or(trial->jobs[i].started_at + trial->jobs[i].run_s, trial->submitted_at[i]);

            next = at > now ? fmin(next, at) : next;
        }
        now = next;
    }
}

TEST(it_starts_each_job_when_a_plain_scheduler_does) {
    for (size_t round = 0; round < ROUNDS; round++) {
        struct trial trial, plain;

        make_trial(&trial, round % 3 ? 30 : 0);
        trial.reranks = round % 2;
        plain = trial;
        schedule(&trial);
        schedule_plainly(&plain);
        for (size_t i = 0; i < N_JOBS; i++)
            assert_within(trial.jobs[i].started_at, plain.jobs[i].started_at, 0);
        machine_done(&trial.machine);
    }
}

TEST(with_true_limits_and_deep_reservations_no_later_job_delays_an_earlier) {
    for (size_t round = 0; round < ROUNDS; round++) {
        struct trial trial, fewer;
        size_t kept = random_below(N_JOBS);

        make_trial(&trial, 0);
        trial.depth = DEPTH_SLURM;
        for (size_t i = 0; i < N_JOBS; i++)
            trial.jobs[i].run_s = trial.jobs[i].demand.limit_s;
        fewer = trial;
        for (size_t i = kept; i < N_JOBS; i++)
            fewer.jobs[i].rank = fewer.submitted_at[i] = DAY_S;
        schedule(&trial);
        schedule(&fewer);
        for (size_t i = 0; i < kept; i++)
            assert_within(trial.jobs[i].started_at, fewer.jobs[i].started_at, 0);
        machine_done(&trial.machine);
    }
}

TEST(overlapping_partitions_share_their_common_nodes) {
    CLEANUP(machine_done) struct machine machine = {0};
    static usage used;

    make_partitions(&machine);
    struct queue_job in_a = {.partition = machine_find_partition(&machine, hash_of_string("a"))};
    struct queue_job in_b = {.partition = machine_find_partition(&machine, hash_of_string("b"))};
    assert_false(machine_admit(&machine, &in_a, 11, 0, 0));
    assert_true(machine_admit(&machine, &in_a, 10, 0, 0) &&
                machine_admit(&machine, &in_b, 3, 0, 0));
    assert_true(occupy(&machine, used, &in_a, 0, 1, true));
    assert_false(occupy(&machine, used, &in_b, 0, 1, false));
}

TEST(quantiles_rise_from_the_elapsed_time_to_the_limit) {
    for (size_t round = 0; round < 100 * ROUNDS; round++) {
        double point_s = round % 10 ? exp(random_between(-2, 12)) : UNKNOWN;
        struct length length = {point_s, round % 7 ? point_s * exp(random_between(0, 3)) : UNKNOWN,
                                random_between(0.5, 0.999)};
        double limit_s = exp(random_between(0, 13)), elapsed_s = limit_s * random_between(0, 1);
        double low = random_between(0, 0.99), high = random_between(low, 0.999);

        assert_between(length_quantile_s(&length, limit_s, elapsed_s, low), elapsed_s,
                       length_quantile_s(&length, limit_s, elapsed_s, high));
        assert_between(length_quantile_s(&length, limit_s, elapsed_s, high), elapsed_s, limit_s);
        assert_between(head_start_share(length_typical_s(&length, limit_s)), 0, 1);
    }
}

TEST(quantiles_pass_through_the_point_and_the_bound) {
    struct length length = {100, 300, 0.95};

    assert_close(length_quantile_s(&length, DAY_S, 0, 0.5), 100, 1e-9);
    assert_close(length_quantile_s(&length, DAY_S, 0, 0.95), 300, 1e-9);
    assert_close(length_quantile_s(&length, DAY_S, 100, 0.9), 300, 1e-9);
}

TEST(a_forecast_from_true_lengths_comes_true) {
    for (size_t round = 0; round < ROUNDS / 4; round++) {
        struct trial trial;

        make_trial(&trial, 30);
        CLEANUP(queue_forecast_done)
        struct queue_forecast forecast = {&trial.machine, trial.depth, 0,
                                          xcalloc(N_JOBS, sizeof *forecast.jobs), N_JOBS};
        for (size_t i = 0; i < N_JOBS; i++) {
            trial.jobs[i].run_s = trial.jobs[i].demand.limit_s;
            forecast.jobs[i] = (struct forecast_job){
                trial.jobs[i], {DAY_S, DAY_S, 0.95}, trial.submitted_at[i], true};
        }
        queue_forecast_by_predictions(&forecast);
        schedule(&trial);
        for (size_t i = 0; i < N_JOBS; i++) {
            assert_within(forecast.jobs[i].start.earliest, trial.jobs[i].started_at, 0);
            assert_within(forecast.jobs[i].start.latest, trial.jobs[i].started_at, 0);
        }
        machine_done(&trial.machine);
    }
}

TEST(fair_share_halves_the_lead_for_each_share_used_and_forgets_by_the_week) {
    CLEANUP(fair_share_done) struct fair_share share;

    fair_share_init(&share, 3, 1000);
    fair_share_count(&share, 0, 30, 0);
    fair_share_count(&share, 1, 10, 0);
    fair_share_update_leads(&share, DAY_S);
    assert_close(share.leads_s[0], 1000 * exp2(-1.5), 1e-9);
    assert_close(share.leads_s[1], 1000 * exp2(-0.5), 1e-9);
    assert_close(share.leads_s[2], 1000, 0);

    fair_share_count(&share, 0, -30, DAY_S);
    double used_core_s = share.usage[0].core_s;
    fair_share_update_leads(&share, 8 * DAY_S);
    assert_close(share.usage[0].core_s, used_core_s / 2, 1e-9);
}

int main(void) {
    return RUN_TESTS(T(it_starts_each_job_when_a_plain_scheduler_does),
                     T(with_true_limits_and_deep_reservations_no_later_job_delays_an_earlier),
                     T(overlapping_partitions_share_their_common_nodes),
                     T(quantiles_rise_from_the_elapsed_time_to_the_limit),
                     T(quantiles_pass_through_the_point_and_the_bound),
                     T(a_forecast_from_true_lengths_comes_true),
                     T(fair_share_halves_the_lead_for_each_share_used_and_forgets_by_the_week));
}
