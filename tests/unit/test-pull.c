/* One user's runs, though an admin reports them, hardly move what others are told. */
#include "tests/unit/support.h"

#define BOB "'task':'bob/sim','user':'bob'"
#define HOUR "'duration_s':3600,'cpu_s':3600"

static void declare_classes(struct model *model) {
    set_node(model, "'name':'a','cores':8,'idle_w':100,'peak_w':300");
    set_node(model, "'name':'b','cores':8,'idle_w':100,'peak_w':300");
}

static void run_bob(struct model *model) {
    for (int i = 0; i < 10; i++)
        observe(model, BOB ",'node':'a','duration_s':%d", 3550 + 100 * (i % 2));
}

/* The user's task takes half as long on b. */
static void compare_classes(struct model *model, const char *user, int times) {
    for (int i = 0; i < 2 * times; i++)
        observe(model, "'task':'%s/run','user':'%s','node':'%s','duration_s':%d", user, user,
                i % 2 ? "b" : "a", i % 2 ? 500 : 1000);
}

static double bob_on_b(struct model *model) {
    return ask(model, BOB ",'node':'b'")->time.point;
}

static uint64_t pairs(const struct model *model, const char *class) {
    return fleet_find_class(&model->fleet, class)->surprise.average.count;
}

TEST(a_trial_and_an_array_teach_no_speed) {
    MODEL;

    declare_classes(&model);
    run_bob(&model);
    observe(&model, "'task':'ann/run.sh','node':'b','duration_s':60,'requested_s':600");
    for (int i = 0; i < 20; i++)
        observe(&model, "'task':'ann/run.sh','node':'a'," HOUR ",'requested_s':86400");
    assert_close(bob_on_b(&model), 3600, 0.02);
    assert_int_equal(pairs(&model, "b"), 0);
}

TEST(only_the_same_work_is_paired) {
    static const struct {
        const char *on_a, *on_b;
        unsigned pairs;
    } cases[] = {
        {NOTHING, NOTHING, 1},
        {"'size':5,'requested_s':9000", "'size':5,'requested_s':8000", 1},
        {"'requested_s':9000", "'requested_s':8000", 0},
        {"'size':5", "'size':6", 0},
        {"'size':5", NOTHING, 0},
        {"'cores':2", "'cores':4", 0},
        {"'task':'ann/wrap'", "'task':'ann/wrap'", 0},
    };

    for (size_t i = 0; i < ELEMENTS(cases); i++) {
        MODEL;

        observe(&model, "'node':'a','duration_s':100,%s", cases[i].on_a);
        observe(&model, "'node':'b','duration_s':200,%s", cases[i].on_b);
        assert_int_equal(pairs(&model, "b"), cases[i].pairs);
    }

    MODEL;
    observe(&model, "'node':'a','duration_s':60");
    observe(&model, "'node':'b','duration_s':3600");
    assert_int_equal(pairs(&model, "b"), 0);
}

TEST(a_run_is_paired_once_with_a_class) {
    MODEL;

    for (int i = 0; i < 21; i++)
        observe(&model, "'node':'%s','duration_s':100", i == 10 ? "b" : "a");
    assert_int_equal(pairs(&model, "b"), 1);
}

TEST(an_array_on_two_classes_is_one_pair) {
    MODEL;

    for (int i = 0; i < 40; i++)
        observe(&model, "'node':'%c','duration_s':100,'ended_at':%d", 'a' + i % 2, 1000 + i);
    assert_int_equal(pairs(&model, "b"), 1);
}

TEST(one_run_on_each_class_compares_them_all) {
    MODEL;

    for (int i = 0; i < 4; i++)
        observe(&model, "'node':'%c','duration_s':%d", 'a' + i, 100 + 20 * i);
    assert_true(class_speeds_compare(fleet_find_class(&model.fleet, "a"),
                                     fleet_find_class(&model.fleet, "c")));
    assert_int_equal(pairs(&model, "d"), 1);
}

TEST(a_speed_needs_a_second_user_whoever_came_first) {
    for (int bob_is_first = 0; bob_is_first < 2; bob_is_first++) {
        MODEL;

        declare_classes(&model);
        if (bob_is_first)
            run_bob(&model);
        compare_classes(&model, "ann", 200);
        if (!bob_is_first)
            run_bob(&model);
        assert_close(bob_on_b(&model), 3600, 0.05);
        assert_true(ask(&model, BOB ",'node':'b'")->notes[NOTE_UNKNOWN_SPEED]);

        for (int i = 0; i < 3; i++)
            compare_classes(&model, i % 2 ? "ann" : "carl", 3);
        assert_close(bob_on_b(&model), 1800, 0.1);
        assert_false(ask(&model, BOB ",'node':'b'")->notes[NOTE_UNKNOWN_SPEED]);
    }
}

