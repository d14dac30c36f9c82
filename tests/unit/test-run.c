/* How `profctl run` adds up its samples and judges an ending, on a simulated clock. */
#include <stdio.h>
#include <sys/wait.h>

#include "client/profctl/run/account.h"
#include "client/profctl/run/outcome.h"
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

TEST(phases_past_the_limit_are_refused) {
    CLEANUP(account_done) struct account account = {0};
    char name[16];

    for (int i = 0; i <= LIMIT_PHASES; i++) {
        snprintf(name, sizeof name, "%d", i);
        assert_int_equal(account_begin_phase(&account, name), i < LIMIT_PHASES);
    }
    assert_true(account_begin_phase(&account, "7"));
}

int main(void) {
    return RUN_TESTS(T(a_stop_is_a_timeout_only_near_the_limit),
                     T(a_memory_kill_in_a_shared_cgroup_may_be_anothers),
                     T(memory_kills_are_read_from_either_version_of_cgroups),
                     T(a_phase_that_comes_again_is_added_to), T(phases_past_the_limit_are_refused));
}
