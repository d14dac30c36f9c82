/* How `profctl run` adds up its samples and judges an ending, on a simulated clock. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/profctl/run/account.h"
#include "client/profctl/run/open-phases.h"
#include "client/profctl/run/outcome.h"
#include "client/profctl/run/ranks.h"
#include "tests/unit/support.h"

#define CGROUP_TREES TEST_DATA "/cgroups"
#define EXITED(code) W_EXITCODE(code, 0)
#define KILLED(signal) W_EXITCODE(0, signal)

/* Of a job that asked for an hour and 1 GB. */
static const char *judge(int status, int received, double time_left_s, double memory_kills,
                         bool owns_cgroup) {
    struct ending ending = {status,     .time_left_s = time_left_s, 3600, 1e8, 1e9, memory_kills,
                            owns_cgroup};

    sigemptyset(&ending.received);
    if (received)
        sigaddset(&ending.received, received);
    return outcome_of(&ending);
}

TEST(a_stop_is_a_timeout_only_near_the_limit) {
    assert_string_equal(judge(KILLED(SIGTERM), 0, 30, 0, true), "timeout");
    assert_string_equal(judge(KILLED(SIGTERM), 0, 600, 0, true), "cancelled");
    assert_string_equal(judge(KILLED(SIGTERM), 0, UNKNOWN, UNKNOWN, true), "cancelled");
    assert_string_equal(judge(EXITED(0), SIGTERM, -5, 0, true), "timeout");
    assert_string_equal(judge(EXITED(0), 0, -5, 0, true), "ok");
    assert_string_equal(judge(EXITED(1), 0, -5, 0, true), "failed");
    assert_string_equal(judge(EXITED(124), 0, UNKNOWN, 0, false), "timeout");
    assert_string_equal(judge(EXITED(128 + SIGXCPU), 0, UNKNOWN, 0, false), "timeout");
    assert_string_equal(judge(EXITED(0), SIGHUP, UNKNOWN, 0, false), "ok");
}

TEST(a_memory_kill_in_a_shared_cgroup_may_be_anothers) {
    assert_string_equal(judge(EXITED(2), 0, 600, 1, false), "oom");
    assert_string_equal(judge(EXITED(0), 0, 600, 1, true), "oom");
    assert_string_equal(judge(EXITED(0), 0, 600, 1, false), "ok");
    assert_string_equal(judge(KILLED(SIGKILL), 0, 600, 0, true), "failed");
}

TEST(memory_kills_are_read_from_either_version_of_cgroups) {
    assert_within(outcome_count_memory_kills(CGROUP_TREES "/v1"), 2, 0);
    assert_within(outcome_count_memory_kills(CGROUP_TREES "/v2"), 3, 0);
    assert_false(known(outcome_count_memory_kills(CGROUP_TREES)));
}

static void assert_phase(json_t *record, size_t i, const char *name, double duration_s,
                         double cpu_s, double bytes, double threads) {
    const json_t *phase = json_array_get(json_member(record, "phases"), i);

    assert_string_equal(json_word(phase, "name"), name);
    assert_within(json_figure(phase, "duration_s"), duration_s, 0);
    assert_within(json_figure(phase, "cpu_s"), cpu_s, 0);
    assert_within(json_figure(phase, "peak_memory_bytes"), bytes, 0);
    assert_within(json_figure(phase, "threads"), threads, 0);
}

TEST(a_phase_that_comes_again_is_added_to) {
    CLEANUP(account_done) struct account account = {0};
    json_auto_t *record = json_object();

    account_add(&account, 1, &(struct tree_usage){0, 5, 0});
    account_begin_phase(&account, "read");
    account_add(&account, 3, &(struct tree_usage){2, 10, 1});
    account_begin_phase(&account, "solve");
    account_add(&account, 7, &(struct tree_usage){18, 90, 4});
    account_begin_phase(&account, "read");
    account_add(&account, 8, &(struct tree_usage){17, 20, 0});
    account_fill_json(&account, record);

    assert_phase(record, 0, "other", 1, 0, 5, 1);
    assert_phase(record, 1, "read", 3, 2, 20, 1);
    assert_phase(record, 2, "solve", 4, 16, 90, 4);
    assert_within(json_figure(record, "threads"), 3, 0);
}

