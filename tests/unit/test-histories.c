/* Awkward histories, and what the answer to each has to be whatever the method. */
#include "common/predictor/learned.h"
#include "tests/unit/support.h"

#define DAY_S 86400.0

static double noise(double sigma) {
    return exp(sigma * random_normal());
}

static void shuffle(size_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t place = random_below(i + 1);

        order[i] = place == i ? i : order[place];
        order[place] = i;
    }
}

/* Memory is a megabyte for each second, so that one history tests both quantities. */
static void observe_both(struct model *model, const char *others, double seconds) {
    observe(model, "%s,'duration_s':%.17g,'peak_memory_bytes':%.17g", others, seconds,
            1e6 * seconds);
}

static void observe_sized(struct model *model, double size, double seconds) {
    char others[64];

    (void)snprintf(others, sizeof others, "'size':%.17g", size);
    observe_both(model, others, seconds);
}

#define assert_both_close(question, seconds, share)                                                \
    do {                                                                                           \
        const struct prediction *both = question;                                                  \
        assert_close(both->time.point, seconds, share);                                            \
        assert_close(both->memory.point, 1e6 * (seconds), share);                                  \
    } while (0)

TEST(steady_noise_gives_the_middle) {
    static const double cycles[][3] = {{100, 110, 90}, {100, 90, 110}, {90, 100, 110},
                                       {110, 100, 90}, {85, 115, 100}, {100, 80, 120}};

    for (size_t i = 0; i < ELEMENTS(cycles); i++) {
        MODEL;

        for (size_t run = 0; run < 90; run++) {
            observe_both(&model, NOTHING, cycles[i][run % 3]);
            if (run == 2 || run >= 5)
                assert_both_close(ask(&model, NOTHING), 100, 0.04);
        }
    }
}

TEST(steady_noise_on_several_nodes_gives_the_middle) {
    static const double cycle[] = {100, 110, 90};
    CLEANUP(model_done) struct model scattered = {0}, moved = {0};

    set_node(&moved, "'name':'A','cpu_score':400");
    set_node(&moved, "'name':'B','cpu_score':400");
    observe(&moved, "'node':'B','duration_s':100");
    for (int run = 0; run < 12; run++) {
        observe(&scattered, "'node':'n%d','duration_s':%g", run % 7, cycle[run % 3]);
        observe(&moved, "'node':'A','duration_s':%g", cycle[run % 3]);
    }
    assert_close(ask(&scattered, NOTHING)->time.point, 100, 0.04);
    assert_close(ask(&moved, "'node':'A'")->time.point, 100, 0.04);
}

TEST(random_noise_gives_the_middle) {
    int close = 0, tasks = 200;

    for (int task = 0; task < tasks; task++) {
        MODEL;

        for (int run = 0; run < 30; run++)
            observe(&model, "'duration_s':%g", random_between(90, 110));
        close += fabs(ask(&model, NOTHING)->time.point - 100) <= 4;
    }
    assert_in_range(close, 0.97 * tasks, tasks);
}

TEST(a_new_noisy_tasks_bound_holds) {
    static const struct {
        double constant, linear, largest;
    } scaling[] = {{0, 10, 10}, {50, 3, 100}, {50, 0, 10}};

    for (size_t i = 0; i < ELEMENTS(scaling); i++) {
        int asked = 0, covered = 0;

        for (int task = 0; task < 500; task++) {
            MODEL;

            for (int run = 0; run < 15; run++) {
                double size = random_between(1, scaling[i].largest);
                double seconds = (scaling[i].constant + scaling[i].linear * size) * noise(0.3);

                asked += run > 0;
                covered += ask(&model, "'size':%g", size)->time.bound >= seconds;
                observe(&model, "'size':%g,'duration_s':%g", size, seconds);
            }
        }
        assert_in_range(covered, 0.92 * asked, 0.99 * asked);
    }
}

