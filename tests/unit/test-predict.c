/* Points and bounds for small histories, with tolerances that any good method meets. The exact
 * answers of the present method are in tests/data/pinned-answers.jsonl. */
#include "tests/unit/support.h"

/* The point is within `share` of the truth. The bound covers both, and is at most `widest` times
 * the truth. */
#define assert_predicts(actual, truth, share, widest)                                              \
    do {                                                                                           \
        const struct estimate answer = (actual);                                                   \
        assert_close(answer.point, truth, share);                                                  \
        assert_between(answer.bound, fmax(answer.point, truth), (widest) * (truth));               \
    } while (0)

static void repeat(struct model *model, int times, const char *run) {
    for (int i = 0; i < times; i++)
        observe(model, "%s", run);
}

TEST(three_plain_runs) {
    MODEL;

    observe(&model, "'duration_s':100");
    observe(&model, "'duration_s':110");
    observe(&model, "'duration_s':90");

    assert_close(ask(&model, NOTHING)->time.point, 100, 0.05);
    assert_between(ask(&model, NOTHING)->time.bound, 110, 200);
    assert_close(ask(&model, "'confidence':0.5")->time.bound, 100, 0.1);
    assert_between(ask(&model, "'elapsed_s':105")->time.point, 105, 130);
    assert_between(ask(&model, "'elapsed_s':105")->time.bound, 110, 250);
}

TEST(across_sizes_and_nodes) {
    MODEL;

    set_node(&model, "'name':'A','cores':8,'cpu_score':400");
    set_node(&model, "'name':'B','cores':8,'cpu_score':200");
    observe(&model, "'node':'A','size':100,'duration_s':12,'cpu_s':12,'peak_memory_bytes':1000");
    observe(&model, "'node':'A','size':200,'duration_s':20,'cpu_s':20,'peak_memory_bytes':1500");
    observe(&model, "'node':'A','size':400,'duration_s':41,'cpu_s':20.5,'peak_memory_bytes':2600");

    const struct prediction *prediction = ask(&model, "'node':'B','size':800");
    assert_int_equal(prediction->basis, BASIS_CONVERTED);
    assert_true(prediction->notes[NOTE_EXTRAPOLATED_SIZE]);
    /* On A it would take 80 s, half to all of it on a processor that is twice as fast as B's. */
    assert_between(prediction->time.point, 100, 165);
    assert_between(prediction->time.bound, prediction->time.point, 3 * prediction->time.point);
    assert_predicts(prediction->memory, 4700, 0.1, 2);

    /* B turns out to take 1.5 times as long, which is no reason to doubt the scores. */
    observe(&model, "'node':'B','size':200,'duration_s':30,'cpu_s':30");
    assert_close(fleet_find_class(&model.fleet, "A")->speed, 1, 0.1);
    assert_close(fleet_find_class(&model.fleet, "B")->speed, 1, 0.1);
    prediction = ask(&model, "'node':'B','size':800");
    assert_int_equal(prediction->basis, BASIS_MEASURED);
    assert_predicts(prediction->time, 1.5 * 80, 0.2, 3);
}

TEST(one_users_jobs_with_requests) {
    MODEL;

    observe(&model, "'user':'u','requested_s':3600,'cores':4,'duration_s':600");
    observe(&model,
            "'user':'u','requested_s':1800,'cores':4,'duration_s':1800,'outcome':'timeout'");
    observe(&model, "'user':'u','requested_s':3600,'cores':8,'duration_s':700");
    observe(&model, "'task':'x','user':'u','requested_s':7200,'cores':4,'duration_s':60");

    /* Like the runs that completed, but one run has outlasted 1800 s. */
    const struct prediction *known_task = ask(&model, "'user':'u','requested_s':7200,'cores':4");
    assert_between(known_task->time.point, 500, 1800);
    assert_between(known_task->time.bound, 1800, 7200);

    known_task = ask(&model, "'user':'u','requested_s':3600,'cores':8,'confidence':0.6");
    assert_close(known_task->time.point, 700, 0.2);
    assert_between(known_task->time.bound, known_task->time.point, 1800);

    const struct prediction *fresh =
        ask(&model, "'task':'new','user':'u','requested_s':7200,'cores':4");
    assert_int_equal(fresh->basis, BASIS_SIMILAR);
    assert_between(fresh->time.point, 50, 1800);
    assert_between(fresh->time.bound, 1800, 7200);
}

