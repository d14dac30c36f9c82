/* Time and power on other models of GPU. */
#include "tests/unit/support.h"

static void declare(struct model *model) {
    set_node(model, "'name':'old','cores':16,'gpus':4,'cpu_score':800");
    set_node(model, "'name':'mid','cores':16,'gpus':4,'cpu_score':400");
    set_node(model, "'name':'new','cores':32,'gpus':4,'cpu_score':400");
}

/* A time of 0 leaves the class out. */
static void run(struct model *model, const char *task, double old_s, double mid_s, double new_s) {
    const double times_s[] = {old_s, mid_s, new_s};

    for (size_t i = 0; i < ELEMENTS(times_s); i++)
        if (times_s[i] > 0)
            observe(model, "'task':'%s','node':'%s','gpus':1,'duration_s':%g", task,
                    (const char *[]){"old", "mid", "new"}[i], times_s[i]);
}

static const struct prediction *on_new(struct model *model, const char *task) {
    return ask(model, "'task':'%s','node':'new','gpus':1", task);
}

TEST(gpus_and_cores_have_speeds_of_their_own) {
    MODEL;

    declare(&model);
    for (int i = 0; i < 12; i++) {
        char task[] = {(char)('a' + i), 0};

        run(&model, task, 1000, 0, 250);
    }
    run(&model, "train", 400, 0, 0);
    observe(&model, "'task':'cpu','node':'old','duration_s':100");

    assert_close(on_new(&model, "train")->time.point, 100, 0.01);
    assert_between(on_new(&model, "train")->time.bound, 100, 140);
    assert_false(on_new(&model, "train")->notes[NOTE_UNKNOWN_SPEED]);
    assert_close(ask(&model, "'task':'cpu','node':'new'")->time.point, 100 * pow(2, 0.8), 0.001);
}

TEST(without_a_comparison_the_bound_is_wide) {
    MODEL;

    declare(&model);
    run(&model, "train", 400, 0, 0);
    assert_close(on_new(&model, "train")->time.point, 400, 0.001);
    assert_between(on_new(&model, "train")->time.bound, 1000, 2000);
    assert_true(on_new(&model, "train")->notes[NOTE_UNKNOWN_SPEED]);
}

TEST(tasks_that_gain_alike_or_have_like_names_count_most) {
    MODEL;

    declare(&model);
    run(&model, "alpha", 1000, 500, 100);
    run(&model, "beta", 1000, 500, 100);
    run(&model, "gamma", 1000, 500, 100);
    run(&model, "recommender small", 1000, 900, 800);

    run(&model, "x", 100, 90, 0);
    assert_close(on_new(&model, "x")->time.point, 80, 0.02);
    run(&model, "recommender large", 100, 0, 0);
    assert_close(on_new(&model, "recommender large")->time.point, 80, 0.02);
    run(&model, "y", 100, 0, 0);
    assert_close(on_new(&model, "y")->time.point, 10, 0.02);
    assert_true(on_new(&model, "y")->time.bound > 50);
}

TEST(bounds_hold_however_much_tasks_differ) {
    for (int level = 0; level < 4; level++) {
        int held = 0, tasks = 200;
        MODEL;

        declare(&model);
        for (int i = 0; i < tasks; i++) {
            double new_s = 300 * exp(0.25 * level * random_normal());
            char task[32];

            snprintf(task, sizeof task, "%llx", (unsigned long long)random_bits());
            run(&model, task, 1000, 0, 0);
            held += on_new(&model, task)->time.bound >= new_s;
            run(&model, task, 0, 0, new_s);
        }
        assert_between(held, 0.92 * tasks, tasks);
    }
}

TEST(a_third_class_links_two_that_no_task_shares) {
    MODEL;

    declare(&model);
    run(&model, "a", 1000, 500, 0);
    run(&model, "b", 0, 90, 30);
    run(&model, "train", 600, 0, 0);
    assert_close(on_new(&model, "train")->time.point, 100, 0.01);
}