TEST(one_outlier_changes_little) {
    for (int position = 0; position < 30; position++)
        for (int variation = 0; variation < 4; variation++) {
            double sigma = variation & 1 ? 0.02 : 0, factor = variation & 2 ? 0.01 : 100;
            CLEANUP(model_done) struct model plain = {0}, sized = {0};

            for (int run = 0; run < 30; run++) {
                double error = noise(sigma) * (run == position ? factor : 1), size = 1 + run % 8;

                observe_both(&plain, NOTHING, 100 * error);
                observe_sized(&sized, size, 10 * size * error);
            }
            assert_both_close(ask(&plain, NOTHING), 100, 0.1);
            assert_in_range(ask(&plain, NOTHING)->time.bound, 100, 300);
            assert_in_range(ask(&plain, NOTHING)->memory.bound, 100e6, 300e6);
            for (int size = 1; size <= 32; size++) {
                assert_both_close(ask(&sized, "'size':%d", size), 10 * size, 0.1);
                assert_true(ask(&sized, "'size':%d", size)->time.bound <= 30 * size);
                assert_true(ask(&sized, "'size':%d", size)->memory.bound <= 30e6 * size);
            }
        }
}

TEST(an_outlier_does_not_hand_the_bound_to_the_request) {
    for (int outlier = 1; outlier <= 30; outlier++) {
        MODEL;

        for (int size = 1; size <= 30; size++)
            observe(&model, "'size':%d,'requested_s':86400,'duration_s':%d", size,
                    (20 + 3 * size) * (size == outlier ? 100 : 1));
        assert_true(ask(&model, "'size':%d,'requested_s':86400", outlier)->time.bound <=
                    3 * (20 + 3 * outlier));
    }
}

TEST(noise_does_not_bend_a_line_over_a_wide_range_of_sizes) {
    int close = 0, tasks = 200;

    for (int task = 0; task < tasks; task++) {
        MODEL;

        for (int run = 0; run < 30; run++)
            observe_sized(&model, 1 << run % 10, (10 + (1 << run % 10)) * noise(0.1));
        close += fabs(ask(&model, "'size':2048")->time.point / 2058 - 1) <= 0.1;
    }
    assert_in_range(close, 0.9 * tasks, tasks);
}

TEST(runs_without_a_size_do_not_answer_for_one) {
    static const char *const unsized[] = {NOTHING, "'size':0"};

    for (size_t i = 0; i < ELEMENTS(unsized); i++) {
        MODEL;

        for (int size = 1; size <= 10; size++)
            observe_sized(&model, size, 100 * size);
        for (int run = 0; run < 5; run++) {
            observe_both(&model, unsized[i], 500);
            assert_both_close(ask(&model, "'size':1"), 100, 0.05);
            assert_both_close(ask(&model, "'size':40"), 4000, 0.05);
        }
    }
}

TEST(an_outlier_never_makes_the_bound_fall_as_confidence_rises) {
    for (int task = 0; task < 200; task++) {
        int outlier = (int)random_below(12);
        double factor = task % 2 ? 100 : 0.01, before = 0;
        MODEL;

        for (int run = 0; run < 12; run++)
            observe_sized(&model, 1 + run, (1 + run) * noise(0.1) * (run == outlier ? factor : 1));
        for (int percent = 50; percent < 100; percent++) {
            double bound =
                ask(&model, "'size':%d,'confidence':0.%d", 1 + outlier, percent)->time.bound;

            assert_true(bound >= before);
            before = bound;
        }
    }
}

TEST(a_lasting_step_is_followed_within_five_runs) {
    static const double factors[] = {2, 0.5, 1.3, 10, 100, 0.01};
    static const int lengths[] = {5, 30, 100};

    for (size_t i = 0; i < ELEMENTS(factors); i++)
        for (size_t j = 0; j < ELEMENTS(lengths); j++) {
            CLEANUP(model_done) struct model plain = {0}, sized = {0};

            for (int run = 0; run < lengths[j] + 5; run++) {
                double level = (run < lengths[j] ? 1 : factors[i]) * noise(0.02);
                double size = 1 + (run * 7) % 10;

                observe_both(&plain, NOTHING, 100 * level);
                observe_sized(&sized, size, 10 * size * level);
            }
            assert_both_close(ask(&plain, NOTHING), 100 * factors[i], 0.1);
            assert_true(ask(&plain, NOTHING)->time.bound >= 100 * factors[i]);
            assert_both_close(ask(&sized, "'size':5.5"), 55 * factors[i], 0.1);
        }
}