TEST(phases_between_two_samples_share_the_cpu_time_by_their_own) {
    CLEANUP(account_done) struct account account = {0};
    json_auto_t *record = json_object();
    size_t read, solve;

    assert_true(account_add_phase(&account, "read", &read));
    assert_true(account_add_phase(&account, "solve", &solve));
    account_enter_phase(&account, 1, read);
    account_enter_phase(&account, 3, solve);
    account_add(&account, 8, &(struct tree_usage){16, 50, 2});
    /* It was sent before the sample, and read after it. */
    account_enter_phase(&account, 7, read);
    account_add(&account, 10, &(struct tree_usage){20, 30, 2});
    account_fill_json(&account, record);

    assert_phase(record, 0, "other", 1, 2, 50, 2);
    assert_phase(record, 1, "read", 4, 8, 50, 2);
    assert_phase(record, 2, "solve", 5, 10, 50, 2);
}

TEST(the_open_phase_that_began_last_counts) {
    struct open_phases open = {0};

    open_phases_begin(&open, (struct open_phase){10, 1});
    open_phases_begin(&open, (struct open_phase){20, 2});
    open_phases_begin(&open, (struct open_phase){10, 3});
    open_phases_end(&open, (struct open_phase){20, 3});
    assert_int_equal(open_phases_current(&open, 0), 3);
    open_phases_end_all_of(&open, 10);
    assert_int_equal(open_phases_current(&open, 0), 2);

    for (size_t i = 0; i < MAX_OPEN_PHASES; i++)
        open_phases_begin(&open, (struct open_phase){30, 4});
    open_phases_end_all_of(&open, 30);
    assert_int_equal(open_phases_current(&open, 7), 7);
}

TEST(ranks_on_other_nodes_are_taken_to_be_like_those_here) {
    CLEANUP(ranks_done) struct ranks ranks = {0};
    int seen, world_size;

    ranks_hear(&ranks, getpid(), 8, 1);
    ranks_hear(&ranks, getppid(), 8, 4);
    ranks_hear(&ranks, getpid(), 8, 2);
    ranks_conclude(&ranks);

    assert_within(ranks.busy_here, 6, 0);
    assert_within(ranks.busy_everywhere, 24, 0);
    assert_true(ranks_find_missing(&ranks, &seen, &world_size) && seen == 2 && world_size == 8);
}

TEST(phases_past_the_limit_are_refused) {
    CLEANUP(account_done) struct account account = {0};
    char name[16];

    for (int i = 0; i <= LIMIT_PHASES; i++) {
        snprintf(name, sizeof name, "%d", i);
        assert_int_equal(account_begin_phase(&account, name), i < LIMIT_PHASES);
    }
    assert_true(account_begin_phase(&account, "7"));
}

TEST(ranks_that_ended_before_their_messages_were_read_are_one_program) {
    CLEANUP(ranks_done) struct ranks ranks = {0};

    /* No process has these numbers. */
    for (int program = 0; program < 2; program++) {
        ranks_hear(&ranks, INT32_MAX, 2, 1);
        ranks_hear(&ranks, INT32_MAX - 1, 2, 1);
        ranks_finalize(&ranks, INT32_MAX);
        ranks_finalize(&ranks, INT32_MAX - 1);
    }
    ranks_conclude(&ranks);
    assert_int_equal(ranks.unfinalized, 0);
    assert_within(ranks.busy_here, 2, 0);
    assert_false(ranks.have_overlapped);
}

int main(void) {
    return RUN_TESTS(T(ranks_that_ended_before_their_messages_were_read_are_one_program),
                     T(a_stop_is_a_timeout_only_near_the_limit),
                     T(a_memory_kill_in_a_shared_cgroup_may_be_anothers),
                     T(memory_kills_are_read_from_either_version_of_cgroups),
                     T(a_phase_that_comes_again_is_added_to),
                     T(phases_between_two_samples_share_the_cpu_time_by_their_own),
                     T(the_open_phase_that_began_last_counts),
                     T(ranks_on_other_nodes_are_taken_to_be_like_those_here),
                     T(phases_past_the_limit_are_refused));
}
