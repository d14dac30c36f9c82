/* Points and bounds for small histories. The first is the worked example of docs/model.md. In the
 * others most points follow from the history's own law, and the bounds pin the method. */
#include "tests/unit/support.h"

/* The worked examples have seven digits, and the small cases three or four. */
#define assert_exactly(estimate, expected_point, expected_bound)                                   \
    (assert_within((estimate).point, expected_point, 1e-4),                                        \
     assert_within((estimate).bound, expected_bound, 1e-4))
#define assert_about(estimate, expected_point, expected_bound)                                     \
    (assert_close((estimate).point, expected_point, 0.005),                                        \
     assert_close((estimate).bound, expected_bound, 0.005))

static void repeat(struct model *model, int times, const char *run) {
    for (int i = 0; i < times; i++)
        observe(model, "%s", run);
}

TEST(three_plain_runs) {
    MODEL;

    observe(&model, "'duration_s':100");
    observe(&model, "'duration_s':110");
    observe(&model, "'duration_s':90");

    assert_exactly(ask(&model, NOTHING)->time, 99.6650, 139.2536);
    assert_exactly(ask(&model, "'confidence':0.5")->time, 99.6650, 99.6650);
    assert_exactly(ask(&model, "'elapsed_s':105")->time, 110, 139.2536);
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
    assert_exactly(prediction->time, 111.7309, 160.0505);
    assert_about(prediction->memory, 4745, 5344);

    observe(&model, "'node':'B','size':200,'duration_s':30,'cpu_s':30");
    assert_within(fleet_find_class(&model.fleet, "A")->speed, 0.999668, 1e-6);
    assert_within(fleet_find_class(&model.fleet, "B")->speed, 1.000332, 1e-6);
    prediction = ask(&model, "'node':'B','size':800");
    assert_int_equal(prediction->basis, BASIS_MEASURED);
    assert_exactly(prediction->time, 103.3340, 150.4676);
}

TEST(one_users_jobs_with_requests) {
    MODEL;

    observe(&model, "'user':'u','requested_s':3600,'cores':4,'duration_s':600");
    observe(&model,
            "'user':'u','requested_s':1800,'cores':4,'duration_s':1800,'outcome':'timeout'");
    observe(&model, "'user':'u','requested_s':3600,'cores':8,'duration_s':700");
    observe(&model, "'task':'x','user':'u','requested_s':7200,'cores':4,'duration_s':60");

    assert_about(ask(&model, "'user':'u','requested_s':7200,'cores':4")->time, 630.6, 7018);
    assert_exactly(ask(&model, "'user':'u','requested_s':3600,'cores':8,'confidence':0.6")->time,
                   686.4027, 809.1993);

    const struct prediction *fresh =
        ask(&model, "'task':'new','user':'u','requested_s':7200,'cores':4");
    assert_int_equal(fresh->basis, BASIS_SIMILAR);
    assert_about(fresh->time, 60, 3135);
}

TEST(nothing_to_learn_from_gives_no_figures) {
    MODEL;

    assert_int_equal(ask(&model, "'user':'nobody'")->basis, BASIS_NONE);
    observe(&model, "'duration_s':5,'outcome':'failed'");
    observe(&model, "'duration_s':5,'outcome':'cancelled'");

    const struct prediction *prediction = ask(&model, NOTHING);
    assert_int_equal(prediction->basis, BASIS_NONE);
    assert_int_equal(prediction->runs, 2);
    assert_false(known(prediction->time.point) || known(prediction->memory.bound));
}

TEST(steady_runs_at_any_scale) {
    const double scales[] = {100, 0.001, 864000};

    for (size_t i = 0; i < ELEMENTS(scales); i++) {
        double s = scales[i];
        MODEL;

        observe(&model, "'duration_s':%g", s);
        assert_about(ask(&model, NOTHING)->time, s, 1.157 * s);
        for (int run = 1; run < 10; run++)
            observe(&model, "'duration_s':%g", s);
        assert_about(ask(&model, NOTHING)->time, s, 1.025 * s);
        assert_about(ask(&model, "'elapsed_s':%g", s / 2)->time, s, 1.025 * s);
        assert_about(ask(&model, "'elapsed_s':%g", s * 1.01)->time, 1.313 * s, 3.107 * s);
    }
}

TEST(time_follows_size) {
    static const struct {
        double constant, linear, square, at_6[2], at_32[2];
    } scaling[] = {
        {0, 10, 0, {60, 68.8}, {320, 523}},
        {100, 0, 0, {100, 115.1}, {100, 164}},
        {30, 10, 0, {90, 104.3}, {350, 598}},
        {0, 0, 10, {360, 412}, {10240, 16250}},
    };

    for (size_t i = 0; i < ELEMENTS(scaling); i++) {
        MODEL;

        for (int x = 1; x <= 8; x *= 2)
            observe(&model, "'size':%d,'duration_s':%g,'peak_memory_bytes':%de9", x,
                    scaling[i].constant + scaling[i].linear * x + scaling[i].square * x * x, x);
        assert_about(ask(&model, "'size':6")->time, scaling[i].at_6[0], scaling[i].at_6[1]);
        assert_about(ask(&model, "'size':32")->time, scaling[i].at_32[0], scaling[i].at_32[1]);
        assert_about(ask(&model, "'size':6")->memory, 6e9, 6.31e9);
        assert_about(ask(&model, "'size':32")->memory, 32e9, 37.3e9);
        assert_false(ask(&model, "'size':6")->notes[NOTE_EXTRAPOLATED_SIZE]);
    }
}