static double capped_line(double size) {
    return 1e9 * fmin(size, 8);
}

static double capped_line_with_base(double size) {
    return 2e9 + 0.5e9 * fmin(size, 12);
}

static double saturating(double size) {
    return 8e9 * (1 - exp(-size / 4));
}

TEST(memory_that_levels_off_stays_level) {
    double (*const scaling[])(double) = {capped_line, capped_line_with_base, saturating};
    size_t order[20];

    for (size_t i = 0; i < ELEMENTS(scaling); i++)
        for (int variation = 0; variation < 20; variation++) {
            MODEL;

            shuffle(order, ELEMENTS(order));
            for (size_t run = 0; run < ELEMENTS(order); run++) {
                double size = 1 + (double)(variation < 4 ? run : order[run]);

                observe(&model, "'size':%g,'duration_s':1,'peak_memory_bytes':%g", size,
                        scaling[i](size) * noise(variation % 2 ? 0.01 : 0));
            }
            assert_close(ask(&model, "'size':60")->memory.point, 8e9, 0.2);
        }
}

static double serial_part_grows(double size, double cores) {
    return size * (10 + 90 / cores);
}

static double serial_part_stays(double size, double cores) {
    return 20 + 100 * size / cores;
}

static double all_parallel(double size, double cores) {
    return 100 * size / cores;
}

static double square_in_size(double size, double cores) {
    return size * size * (5 + 45 / cores);
}

TEST(a_grid_of_sizes_and_cores_extends_in_any_order) {
    double (*const scaling[])(double, double) = {serial_part_grows, serial_part_stays, all_parallel,
                                                 square_in_size};
    size_t order[12];

    for (size_t i = 0; i < ELEMENTS(scaling); i++)
        for (int variation = 0; variation < 50; variation++) {
            MODEL;

            shuffle(order, ELEMENTS(order));
            for (size_t run = 0; run < ELEMENTS(order); run++) {
                size_t cell = variation == 0 ? run : variation == 1 ? 11 - run : order[run];
                int size = 1 << cell % 3, cores = 1 << cell / 3;

                observe(&model, "'size':%d,'cores':%d,'duration_s':%g", size, cores,
                        scaling[i](size, cores) * noise(variation > 25 ? 0.005 : 0));
            }
            assert_close(ask(&model, "'size':8,'cores':16")->time.point, scaling[i](8, 16), 0.1);
        }
}

TEST(a_grid_that_amdahls_law_does_not_explain_still_extends) {
    MODEL;

    for (int size = 1; size <= 10; size *= 10)
        for (int cores = 4; cores <= 32; cores *= 2)
            observe(&model, "'size':%d,'cores':%d,'duration_s':%g", size, cores,
                    serial_part_stays(size, cores));
    assert_close(ask(&model, "'size':20,'cores':64")->time.point, serial_part_stays(20, 64), 0.1);
}

TEST(far_more_cores_than_ever_seen_widen_the_bound) {
    for (int cores = 1; cores <= 64; cores *= 4)
        for (int runs = 1; runs <= 100; runs *= 10) {
            MODEL;

            for (int run = 0; run < runs; run++)
                observe(&model, "'cores':%d,'duration_s':%g", cores, 100 * noise(0.02));

            const struct prediction seen = *ask(&model, "'cores':%d", cores);
            const struct prediction *far = ask(&model, "'cores':%d", 16 * cores);
            assert_false(seen.notes[NOTE_EXTRAPOLATED_CORES]);
            assert_true(far->notes[NOTE_EXTRAPOLATED_CORES]);
            assert_true(far->time.bound > 2 * seen.time.bound);
        }
}

