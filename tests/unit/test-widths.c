/* Time and memory at other widths. */
#include "common/predictor/width-curve.h"
#include "tests/unit/support.h"

#define GB 1e9

static double amdahl_s(double cores) {
    return 300 + 64000 / cores;
}

/* It is fastest at 128 cores. */
static double rising_s(double cores) {
    return 64000 / cores + 3.86 * cores;
}

static void sweep(struct model *model, const char *node, double (*time_s)(double), double factor,
                  int widest, double noise) {
    for (int round = 0; round < 3; round++)
        for (int cores = 16; cores <= widest; cores *= 2) {
            int nodes = (cores + 63) / 64;

            observe(model,
                    "'node':'%s','cores':%d,'node_count':%d,'duration_s':%g,'peak_memory_bytes':%g",
                    node, cores, nodes, time_s(cores * factor) * exp(noise * random_normal()),
                    (2 + 200.0 / nodes) * GB);
        }
}

static const struct prediction *at_width(struct model *model, const char *node, int cores) {
    return ask(model, "'node':'%s','cores':%d,'node_count':%d", node, cores, (cores + 63) / 64);
}

TEST(a_law_recovers_random_terms) {
    for (int trial = 0; trial < 300; trial++) {
        struct width_law truth = {{[TERM_PARALLEL] = exp(random_between(0, 20))}};
        struct width_point points[8];

        truth.terms[TERM_SERIAL] = truth.terms[TERM_PARALLEL] * random_between(0, 0.1);
        if (trial % 2 == 0)
            truth.terms[TERM_LINEAR] = truth.terms[TERM_PARALLEL] * random_between(0.001, 0.01);
        for (size_t i = 0; i < ELEMENTS(points); i++)
            points[i] = (struct width_point){1 << i, width_law_at(&truth, 1 << i), 1};

        struct width_law law = width_law_fit(points, ELEMENTS(points), false);
        assert_close(width_law_at(&law, 24), width_law_at(&truth, 24), 0.02);
        assert_close(width_law_at(&law, 256), width_law_at(&truth, 256), 0.08);
    }
}

TEST(any_runs_give_a_curve_that_is_positive_and_has_no_jump) {
    struct node_class classes[3] = {{.number = 1}, {.number = 2}, {.number = 3}};

    for (int trial = 0; trial < 2000; trial++) {
        struct width_run runs[TASK_RING_RUNS];
        size_t count = 1 + random_below(TASK_RING_RUNS), n_classes = 1 + random_below(3);
        double spread = random_between(0, 3);
        struct width_curve curve;

        for (size_t i = 0; i < count; i++)
            runs[i] = (struct width_run){&classes[random_below(n_classes)], 1 << random_below(12),
                                         exp(spread * random_normal()), random_between(0.1, 1)};
        width_curve_fit(&curve, random_below(2) ? QUANTITY_TIME : QUANTITY_MEMORY, runs, count,
                        true);

        double value = width_curve_at(&curve, runs[0].class, runs[0].width);
        assert_true(isnormal(value) && value > 0);
        assert_close(width_curve_at(&curve, runs[0].class, runs[0].width * 1.000001), value, 1e-4);
        assert_within(width_curve_doubt(&curve, runs[0].class, runs[0].width), 0, 0);
        assert_true(width_curve_at(&curve, runs[0].class, 1e6) > 0);
        assert_true(width_curve_doubt(&curve, runs[0].class, 1e6) > 0);
    }
}

TEST(time_rises_again_where_the_runs_show_it) {
    MODEL;

    set_node(&model, "'name':'A','cores':64");
    sweep(&model, "A", rising_s, 1, 512, 0.01);
    for (int cores = 64; cores <= 1024; cores += 64)
        assert_close(at_width(&model, "A", cores)->time.point, rising_s(cores), 0.05);
    assert_between(at_width(&model, "A", 64)->time.bound, rising_s(64), 1.15 * rising_s(64));
}

TEST(noise_is_not_taken_for_a_rise) {
    for (int trial = 0; trial < 30; trial++) {
        MODEL;

        set_node(&model, "'name':'A','cores':64");
        sweep(&model, "A", amdahl_s, 1, 512, 0.05);
        assert_close(at_width(&model, "A", 4096)->time.point, amdahl_s(4096), 0.3);
    }
}

TEST(a_bound_widens_away_from_the_widths_that_have_run) {
    MODEL;
    double last = 0;

    set_node(&model, "'name':'A','cores':64");
    sweep(&model, "A", amdahl_s, 1, 128, 0.01);
    for (int cores = 128; cores <= 2048; cores *= 2) {
        struct estimate time = at_width(&model, "A", cores)->time;

        assert_true(time.bound / time.point > last);
        last = time.bound / time.point;
    }
    assert_between(last, 1.5, 4);
}

TEST(two_widths_are_enough_for_amdahls_law) {
    MODEL;

    observe(&model, "'cores':1,'duration_s':100");
    observe(&model, "'cores':2,'duration_s':55");
    assert_close(ask(&model, "'cores':4")->time.point, 32.5, 0.02);
    assert_between(ask(&model, "'cores':4")->time.bound, 38, 70);
}