TEST(a_user_who_is_alone_teaches_speeds) {
    MODEL;

    run_bob(&model);
    compare_classes(&model, "bob", 5);
    assert_close(bob_on_b(&model), 1800, 0.1);
}

TEST(one_user_cannot_undo_a_speed_that_others_agree_on) {
    MODEL;

    run_bob(&model);
    for (int i = 0; i < 10; i++)
        compare_classes(&model, i % 2 ? "carl" : "dora", 3);

    double before = bob_on_b(&model);
    for (int i = 0; i < 400; i++) {
        observe(&model, "'task':'ann/x','node':'%c','duration_s':100", 'a' + i % 2);
        if (i % 50 == 0)
            compare_classes(&model, "carl", 1);
    }
    assert_close(bob_on_b(&model), before, 0.05);
}

TEST(a_long_burst_of_misses_widens_only_its_own_users_bounds) {
    double bobs[3], anns[3];
    MODEL;

    run_bob(&model);
    for (int i = 0; i < 10; i++)
        observe(&model, "'task':'ann/other','user':'ann','duration_s':%d", 90 + 20 * (i % 2));

    for (int stage = 0; stage < 3; stage++) {
        bobs[stage] = ask(&model, BOB)->time.bound;
        anns[stage] = ask(&model, "'task':'ann/other','user':'ann'")->time.bound;
        for (int i = 0; i < 120; i++)
            observe(&model, "'task':'ann/x','user':'ann','duration_s':100,'issued_bound_s':1");
    }
    assert_close(bobs[1], bobs[0], 0.1);
    assert_close(bobs[2], bobs[0], 0.1);
    assert_true(bobs[2] < 1.03 * bobs[1]);
    assert_true(anns[2] > 1.05 * anns[1]);
}

TEST(a_burst_of_hits_leaves_the_sites_caution) {
    MODEL;

    for (int i = 0; i < 400; i++)
        observe(&model, "'user':'u%d','duration_s':100,'issued_bound_s':1", i);

    double before = model.predictor.calibration[QUANTITY_TIME];
    for (int i = 0; i < 3000; i++)
        observe(&model, "'task':'ann/x','duration_s':100,'issued_bound_s':200");
    assert_true(before > 1);
    assert_within(model.predictor.calibration[QUANTITY_TIME], before, 0.15);
}

static void draw_600_watts(struct model *model, const char *user, int times) {
    for (int i = 0; i < times; i++)
        observe(model,
                "'user':'%s','node':'a','cores':8,'duration_s':10,'cpu_s':80,'energy_j':6000",
                user);
}

TEST(a_power_curve_needs_a_second_user_whoever_came_first) {
    for (int bob_is_first = 0; bob_is_first < 2; bob_is_first++) {
        MODEL;

        declare_classes(&model);
        const struct power_curve *curve = &fleet_find_class(&model.fleet, "a")->power;
        if (bob_is_first)
            run_bob(&model);
        draw_600_watts(&model, "ann", 100);
        if (!bob_is_first) {
            assert_close(power_at(curve, 1), 600, 0.05);
            run_bob(&model);
        }
        assert_close(power_at(curve, 1), 300, 0.05);
        assert_close(power_at(curve, 0), 100, 0.05);

        draw_600_watts(&model, "carl", 10);
        assert_close(power_at(curve, 1), 600, 0.1);
    }
}

int main(void) {
    return RUN_TESTS(T(a_trial_and_an_array_teach_no_speed), T(only_the_same_work_is_paired),
                     T(a_run_is_paired_once_with_a_class), T(an_array_on_two_classes_is_one_pair),
                     T(one_run_on_each_class_compares_them_all),
                     T(a_speed_needs_a_second_user_whoever_came_first),
                     T(a_user_who_is_alone_teaches_speeds),
                     T(one_user_cannot_undo_a_speed_that_others_agree_on),
                     T(a_long_burst_of_misses_widens_only_its_own_users_bounds),
                     T(a_burst_of_hits_leaves_the_sites_caution),
                     T(a_power_curve_needs_a_second_user_whoever_came_first));
}