TEST(nothing_to_learn_from_gives_no_figures) {
    MODEL;

    assert_int_equal(ask(&model, "'user':'nobody'")->basis, BASIS_NONE);
    observe(&model, "'task':'other','user':'u','duration_s':5");

    const struct prediction *prediction = ask(&model, "'user':'nobody'");
    assert_int_equal(prediction->basis, BASIS_NONE);
    assert_false(known(prediction->time.point) || known(prediction->memory.bound));
}

TEST(jobs_that_fail_predict_how_long_the_nodes_are_held_but_give_no_limit) {
    MODEL;

    repeat(&model, 10, "'user':'u','duration_s':5,'outcome':'failed'");
    assert_close(ask(&model, "'user':'u'")->time.point, 5, 0.05);
    assert_false(known(ask(&model, "'user':'u'")->limits[QUANTITY_TIME]));

    repeat(&model, 10, "'user':'u','duration_s':3600,'ended_at':1e4");
    double limit = ask(&model, "'user':'u'")->limits[QUANTITY_TIME];
    repeat(&model, 70, "'user':'u','duration_s':5,'ended_at':2e4,'outcome':'failed'");
    assert_close(ask(&model, "'user':'u'")->time.point, 5, 0.05);
    assert_true(limit > 3600 && ask(&model, "'user':'u'")->limits[QUANTITY_TIME] > 3600);
}

TEST(steady_runs_at_any_scale) {
    const double scales[] = {100, 0.001, 864000};

    for (size_t i = 0; i < ELEMENTS(scales); i++) {
        double s = scales[i];
        MODEL;

        observe(&model, "'duration_s':%g", s);
        assert_predicts(ask(&model, NOTHING)->time, s, 0.05, 3);
        for (int run = 1; run < 10; run++)
            observe(&model, "'duration_s':%g", s);
        assert_predicts(ask(&model, NOTHING)->time, s, 0.05, 1.25);
        assert_predicts(ask(&model, "'elapsed_s':%g", s / 2)->time, s, 0.05, 1.25);

        const struct prediction *overdue = ask(&model, "'elapsed_s':%g", 1.01 * s);
        assert_between(overdue->time.point, 1.01 * s, 2 * s);
        assert_between(overdue->time.bound, overdue->time.point, 10 * s);
    }
}

static double polynomial(const double terms[static 3], double x) {
    return terms[0] + terms[1] * x + terms[2] * x * x;
}

TEST(time_follows_size) {
    static const double laws[][3] = {{0, 10, 0}, {100, 0, 0}, {30, 10, 0}, {0, 0, 10}};

    for (size_t i = 0; i < ELEMENTS(laws); i++) {
        MODEL;

        for (int x = 1; x <= 8; x *= 2)
            observe(&model, "'size':%d,'duration_s':%g,'peak_memory_bytes':%de9", x,
                    polynomial(laws[i], x), x);
        assert_predicts(ask(&model, "'size':6")->time, polynomial(laws[i], 6), 0.05, 1.5);
        assert_predicts(ask(&model, "'size':32")->time, polynomial(laws[i], 32), 0.1, 3);
        assert_predicts(ask(&model, "'size':6")->memory, 6e9, 0.05, 1.5);
        assert_predicts(ask(&model, "'size':32")->memory, 32e9, 0.1, 2);
        assert_false(ask(&model, "'size':6")->notes[NOTE_EXTRAPOLATED_SIZE]);
    }
}

TEST(timeouts_lift_the_bound_past_the_limit) {
    MODEL;

    repeat(&model, 10, "'duration_s':50");
    repeat(&model, 5, "'duration_s':65,'outcome':'timeout'");
    assert_between(ask(&model, NOTHING)->time.point, 50, 2 * 65);
    assert_between(ask(&model, NOTHING)->time.bound, 1.2 * 65, 4 * 65);

    const struct prediction *capped = ask(&model, "'requested_s':65");
    assert_within(capped->time.bound, 65, 0);
    assert_true(capped->notes[NOTE_MAY_TIME_OUT]);
}