TEST(a_tasks_own_runs_on_the_class_come_first) {
    MODEL;

    declare(&model);
    run(&model, "a", 1000, 0, 100);
    for (int i = 0; i < 10; i++)
        run(&model, "train", 1000, 0, i < 2 ? 700 : 0);
    assert_close(on_new(&model, "train")->time.point, 700, 0.01);
    assert_between(on_new(&model, "train")->time.bound, 700, 900);
}

TEST(one_user_alone_does_not_convert_anothers_task) {
    MODEL;

    declare(&model);
    run(&model, "bob/train", 400, 0, 0);
    run(&model, "ann/one", 1000, 0, 100);
    run(&model, "ann/two", 1000, 0, 0);
    assert_close(on_new(&model, "ann/two")->time.point, 100, 0.01);
    assert_close(on_new(&model, "bob/train")->time.point, 400, 0.01);

    run(&model, "carl/one", 1000, 0, 100);
    assert_close(on_new(&model, "bob/train")->time.point, 40, 0.01);
}

TEST(a_job_that_leaves_its_gpus_idle_follows_the_cores) {
    MODEL;

    declare(&model);
    run(&model, "a", 1000, 0, 100);
    observe(&model, "'node':'old','gpus':1,'duration_s':100,'gpu_s':0");
    assert_close(on_new(&model, "t")->time.point, 100 * pow(2, 0.8), 0.001);
}

TEST(busy_gpus_add_their_declared_watts) {
    MODEL;

    set_node(&model, "'name':'g','cores':8,'gpus':4,'idle_w':200,'peak_w':400,'gpu_w':300");
    observe(&model, "'node':'g','cores':8,'gpus':2,'duration_s':100,'cpu_s':800");
    observe(&model,
            "'task':'half','node':'g','cores':8,'gpus':2,'duration_s':100,'cpu_s':800,'gpu_s':100");
    assert_close(ask(&model, "'node':'g','cores':8,'gpus':2")->power_w, 1000, 1e-6);
    assert_close(ask(&model, "'node':'g','cores':8,'gpus':4")->power_w, 1600, 1e-6);
    assert_close(ask(&model, "'task':'half','node':'g','cores':8")->power_w, 700, 1e-6);
}

TEST(measured_gpu_watts_stay_out_of_the_curve) {
    MODEL;

    set_node(&model, "'name':'g','cores':8,'gpus':4,'idle_w':200,'peak_w':400");
    for (int i = 0; i < 10; i++)
        observe(
            &model,
            "'task':'metered','node':'g','gpus':4,'duration_s':100,'cpu_s':800,'energy_j':140000");
    observe(&model, "'node':'g','gpus':1,'duration_s':100,'cpu_s':800");
    observe(&model, "'task':'cpu','node':'g','duration_s':100,'cpu_s':800");

    assert_close(ask(&model, "'node':'g','gpus':1")->power_w, 650, 0.01);
    assert_close(ask(&model, "'task':'cpu','node':'g'")->power_w, 400, 0.01);
}

TEST(time_follows_the_count_of_gpus_and_not_the_cores_beside_them) {
    MODEL;

    declare(&model);
    for (int gpus = 1; gpus <= 4; gpus *= 2)
        observe(&model, "'node':'new','gpus':%d,'cores':%d,'duration_s':%d", gpus, 8 * gpus,
                400 + 3600 / gpus);
    assert_close(on_new(&model, "t")->time.point, 4000, 0.01);
    assert_close(ask(&model, "'node':'new','gpus':3")->time.point, 1600, 0.02);
}

TEST(fewer_gpus_than_have_run_may_cost_in_full) {
    MODEL;

    declare(&model);
    for (int i = 0; i < 5; i++)
        observe(&model, "'node':'new','gpus':4,'duration_s':1000");
    assert_between(on_new(&model, "t")->time.bound, 3800, 6000);
}

