/* The arithmetic of judging predictions, on cases small enough to work out on paper. */
#include "common/scoring/scorecard.h"
#include "tests/unit/support.h"

#define GB 1e9

static struct judgement of_time(double point, double bound, double request, double truth) {
    return (struct judgement){QUANTITY_TIME, point, bound, 0.9, request, truth, truth};
}

static struct judgement of_memory(double bound, double request, double truth) {
    return (struct judgement){QUANTITY_MEMORY, bound, bound, 0.9, request, truth, 10};
}

static struct judgement cut_short(struct judgement judgement) {
    judgement.cut_short = true;
    return judgement;
}

static struct scores scores_of(struct judgement judgement) {
    struct scorecard card = {0};

    scorecard_add(&card, &judgement);
    return scorecard_scores(&card);
}

TEST(scores_are_means_and_totals_over_the_runs) {
    struct judgement held = of_time(50, 200, 1000, 100), missed = of_time(80, 90, UNKNOWN, 100);
    struct scorecard card = {0};

    scorecard_add(&card, &held);
    scorecard_add(&card, &missed);

    struct scores scores = scorecard_scores(&card);
    assert_close(scores.accuracy, (0.5 + 0.8) / 2, 1e-12);
    assert_close(scores.coverage, 0.5, 0);
    assert_close(scores.promised, 0.9, 1e-12);
    assert_close(scores.pinball, (0.1 * 100 + 0.9 * 10) / 2, 1e-12);
    assert_close(scores.wasted, 100 + (90 + 80), 0);
    assert_close(scores.bound_over_request, 0.2, 0);
    assert_close(scores.saved, 800, 0);
    assert_close(scores.saved_share, 0.8, 0);
}

TEST(without_a_truth_nothing_is_known) {
    struct scores scores = scores_of(of_time(1, 2, 3, UNKNOWN));

    assert_false(known(scores.accuracy) || known(scores.coverage) || known(scores.wasted) ||
                 known(scores.saved));
    assert_false(known(error_histogram_median(&(struct error_histogram){0})));
}

TEST(the_request_caps_an_answer_and_stands_in_for_none) {
    assert_close(scores_of(of_time(900, 900, 200, 100)).accuracy, 0.5, 0);
    assert_close(scores_of(of_time(UNKNOWN, UNKNOWN, 400, 100)).accuracy, 0.25, 0);
    assert_close(scores_of(of_time(0.02, 0.03, 0, 0.02)).accuracy, 1, 0);
}

TEST(a_miss_pays_for_each_try) {
    assert_close(scores_of(of_memory(GB, 8 * GB, 3 * GB)).wasted, (1 + 2 + 1) * GB * 10, 0);
    assert_close(scores_of(of_time(60, 60, 150, 130)).saved, 150 - (60 + 120 + 150), 0);
}

TEST(a_run_stopped_at_the_bound_is_a_miss_unless_that_was_all_its_time) {
    assert_close(scores_of(cut_short(of_time(100, 100, UNKNOWN, 100))).coverage, 0, 0);
    assert_close(scores_of(cut_short(of_time(100, 100, 200, 100))).coverage, 0, 0);
    assert_close(scores_of(cut_short(of_time(100, 100, 100, 101))).coverage, 1, 0);
    assert_close(scores_of(cut_short(of_memory(GB, GB, GB))).coverage, 0, 0);
}

static double any_figure(void) {
    return random_below(8) == 0 ? UNKNOWN : pow(10, random_between(-18, 18));
}

TEST(any_figures_give_scores_in_range) {
    for (int round = 0; round < 20000; round++) {
        struct judgement judgement = of_memory(any_figure(), any_figure(), 1);

        judgement.truth = known_or(any_figure(), 1);
        judgement.quantity = (enum quantity)random_below(N_QUANTITIES);
        judgement.cut_short = random_below(2);

        struct scores scores = scores_of(judgement);
        assert_within(scores.accuracy, 0.5, 0.5);
        assert_true(isfinite(scores.wasted) && scores.wasted >= 0 && scores.pinball >= 0);
    }
}

TEST(the_median_error_is_close) {
    for (int round = 0; round < 200; round++) {
        struct error_histogram histogram = {0};
        double median = pow(10, random_between(-2, 2));

        for (int step = -20; step <= 20; step++) {
            struct judgement judgement = of_time(100 * (1 + median * pow(1.3, step)), 1, 0, 100);
            error_histogram_add(&histogram, &judgement);
        }
        assert_close(error_histogram_median(&histogram), median, 0.04);
    }
}

TEST(the_curve_counts_a_bound_at_the_nearest_level) {
    struct judgement judgements[] = {of_time(1, 5, 0, 4), of_time(1, 3, 0, 4),
                                     of_time(UNKNOWN, UNKNOWN, 9, 4)};
    struct coverage_curve curve = {0};

    judgements[0].confidence = 0.92;
    for (size_t i = 0; i < ELEMENTS(judgements); i++)
        coverage_curve_add(&curve, &judgements[i]);
    for (size_t level = 0; level < COVERAGE_LEVELS; level++) {
        assert_int_equal(curve.points[level].runs, coverage_levels[level] == 0.9 ? 2 : 0);
        assert_int_equal(curve.points[level].covered, coverage_levels[level] == 0.9 ? 1 : 0);
    }
}

int main(void) {
    return RUN_TESTS(
        T(scores_are_means_and_totals_over_the_runs), T(without_a_truth_nothing_is_known),
        T(the_request_caps_an_answer_and_stands_in_for_none), T(a_miss_pays_for_each_try),
        T(a_run_stopped_at_the_bound_is_a_miss_unless_that_was_all_its_time),
        T(any_figures_give_scores_in_range), T(the_median_error_is_close),
        T(the_curve_counts_a_bound_at_the_nearest_level));
}