TEST(memory_kills_do_not_compound) {
    const char *kill =
        "'duration_s':1,'outcome':'oom','requested_bytes':1e9,'peak_memory_bytes':1e6";
    MODEL;

    repeat(&model, 1, kill);
    assert_between(ask(&model, "'requested_bytes':1e9")->memory.point, 1.1e9, 2e9);
    assert_between(ask(&model, "'requested_bytes':1e9")->memory.bound, 1.2e9, 3e9);
    repeat(&model, 19, kill);
    assert_between(ask(&model, NOTHING)->memory.bound, 1.2e9, 3e9);
    repeat(&model, 64, "'duration_s':1,'peak_memory_bytes':1.2e9");
    assert_predicts(ask(&model, NOTHING)->memory, 1.2e9, 0.05, 1.15);
}

TEST(a_step_is_followed_within_five_runs) {
    MODEL;

    repeat(&model, 100, "'duration_s':100");
    repeat(&model, 1, "'duration_s':200");
    assert_between(ask(&model, NOTHING)->time.point, 95, 210);
    assert_between(ask(&model, NOTHING)->time.bound, 100, 400);
    repeat(&model, 4, "'duration_s':200");
    assert_predicts(ask(&model, NOTHING)->time, 200, 0.05, 1.5);
}

TEST(time_follows_amdahls_law) {
    MODEL;

    for (int cores = 1; cores <= 8; cores *= 2)
        observe(&model, "'cores':%d,'duration_s':%g", cores, 10 + 90.0 / cores);
    assert_predicts(ask(&model, "'cores':16")->time, 10 + 90.0 / 16, 0.1, 2);
    assert_predicts(ask(&model, "'cores':3")->time, 10 + 90.0 / 3, 0.05, 1.5);
}

TEST(only_cpu_work_follows_the_processor_and_only_traffic_the_link) {
    MODEL;

    set_node(&model, "'name':'A','cores':8,'cpu_score':400,'net_bytes_per_s':1e8");
    set_node(&model, "'name':'B','cores':8,'cpu_score':200,'net_bytes_per_s':1e9");
    observe(&model, "'task':'cpu','node':'A','duration_s':100,'cpu_s':100");
    observe(&model, "'task':'wait','node':'A','duration_s':100,'cpu_s':0");
    observe(&model, "'task':'net','node':'A','duration_s':100,'cpu_s':0,'sent_bytes':1e10");
    observe(&model, "'task':'wide','node':'A','duration_s':100,'cpu_s':800,'threads':8");

    /* Real programs gain somewhat less from a processor than its benchmark does. */
    assert_predicts(ask(&model, "'task':'cpu','node':'B'")->time, 180, 0.12, 3);
    assert_predicts(ask(&model, "'task':'wait','node':'B'")->time, 100, 0.05, 3);
    assert_predicts(ask(&model, "'task':'net','node':'B'")->time, 10, 0.1, 3);
    assert_predicts(ask(&model, "'task':'wide','node':{'like':'A','cores':2}")->time, 400, 0.1, 3);
}

TEST(a_nodes_speed_is_learned_from_other_tasks) {
    MODEL;

    observe(&model, "'node':'A','duration_s':100");
    for (int other = 1; other <= 3; other++) {
        observe(&model, "'task':'other%d','node':'A','duration_s':50", other);
        observe(&model, "'task':'other%d','node':'B','duration_s':100", other);
        if (other == 1)
            assert_between(ask(&model, "'node':'B'")->time.point, 125, 210);
    }
    assert_predicts(ask(&model, "'node':'B'")->time, 200, 0.1, 3);
}

int main(void) {
    return RUN_TESTS(T(three_plain_runs), T(across_sizes_and_nodes),
                     T(one_users_jobs_with_requests), T(nothing_to_learn_from_gives_no_figures),
                     T(jobs_that_fail_predict_how_long_the_nodes_are_held_but_give_no_limit),
                     T(steady_runs_at_any_scale), T(time_follows_size),
                     T(timeouts_lift_the_bound_past_the_limit), T(memory_kills_do_not_compound),
                     T(a_step_is_followed_within_five_runs), T(time_follows_amdahls_law),
                     T(only_cpu_work_follows_the_processor_and_only_traffic_the_link),
                     T(a_nodes_speed_is_learned_from_other_tasks));
}