TEST(a_small_trial_on_a_class_does_not_end_the_conversion) {
    MODEL;

    declare(&model);
    run(&model, "a", 1000, 0, 3000);
    for (int i = 0; i < 4; i++)
        observe(&model, "'node':'old','gpus':1,'size':100,'duration_s':1000");
    observe(&model, "'node':'new','gpus':1,'size':1,'duration_s':5");

    const struct prediction *whole = ask(&model, "'node':'new','gpus':1,'size':100");
    assert_close(whole->time.point, 3000, 0.02);
    assert_int_equal(whole->basis, BASIS_CONVERTED);
    assert_false(known(whole->limits[QUANTITY_TIME]));
}

TEST(a_node_without_gpus_gets_the_time_without_them) {
    MODEL;

    declare(&model);
    set_node(&model, "'name':'plain','cores':16,'cpu_score':400");
    for (int i = 0; i < 12; i++)
        observe(&model, "'node':'mid','gpus':%d,'duration_s':%d", i / 6, i < 6 ? 10000 : 500);
    assert_close(ask(&model, "'node':'plain'")->time.point, 10000, 0.01);
    assert_close(ask(&model, "'node':'mid','gpus':0")->time.point, 10000, 0.01);
    assert_close(ask(&model, "'node':'mid','gpus':1")->time.point, 500, 0.01);
}

TEST(an_imagined_node_has_the_gpus_and_the_energy_of_its_original) {
    MODEL;

    declare(&model);
    run(&model, "t", 1000, 0, 0);
    observe(&model, "'node':'new','gpus':1,'duration_s':200,'energy_j':70000");

    const struct prediction *larger =
        ask(&model, "'node':{'like':'new','memory_bytes':1e12},'gpus':1");
    assert_close(larger->time.point, 200, 0.01);
    assert_close(larger->power_w, 350, 0.01);
}

TEST(a_gpu_that_was_hardly_busy_teaches_no_watts) {
    MODEL;

    set_node(&model, "'name':'g','cores':8,'gpus':4,'idle_w':200,'peak_w':400,'gpu_w':250");
    observe(&model, "'node':'g','gpus':1,'duration_s':100,'cpu_s':800,'gpu_s':6,'energy_j':46000");
    assert_within(class_gpu_w(fleet_find_class(&model.fleet, "g")), 250, 0);
}

TEST(gpus_of_unknown_watts_are_said_to_be_left_out) {
    MODEL;

    set_node(&model, "'name':'g','cores':8,'gpus':4,'idle_w':200,'peak_w':400");
    observe(&model, "'node':'g','gpus':1,'duration_s':100,'cpu_s':800");
    assert_true(ask(&model, "'node':'g','gpus':1")->notes[NOTE_UNKNOWN_GPU_POWER]);
    set_node(&model, "'name':'g','gpu_w':250");
    assert_false(ask(&model, "'node':'g','gpus':1")->notes[NOTE_UNKNOWN_GPU_POWER]);
}

int main(void) {
    return RUN_TESTS(
        T(gpus_and_cores_have_speeds_of_their_own), T(without_a_comparison_the_bound_is_wide),
        T(tasks_that_gain_alike_or_have_like_names_count_most),
        T(bounds_hold_however_much_tasks_differ), T(a_third_class_links_two_that_no_task_shares),
        T(a_tasks_own_runs_on_the_class_come_first),
        T(one_user_alone_does_not_convert_anothers_task),
        T(a_job_that_leaves_its_gpus_idle_follows_the_cores), T(busy_gpus_add_their_declared_watts),
        T(measured_gpu_watts_stay_out_of_the_curve),
        T(time_follows_the_count_of_gpus_and_not_the_cores_beside_them),
        T(fewer_gpus_than_have_run_may_cost_in_full),
        T(a_small_trial_on_a_class_does_not_end_the_conversion),
        T(a_node_without_gpus_gets_the_time_without_them),
        T(an_imagined_node_has_the_gpus_and_the_energy_of_its_original),
        T(a_gpu_that_was_hardly_busy_teaches_no_watts),
        T(gpus_of_unknown_watts_are_said_to_be_left_out));
}