TEST(widths_that_do_other_work_have_no_curve) {
    MODEL;

    for (int i = 0; i < 5; i++) {
        observe(&model, "'cores':1,'duration_s':60");
        observe(&model, "'cores':16,'duration_s':3600");
        observe(&model, "'cores':64,'duration_s':20");
    }
    assert_close(ask(&model, "'cores':16")->time.point, 3600, 0.01);
    assert_close(ask(&model, "'cores':128")->time.point, 20, 0.01);
}

TEST(a_curve_is_carried_to_a_machine_with_one_run) {
    MODEL;

    set_node(&model, "'name':'A','cores':64");
    set_node(&model, "'name':'B','cores':64");
    sweep(&model, "A", amdahl_s, 1, 1024, 0.01);
    observe(&model, "'node':'B','cores':16,'duration_s':%g,'peak_memory_bytes':%g", amdahl_s(8),
            303 * GB);

    const struct prediction *wide = at_width(&model, "B", 512);
    assert_close(wide->time.point, amdahl_s(256), 0.15);
    assert_between(wide->time.bound, amdahl_s(256), 4 * amdahl_s(256));
    assert_close(wide->memory.point, 1.5 * 27 * GB, 0.05);
    assert_close(at_width(&model, "A", 512)->time.point, amdahl_s(512), 0.03);
}

TEST(memory_per_node_follows_the_node_count) {
    MODEL;

    set_node(&model, "'name':'A','cores':64");
    sweep(&model, "A", amdahl_s, 1, 512, 0.01);
    assert_close(at_width(&model, "A", 512)->memory.point, 27 * GB, 0.01);
    assert_close(at_width(&model, "A", 192)->memory.point, (2 + 200.0 / 3) * GB, 0.02);
    assert_close(at_width(&model, "A", 1024)->memory.point, 14.5 * GB, 0.05);
    assert_between(at_width(&model, "A", 512)->memory.bound, 27 * GB, 32 * GB);
}

TEST(fewer_nodes_than_have_run_may_each_need_more) {
    MODEL;

    for (int i = 0; i < 10; i++)
        observe(&model, "'cores':512,'node_count':8,'duration_s':60,'peak_memory_bytes':%g",
                10 * GB);
    assert_between(ask(&model, "'cores':128,'node_count':2")->memory.bound, 35 * GB, 80 * GB);
}

TEST(size_and_width_are_told_apart) {
    MODEL;

    for (int i = 0; i < 30; i++) {
        int size = 1 + (int)random_below(50), cores = 16 << random_below(5);

        observe(&model, "'size':%d,'cores':%d,'duration_s':%g", size, cores,
                size * amdahl_s(cores));
    }
    assert_close(ask(&model, "'size':80,'cores':48")->time.point, 80 * amdahl_s(48), 0.05);
}

TEST(communication_grows_while_computation_shrinks) {
    MODEL;

    /* The total has not begun to rise. */
    for (int cores = 2; cores <= 32; cores *= 2)
        observe(&model,
                "'cores':%d,'phases':[{'name':'read','duration_s':20},"
                "{'name':'compute','duration_s':%g},{'name':'exchange','duration_s':%g}]",
                cores, 6400.0 / cores, 1.5 * cores);

    const struct prediction *wide = ask(&model, "'cores':256");
    assert_close(wide->time.point, 20 + 25 + 384, 0.05);
    assert_close(wide->phases[0].duration_s, 20, 0.05);
    assert_close(wide->phases[1].duration_s, 25, 0.05);
    assert_close(wide->phases[2].duration_s, 384, 0.05);
    assert_close(ask(&model, "'cores':4")->phases[2].duration_s, 6, 0.02);
}

TEST(ranks_keep_any_number_of_cores_running) {
    MODEL;

    set_node(&model, "'name':'A','cores':64,'idle_w':100,'peak_w':500");
    for (int cores = 16; cores <= 64; cores *= 2)
        observe(&model, "'node':'A','cores':%d,'duration_s':%g,'cpu_s':%g", cores, amdahl_s(cores),
                cores * amdahl_s(cores));
    assert_close(at_width(&model, "A", 512)->power_w, 500, 0.01);
    assert_close(at_width(&model, "A", 16)->load, 0.25, 0.01);
}

int main(void) {
    return RUN_TESTS(
        T(a_law_recovers_random_terms), T(any_runs_give_a_curve_that_is_positive_and_has_no_jump),
        T(time_rises_again_where_the_runs_show_it), T(noise_is_not_taken_for_a_rise),
        T(a_bound_widens_away_from_the_widths_that_have_run),
        T(two_widths_are_enough_for_amdahls_law), T(widths_that_do_other_work_have_no_curve),
        T(a_curve_is_carried_to_a_machine_with_one_run), T(memory_per_node_follows_the_node_count),
        T(fewer_nodes_than_have_run_may_each_need_more), T(size_and_width_are_told_apart),
        T(communication_grows_while_computation_shrinks),
        T(ranks_keep_any_number_of_cores_running));
}