TEST(an_archive_imported_late_does_not_displace_recent_runs) {
    static const int recent_runs[] = {1, 3, 20, 100};
    static const double archived[] = {1000, 300, 10};

    for (size_t i = 0; i < ELEMENTS(recent_runs); i++)
        for (size_t j = 0; j < ELEMENTS(archived); j++) {
            char when[64];
            MODEL;

            for (int run = 0; run < recent_runs[i] + 200; run++) {
                bool recent = run < recent_runs[i];

                (void)snprintf(when, sizeof when, "'user':'u','ended_at':%.0f",
                               (recent ? 400 : 10) * DAY_S + 3600 * run);
                observe_both(&model, when, (recent ? 100 : archived[j]) * noise(0.02));
            }
            assert_both_close(ask(&model, "'user':'u'"), 100, 0.1);
            assert_true(ask(&model, "'user':'u'")->time.bound < 150);
            assert_true(ask(&model, "'user':'u'")->memory.bound < 150e6);
        }
}

TEST(a_familiar_run_after_a_pause_is_no_new_level) {
    MODEL;

    for (int run = 0; run < 20; run++)
        observe(&model, "'duration_s':%d,'ended_at':%g", run % 2 ? 10 : 3000, DAY_S * run);
    observe(&model, "'duration_s':3100,'ended_at':%g", DAY_S * 200);
    assert_in_range(ask(&model, NOTHING)->time.bound, 3100, 9000);
}

static void new_names_with_honest_requests(struct model *model, int first, int count) {
    for (int i = first; i < first + count; i++) {
        double seconds = 10 * pow(10, i * 3 % 4);

        observe(model, "'task':'n%d','user':'u','requested_s':%g,'duration_s':%g", i, 1.1 * seconds,
                seconds);
    }
}

static void new_names_with_idle_requests(struct model *model, int first, int count) {
    for (int i = first; i < first + count; i++)
        observe(model, "'task':'n%d','user':'u','requested_s':86400,'duration_s':%g", i,
                100 * noise(0.05));
}

TEST(a_new_name_gets_whichever_guess_has_served_its_user) {
    for (int names = 3; names <= 30; names += 9) {
        CLEANUP(model_done) struct model honest = {0}, idle = {0};

        new_names_with_honest_requests(&honest, 0, names);
        assert_close(ask(&honest, "'user':'u','requested_s':5000")->time.point, 5000 / 1.1, 0.1);
        new_names_with_idle_requests(&idle, 0, names);
        assert_close(ask(&idle, "'user':'u','requested_s':86400")->time.point, 100, 0.2);

        /* Habits change. */
        new_names_with_idle_requests(&honest, names, 20);
        assert_close(ask(&honest, "'user':'u','requested_s':86400")->time.point, 100, 0.2);
        new_names_with_honest_requests(&idle, names, 30);
        assert_close(ask(&idle, "'user':'u','requested_s':5000")->time.point, 5000 / 1.1, 0.1);
    }
}

TEST(a_user_who_uses_requests_up_gets_the_request_as_a_bound) {
    MODEL;

    observe(&model, "'task':'long','user':'u','requested_s':11000,'duration_s':10000");
    observe(&model, "'task':'short','user':'u','requested_s':11,'duration_s':10");
    assert_close(ask(&model, "'user':'u','requested_s':50000")->time.bound, 50000, 0.1);
}

