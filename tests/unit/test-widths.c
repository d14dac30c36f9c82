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
        assert_true(width_curve_has_knot(&curve, runs[0].class, runs[0].width));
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

TEST(weak_scaling_does_not_make_size_free) {
    MODEL;

    for (int i = 0; i < 15; i++) {
        int nodes = 1 << i % 5;

        observe(&model,
                "'size':%d,'cores':%d,'node_count':%d,'duration_s':%g,'peak_memory_bytes':%g",
                100 * nodes, 32 * nodes, nodes, 1000 * pow(nodes, 0.03), 20 * GB);
    }

    const struct prediction *dense = ask(&model, "'size':1600,'cores':128,'node_count':4");
    assert_close(dense->time.point, 4170, 0.1);
    assert_close(dense->memory.point, 80 * GB, 0.05);
    assert_true(dense->time.bound > 1.4 * dense->time.point);
    assert_close(ask(&model, "'size':3200,'cores':1024,'node_count':32")->time.point, 1110, 0.1);
}

TEST(a_kill_does_not_lower_what_the_other_widths_show) {
    MODEL;

    for (int i = 0; i < 15; i++) {
        int cores = 16 << i % 5;

        observe(&model, "'cores':%d,'requested_s':1000,'duration_s':%g,'outcome':'%s'", cores,
                fmin(1000, amdahl_s(cores)), amdahl_s(cores) > 1000 ? "timeout" : "ok");
    }
    assert_close(ask(&model, "'cores':16")->time.point, amdahl_s(16), 0.05);
    assert_true(ask(&model, "'cores':16")->limits[QUANTITY_TIME] > amdahl_s(16));

    for (int nodes = 8; nodes <= 32; nodes *= 2)
        observe(&model, "'task':'m','node_count':%d,'duration_s':9,'peak_memory_bytes':%g", nodes,
                400 * GB / nodes);
    observe(&model, "'task':'m','node_count':2,'duration_s':1,'requested_bytes':%g,'outcome':'oom'",
            32 * GB);
    assert_close(ask(&model, "'task':'m','node_count':2")->memory.point, 200 * GB, 0.05);
}

TEST(a_curve_outlives_the_declaring_of_its_nodes) {
    MODEL;

    sweep(&model, "x1", amdahl_s, 1, 512, 0);
    sweep(&model, "x2", amdahl_s, 1, 512, 0);
    set_node(&model, "'name':'x[1-2]','class':'std','cores':64");
    assert_close(at_width(&model, "x1", 192)->time.point, amdahl_s(192), 0.02);
    assert_close(at_width(&model, "x2", 192)->memory.point, (2 + 200.0 / 3) * GB, 0.02);
}

TEST(a_change_of_code_at_one_width_reaches_the_others) {
    MODEL;

    set_node(&model, "'name':'A','cores':64");
    sweep(&model, "A", amdahl_s, 1, 512, 0);
    for (int i = 0; i < 6; i++)
        observe(&model, "'node':'A','cores':64,'duration_s':%g", 2 * amdahl_s(64));
    assert_close(at_width(&model, "A", 64)->time.point, 2 * amdahl_s(64), 0.02);
    assert_close(at_width(&model, "A", 256)->time.point, 2 * amdahl_s(256), 0.02);
}

TEST(bounds_hold_after_one_noisy_run_at_each_width) {
    int held = 0, asked = 0;

    for (int trial = 0; trial < 100; trial++) {
        double noise = random_between(0.02, 0.2);
        MODEL;

        for (int cores = 16; cores <= 512; cores *= 2)
            observe(&model, "'cores':%d,'duration_s':%g", cores,
                    amdahl_s(cores) * exp(noise * random_normal()));
        for (int cores = 16; cores <= 512; cores *= 2, asked++)
            held += ask(&model, "'cores':%d", cores)->time.bound >=
                    amdahl_s(cores) * exp(noise * random_normal());
    }
    assert_between(held, 0.92 * asked, asked);
}

TEST(memory_follows_the_ranks_on_a_node) {
    MODEL;

    for (int cores = 1; cores <= 8; cores *= 2)
        observe(&model, "'cores':%d,'duration_s':60,'peak_memory_bytes':%g", cores, 2 * GB * cores);
    assert_close(ask(&model, "'cores':32")->memory.point, 64 * GB, 0.05);
}

TEST(one_node_gets_no_limit_from_runs_on_eight) {
    MODEL;

    set_node(&model, "'name':'A','cores':64");
    for (int i = 0; i < 5; i++)
        observe(&model, "'node':'A','cores':512,'node_count':8,'duration_s':1000");
    assert_false(known(ask(&model, "'node':'A'")->limits[QUANTITY_TIME]));
    assert_true(ask(&model, "'node':'A'")->notes[NOTE_EXTRAPOLATED_CORES]);
    assert_true(known(at_width(&model, "A", 512)->limits[QUANTITY_TIME]));
}

TEST(phases_keep_their_own_dependence_on_size) {
    MODEL;

    for (int i = 0; i < 12; i++) {
        int cores = 2 << i / 6, size = (int[]){1, 10, 100}[i % 3];

        observe(&model,
                "'cores':%d,'size':%d,'phases':[{'name':'init','duration_s':100},"
                "{'name':'solve','duration_s':%d}]",
                cores, size, 80 * size / cores);
    }
    assert_close(ask(&model, "'cores':2,'size':100")->phases[0].duration_s, 100, 0.05);
}

TEST(a_phase_may_be_absent_on_one_rank) {
    MODEL;

    observe(&model, "'cores':1,'phases':[{'name':'solve','duration_s':6400}]");
    for (int cores = 2; cores <= 8; cores *= 2)
        observe(&model,
                "'cores':%d,'phases':[{'name':'solve','duration_s':%d},"
                "{'name':'mpi','duration_s':%d}]",
                cores, 6400 / cores, 20 * cores);
    assert_close(ask(&model, "'cores':32")->time.point, 840, 0.05);
    assert_within(ask(&model, "'cores':1")->phases[1].duration_s, 0, 0);
}

int main(void) {
    return RUN_TESTS(
        T(a_law_recovers_random_terms), T(any_runs_give_a_curve_that_is_positive_and_has_no_jump),
        T(time_rises_again_where_the_runs_show_it), T(noise_is_not_taken_for_a_rise),
        T(a_bound_widens_away_from_the_widths_that_have_run),
        T(two_widths_are_enough_for_amdahls_law), T(widths_that_do_other_work_have_no_curve),
        T(a_curve_is_carried_to_a_machine_with_one_run), T(memory_per_node_follows_the_node_count),
        T(fewer_nodes_than_have_run_may_each_need_more), T(size_and_width_are_told_apart),
        T(communication_grows_while_computation_shrinks), T(ranks_keep_any_number_of_cores_running),
        T(weak_scaling_does_not_make_size_free),
        T(a_kill_does_not_lower_what_the_other_widths_show),
        T(a_curve_outlives_the_declaring_of_its_nodes),
        T(a_change_of_code_at_one_width_reaches_the_others),
        T(bounds_hold_after_one_noisy_run_at_each_width), T(memory_follows_the_ranks_on_a_node),
        T(one_node_gets_no_limit_from_runs_on_eight), T(phases_keep_their_own_dependence_on_size),
        T(a_phase_may_be_absent_on_one_rank));
}
