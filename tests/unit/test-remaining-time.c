/* The remaining time of simulated iterative jobs. */
#include "common/stats/histogram.h"
#include "tests/unit/support.h"

#define ITERATIONS 200

struct simulated_job {
    double ends_s[ITERATIONS];
};

/* Each iteration has its own noise, and the pace wanders too, as on a shared machine. */
static struct simulated_job simulate(double slowness) {
    struct simulated_job job;
    double time_s = 10 * slowness, drift = 0;

    for (size_t i = 0; i < ITERATIONS; i++) {
        drift = 0.9 * drift + 0.03 * random_normal();
        job.ends_s[i] = time_s += slowness * exp(drift + 0.2 * random_normal());
    }
    return job;
}

static struct progress progress_until(const struct simulated_job *job, double span_s) {
    struct progress progress = {span_s};

    for (size_t knot = 0; knot < PROGRESS_KNOTS; knot++)
        for (size_t i = 0; i < ITERATIONS; i++)
            progress.steps[knot] += job->ends_s[i] <= span_s * (double)(knot + 1) / PROGRESS_KNOTS;
    return progress;
}

static void record(struct model *model, const char *id) {
    struct simulated_job job = simulate(1);
    struct run run;

    run_init(&run);
    run.task = "t";
    run.id = id;
    run.measures.duration_s = job.ends_s[ITERATIONS - 1];
    run.progress = progress_until(&job, run.measures.duration_s);
    model_observe(model, &run, 0);
}

static struct remaining_time look(const struct model *model, const struct simulated_job *job,
                                  double elapsed_s) {
    struct progress so_far = progress_until(job, elapsed_s);
    struct question question;

    question_init(&question);
    question.task = "t";
    question.elapsed_s = elapsed_s;
    return model_remaining_time(model, &question, &so_far);
}

TEST(the_total_is_near_at_halfway_and_the_bound_holds_throughout) {
    static const char *const ids[] = {"a", "b", "c", "d", "e"};
    const int jobs = 1000;
    double near = 0, covered = 0, error = 0;

    for (int i = 0; i < jobs; i++) {
        struct simulated_job job = simulate(random_between(0.7, 2));
        double total_s = job.ends_s[ITERATIONS - 1], any_s = random_between(0.2, 0.9) * total_s;
        MODEL;

        for (size_t runs = 1 + random_below(ELEMENTS(ids)); runs-- > 0;)
            record(&model, ids[runs]);

        double miss = fabs(look(&model, &job, total_s / 2).remaining_s / total_s - 0.5);
        near += miss <= 0.15;
        error += miss;
        covered += any_s + look(&model, &job, any_s).remaining_bound_s >= total_s;
    }

    print_message("mean error %.1f%%, within 15%%: %.1f%%, bound held: %.1f%%\n",
                  100 * error / jobs, 100 * near / jobs, 100 * covered / jobs);
    assert_true(near / jobs >= 0.98);
    assert_true(covered / jobs >= 0.94);
}

TEST(a_job_with_more_steps_than_any_before_falls_back_on_its_elapsed_time) {
    struct progress so_far = {50};
    struct question question;
    MODEL;

    record(&model, "a");
    for (size_t knot = 0; knot < PROGRESS_KNOTS; knot++)
        so_far.steps[knot] = ITERATIONS * (double)(knot + 1);
    question_init(&question);
    question.task = "t";
    question.elapsed_s = so_far.span_s;

    struct remaining_time remaining = model_remaining_time(&model, &question, &so_far);
    assert_int_equal(remaining.basis, REMAINING_ELAPSED);
    assert_true(remaining.remaining_s > 0 && remaining.remaining_bound_s >= remaining.remaining_s);
}

TEST(a_histogram_keeps_its_amounts_in_place_at_any_scale) {
    for (int round = 0; round < 100; round++) {
        double span_s = pow(10, random_between(-3, 7)), start_s = random_between(0, 100);
        double cut_s = start_s + random_between(0, span_s);
        struct histogram counts = {0}, seconds = {0};
        const int pieces = 1000;

        for (int i = 0; i < pieces; i++) {
            double from_s = start_s + span_s * i / pieces;

            histogram_count(&counts, from_s);
            histogram_cover(&seconds, from_s, from_s + span_s / pieces / 2);
        }

        double share = (cut_s - start_s) / span_s, bin = 2.0 / HISTOGRAM_BINS;
        assert_close(histogram_until(&counts, start_s + 2 * span_s), pieces, 1e-9);
        assert_close(histogram_until(&seconds, start_s + 2 * span_s), span_s / 2, 1e-6);
        assert_within(histogram_until(&counts, cut_s) / pieces, share, bin);
        assert_within(histogram_until(&seconds, cut_s) / (span_s / 2), share, bin);
    }
}

int main(void) {
    return RUN_TESTS(T(the_total_is_near_at_halfway_and_the_bound_holds_throughout),
                     T(a_job_with_more_steps_than_any_before_falls_back_on_its_elapsed_time),
                     T(a_histogram_keeps_its_amounts_in_place_at_any_scale));
}