TEST(a_wrong_score_is_corrected_within_twenty_pairs) {
    static const double slowdowns[] = {2, 0.5, 1.5};
    static const int n_tasks[] = {1, 4, 20};

    for (size_t i = 0; i < ELEMENTS(slowdowns); i++)
        for (size_t j = 0; j < ELEMENTS(n_tasks); j++) {
            MODEL;

            set_node(&model, "'name':'A','cores':8,'cpu_score':400");
            set_node(&model, "'name':'B','cores':8,'cpu_score':400");
            observe(&model, "'node':'A','duration_s':100,'cpu_s':100");
            for (int pair = 0; pair < 20; pair++) {
                int task = pair % n_tasks[j];
                double on_a = (50 + 10 * task) * noise(0.03);
                double on_b = (50 + 10 * task) * noise(0.03) * slowdowns[i];

                observe(&model, "'task':'p%d','node':'A','duration_s':%g,'cpu_s':%g", task, on_a,
                        on_a);
                observe(&model, "'task':'p%d','node':'B','duration_s':%g,'cpu_s':%g", task, on_b,
                        on_b);
            }
            assert_close(ask(&model, "'node':'B'")->time.point, 100 * slowdowns[i], 0.08);
        }
}

TEST(a_wrong_score_is_blamed_on_the_newcomer) {
    MODEL;

    for (const char *node = "ABC"; *node; node++)
        set_node(&model, "'name':'%c','cores':8,'cpu_score':400", *node);
    observe(&model, "'node':'A','duration_s':100");
    for (int pair = 0; pair < 40; pair++) {
        observe(&model, "'task':'p%d','node':'A','duration_s':50", pair);
        observe(&model, "'task':'p%d','node':'%s','duration_s':%d", pair, pair < 20 ? "C" : "B",
                pair < 20 ? 50 : 100);
    }
    assert_close(ask(&model, "'node':'B'")->time.point, 200, 0.08);
    assert_close(ask(&model, "'node':'C'")->time.point, 100, 0.08);
}

static double calibration_after(const char *run) {
    MODEL;

    observe(&model, "'duration_s':100");
    observe(&model, "%s", run);
    assert_int_equal(model.scoreboards[QUANTITY_TIME].cards[PREDICTOR_PROFD].runs, 2);
    return learned_of(model_find_task(&model, "t"))->calibration[QUANTITY_TIME];
}

TEST(a_timeout_at_the_issued_bound_is_a_miss) {
    double missed = calibration_after("'duration_s':121,'issued_bound_s':120");

    assert_true(missed > 0);
    assert_true(calibration_after("'duration_s':120,'issued_bound_s':120") < 0);
    assert_within(calibration_after("'duration_s':120,'issued_bound_s':120,'outcome':'timeout'"),
                  missed, 0);
    assert_within(calibration_after("'duration_s':120,'issued_bound_s':120,'outcome':'timeout',"
                                    "'requested_s':120"),
                  missed, 0);
    assert_true(calibration_after("'duration_s':110,'issued_bound_s':120,'outcome':'timeout'") < 0);
}

int main(void) {
    return RUN_TESTS(
        T(steady_noise_gives_the_middle), T(steady_noise_on_several_nodes_gives_the_middle),
        T(random_noise_gives_the_middle), T(a_new_noisy_tasks_bound_holds),
        T(one_outlier_changes_little), T(an_outlier_never_makes_the_bound_fall_as_confidence_rises),
        T(runs_without_a_size_do_not_answer_for_one),
        T(an_outlier_does_not_hand_the_bound_to_the_request),
        T(noise_does_not_bend_a_line_over_a_wide_range_of_sizes),
        T(a_lasting_step_is_followed_within_five_runs), T(memory_that_levels_off_stays_level),
        T(a_grid_of_sizes_and_cores_extends_in_any_order),
        T(a_grid_that_amdahls_law_does_not_explain_still_extends),
        T(far_more_cores_than_ever_seen_widen_the_bound),
        T(an_archive_imported_late_does_not_displace_recent_runs),
        T(a_familiar_run_after_a_pause_is_no_new_level),
        T(a_new_name_gets_whichever_guess_has_served_its_user),
        T(a_user_who_uses_requests_up_gets_the_request_as_a_bound),
        T(a_wrong_score_is_corrected_within_twenty_pairs),
        T(a_wrong_score_is_blamed_on_the_newcomer), T(a_timeout_at_the_issued_bound_is_a_miss));
}
