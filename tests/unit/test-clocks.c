/* Time, power and limits at other clocks. */
#include "tests/unit/support.h"

#define NODE "'name':'A','cores':8,'mhz':3000,'idle_w':100,'peak_w':400"

static double time_s(double sensitivity, double mhz) {
    return 1000 * (1 - sensitivity + sensitivity * 3000 / mhz);
}

/* Far flatter than what is assumed of a class. */
static double power_share(double mhz) {
    return pow(mhz / 3000, 0.3);
}

static void run_at(struct model *model, const char *task, double mhz, double own_w) {
    observe(model, "'task':'%s','node':'A','cores':8,'mhz':%g,'duration_s':%g,'energy_j':%g", task,
            mhz, time_s(1, mhz), time_s(1, mhz) * own_w * power_share(mhz));
}

TEST(until_two_clocks_have_run_only_cpu_time_follows) {
    MODEL;

    set_node(&model, NODE);
    observe(&model, "'node':'A','duration_s':1000,'cpu_s':400");

    struct estimate slow = ask(&model, "'node':'A','mhz':1500")->time;
    assert_close(slow.point, 1400, 0.001);
    assert_between(slow.bound, 2000, 2600);
    assert_close(ask(&model, "'node':'A','mhz':9000")->time.point, 1000, 0.001);
}

TEST(two_clocks_show_any_sensitivity) {
    for (int trial = 0; trial < 50; trial++) {
        double sensitivity = random_between(0, 1), asked = random_between(1000, 3000);
        MODEL;

        set_node(&model, NODE);
        observe(&model, "'node':'A','duration_s':1000");
        observe(&model, "'node':'A','mhz':1500,'duration_s':%g", time_s(sensitivity, 1500));

        struct estimate time = ask(&model, "'node':'A','mhz':%g", asked)->time;
        assert_close(time.point, time_s(sensitivity, asked), 0.04);
        assert_true(time.bound > time_s(sensitivity, asked));
    }
}

TEST(a_faster_clock_than_has_run_may_gain_nothing) {
    MODEL;

    set_node(&model, NODE);
    for (int i = 0; i < 10; i++)
        observe(&model, "'node':'A','mhz':2000,'duration_s':1500");
    assert_close(ask(&model, "'node':'A'")->time.point, 1000, 0.001);
    assert_true(ask(&model, "'node':'A'")->time.bound >= 1500);
}

TEST(a_node_that_declares_no_clock_compares_with_the_runs) {
    MODEL;

    observe(&model, "'task':'plain','node':'A','duration_s':1000");
    assert_true(ask(&model, "'task':'plain','node':'A','mhz':1000")->notes[NOTE_UNKNOWN_CLOCK]);

    observe(&model, "'node':'A','mhz':2000,'duration_s':1000");
    assert_close(ask(&model, "'node':'A','mhz':1000")->time.point, 2000, 0.001);
    assert_false(ask(&model, "'node':'A','mhz':1000")->notes[NOTE_UNKNOWN_CLOCK]);
}

TEST(a_limit_allows_for_all_of_a_slower_clock_and_none_of_a_faster) {
    MODEL;

    set_node(&model, NODE);
    for (int i = 0; i < 40; i++)
        observe(&model, "'node':'A','mhz':2000,'duration_s':10000,'cpu_s':1000");

    double usual_s = ask(&model, "'node':'A','mhz':2000")->limits[QUANTITY_TIME];
    assert_between(usual_s, 10000, 15000);
    assert_close(ask(&model, "'node':'A','mhz':1000")->limits[QUANTITY_TIME], 2 * usual_s, 0.05);
    assert_within(ask(&model, "'node':'A'")->limits[QUANTITY_TIME], usual_s, 0);
}

TEST(a_cap_does_not_make_a_class_look_slow) {
    MODEL;

    set_node(&model, NODE);
    set_node(&model, "'name':'B','cores':8,'mhz':3000");
    for (int i = 0; i < 10; i++) {
        observe(&model, "'task':'t%d','node':'A','duration_s':1000", i);
        observe(&model, "'task':'t%d','node':'B','mhz':1500,'duration_s':2000", i);
    }
    assert_close(fleet_find_class(&model.fleet, "B")->speed, 1, 0.01);
}