TEST(timeouts_lift_the_bound_past_the_limit) {
    MODEL;

    repeat(&model, 10, "'duration_s':50");
    repeat(&model, 5, "'duration_s':65,'outcome':'timeout'");
    assert_about(ask(&model, NOTHING)->time, 97.5, 100);

    const struct prediction *capped = ask(&model, "'requested_s':65");
    assert_within(capped->time.bound, 65, 0);
    assert_true(capped->notes[NOTE_MAY_TIME_OUT]);
}

TEST(memory_kills_do_not_compound) {
    const char *kill =
        "'duration_s':1,'outcome':'oom','requested_bytes':1e9,'peak_memory_bytes':1e6";
    MODEL;

    repeat(&model, 1, kill);
    assert_about(ask(&model, "'requested_bytes':1e9")->memory, 1.5e9, 1.6e9);
    assert_false(known(ask(&model, NOTHING)->time.point));
    repeat(&model, 19, kill);
    assert_close(ask(&model, NOTHING)->memory.bound, 1.53e9, 0.005);
    repeat(&model, 64, "'duration_s':1,'peak_memory_bytes':1.2e9");
    assert_close(ask(&model, NOTHING)->memory.bound, 1.23e9, 0.005);
}

TEST(a_step_is_followed_within_five_runs) {
    MODEL;

    repeat(&model, 100, "'duration_s':100");
    repeat(&model, 1, "'duration_s':200");
    assert_about(ask(&model, NOTHING)->time, 101.2, 237.9);
    repeat(&model, 4, "'duration_s':200");
    assert_about(ask(&model, NOTHING)->time, 200, 204.7);
}

TEST(time_follows_amdahls_law) {
    MODEL;

    for (int cores = 1; cores <= 8; cores *= 2)
        observe(&model, "'cores':%d,'duration_s':%g", cores, 10 + 90.0 / cores);
    assert_about(ask(&model, "'cores':16")->time, 15.625, 20.9);
    assert_about(ask(&model, "'cores':3")->time, 40, 41.7);
}

TEST(only_cpu_work_follows_the_processor_and_only_traffic_the_link) {
    MODEL;

    set_node(&model, "'name':'A','cores':8,'cpu_score':400,'net_bytes_per_s':1e8");
    set_node(&model, "'name':'B','cores':8,'cpu_score':200,'net_bytes_per_s':1e9");
    observe(&model, "'task':'cpu','node':'A','duration_s':100,'cpu_s':100");
    observe(&model, "'task':'wait','node':'A','duration_s':100,'cpu_s':0");
    observe(&model, "'task':'net','node':'A','duration_s':100,'cpu_s':0,'sent_bytes':1e10");
    observe(&model, "'task':'wide','node':'A','duration_s':100,'cpu_s':800,'threads':8");

    assert_about(ask(&model, "'task':'cpu','node':'B'")->time, 174.1, 207);
    assert_about(ask(&model, "'task':'wait','node':'B'")->time, 100, 119);
    assert_about(ask(&model, "'task':'net','node':'B'")->time, 10, 11.9);
    assert_about(ask(&model, "'task':'wide','node':{'like':'A','cores':2}")->time, 400, 475);
}

TEST(a_nodes_speed_is_learned_from_other_tasks) {
    MODEL;

    observe(&model, "'node':'A','duration_s':100");
    for (int other = 1; other <= 3; other++) {
        observe(&model, "'task':'other%d','node':'A','duration_s':50", other);
        observe(&model, "'task':'other%d','node':'B','duration_s':100", other);
        if (other == 1)
            assert_about(ask(&model, "'node':'B'")->time, 174, 208);
    }
    assert_about(ask(&model, "'node':'B'")->time, 200, 239);
}

TEST(one_search_serves_two_confidences) {
    MODEL;
    size_t strays = 0;

    for (int i = 0; i < 400; i++) {
        observe(&model, "'task':'t%zu','user':'u','size':%f,'duration_s':%f", (size_t)i % 12,
                random_between(95, 105), random_between(9, 11) * (i == 120 ? 30 : 1));

        struct evidence evidence = model_evidence(&model, "t0", "u");
        struct run_context context = run_context_of(
            &(union job_request){{100, UNKNOWN, UNKNOWN, 1, i % 2 ? 200 : UNKNOWN, UNKNOWN}}, NULL);
        double confidences[] = {random_between(0.5, 0.999), random_between(0.9, 0.999)};
        struct estimate both[2];

        estimate_twice(&evidence, QUANTITY_TIME, &context, confidences, both);
        for (size_t j = 0; j < 2; j++) {
            struct estimate alone =
                estimate_quantity(&evidence, QUANTITY_TIME, &context, confidences[j], UNKNOWN);

            assert_true(same_figure(both[j].point, alone.point));
            assert_true(same_figure(both[j].bound, alone.bound));
        }
        strays += evidence.task && evidence.task->series[QUANTITY_TIME].has_outlier;
    }
    assert_true(strays > 0);
}

int main(void) {
    return RUN_TESTS(T(one_search_serves_two_confidences), T(three_plain_runs),
                     T(across_sizes_and_nodes), T(one_users_jobs_with_requests),
                     T(nothing_to_learn_from_gives_no_figures), T(steady_runs_at_any_scale),
                     T(time_follows_size), T(timeouts_lift_the_bound_past_the_limit),
                     T(memory_kills_do_not_compound), T(a_step_is_followed_within_five_runs),
                     T(time_follows_amdahls_law),
                     T(only_cpu_work_follows_the_processor_and_only_traffic_the_link),
                     T(a_nodes_speed_is_learned_from_other_tasks));
}