TEST(power_follows_the_class_from_the_tasks_own_level) {
    MODEL;

    set_node(&model, NODE);
    for (int task = 0; task < 4; task++)
        for (int mhz = 1200; mhz <= 3000; mhz += 300)
            run_at(&model, (const char *[]){"a", "b", "c", "d"}[task], mhz, 200 + 50 * task);
    run_at(&model, "t", 3000, 333);

    const struct prediction *slow = ask(&model, "'node':'A','cores':8,'mhz':1500");
    assert_int_equal(slow->power_basis, POWER_MEASURED);
    assert_close(slow->power_w, 333 * power_share(1500), 0.02);
    assert_close(slow->energy_j, slow->power_w * 2000, 0.001);
    assert_close(slow->phases[0].energy_j, slow->energy_j, 1e-9);
}

TEST(readings_under_a_cap_leave_the_curve_at_the_nodes_own_clock) {
    MODEL;

    set_node(&model, NODE);

    struct node_class *class = fleet_find_class(&model.fleet, "A");
    for (int i = 0; i < 200; i++) {
        double mhz = i / 50 % 2 ? 1500 : 3000;
        double watts = 400 * power_share(mhz) * exp(0.02 * random_normal());

        assert_true(class_observe_power(
            class, &(struct power_reading){.load = 1, .power_w = watts, .mhz = mhz}));
    }
    assert_close(class_power_w(class, 1, UNKNOWN, 0), 400, 0.02);
    assert_close(class_power_w(class, 1, 1500, 0), 400 * power_share(1500), 0.02);
    assert_close(class_power_w(class, 0, 1500, 0), class_power_w(class, 0, UNKNOWN, 0), 1e-9);
}

TEST(one_user_hardly_moves_what_the_clock_does_to_power) {
    MODEL;

    set_node(&model, NODE);
    observe(&model, "'user':'bob','duration_s':1");

    const struct node_class *class = fleet_find_class(&model.fleet, "A");
    double before_w = class_power_w(class, 1, 1500, 0);
    for (int i = 0; i < 100; i++)
        observe(&model, "'task':'x','user':'ann','node':'A','mhz':%d,'duration_s':1,'energy_j':300",
                i % 2 ? 1500 : 3000);
    assert_close(class_power_w(class, 1, 1500, 0), before_w, 0.07);
}

TEST(a_timeout_under_a_cap_does_not_lower_the_time_there) {
    MODEL;

    set_node(&model, NODE);
    for (int i = 0; i < 4; i++)
        observe(&model, "'node':'A','duration_s':1000");
    observe(&model, "'node':'A','mhz':1000,'duration_s':1200,'outcome':'timeout'");
    assert_close(ask(&model, "'node':'A','mhz':1000")->time.point, 3000, 0.01);
}

TEST(runs_keep_their_time_at_their_own_clock_whatever_is_declared) {
    MODEL;

    for (int i = 0; i < 20; i++)
        observe(&model,
                i < 2 ? "'node':'U','mhz':1200,'duration_s':2500" : "'node':'U','duration_s':1000");
    assert_close(ask(&model, "'node':'U','mhz':1200")->time.point, 2500, 0.02);
    assert_close(ask(&model, "'node':'U'")->time.point, 1000, 0.02);

    set_node(&model, NODE);
    observe(&model, "'task':'b','node':'A','mhz':1000,'duration_s':3000");
    assert_close(ask(&model, "'task':'b','mhz':1000")->time.point, 3000, 0.001);
}

int main(void) {
    return RUN_TESTS(T(until_two_clocks_have_run_only_cpu_time_follows),
                     T(two_clocks_show_any_sensitivity),
                     T(a_faster_clock_than_has_run_may_gain_nothing),
                     T(a_node_that_declares_no_clock_compares_with_the_runs),
                     T(a_limit_allows_for_all_of_a_slower_clock_and_none_of_a_faster),
                     T(a_cap_does_not_make_a_class_look_slow),
                     T(power_follows_the_class_from_the_tasks_own_level),
                     T(readings_under_a_cap_leave_the_curve_at_the_nodes_own_clock),
                     T(one_user_hardly_moves_what_the_clock_does_to_power),
                     T(a_timeout_under_a_cap_does_not_lower_the_time_there),
                     T(runs_keep_their_time_at_their_own_clock_whatever_is_declared));
}
