/* How good predictions turned out to be. Each struct has a fixed size, and all zeros is empty.
 *
 * A prediction is judged as a scheduler would use it: the request caps it, and stands in where
 * there was none. A run that outgrows its bound is lost, and starts again with twice as much. */
#pragma once

#include "common/records/run.h"

/* One prediction beside what happened, in seconds or in bytes. */
struct judgement {
    enum quantity quantity;
    double point, bound; /* UNKNOWN if there was no answer */
    double confidence;   /* UNKNOWN if the bound promised nothing */
    double request;      /* UNKNOWN or 0 if there was none */
    double truth;        /* nothing is judged unless it is above 0 */
    double duration_s;   /* for which memory was held */
    bool cut_short;      /* stopped at its limit, so it needed more than `truth` */
};

/* With no answer yet. The truth is UNKNOWN if the run does not show it, as when it failed. */
struct judgement judgement_of_run(const struct run *run, enum quantity quantity);

/* Sums for one quantity. What is reserved or wasted is in seconds, or in bytes times seconds. */
struct scorecard {
    uint64_t runs, unanswered, covered, cut_short, with_request;
    double accuracy, confidence, pinball, wasted;
    double bound_over_request, reserved, reserved_by_request; /* of the runs with a request */
};

void scorecard_add(struct scorecard *card, const struct judgement *judgement);
void scorecard_merge(struct scorecard *sum, const struct scorecard *card);
/* Undoes that. */
void scorecard_subtract(struct scorecard *sum, const struct scorecard *card);

/* With few requests, their figures would be those of what stands in for them. */
static inline bool scorecard_has_requests(const struct scorecard *card) {
    return 2 * card->with_request >= card->runs;
}

/* What a scorecard comes to. Each is UNKNOWN if no run bears on it. */
struct scores {
    double accuracy; /* mean of the smaller of point and truth over the larger */
    double promised, coverage;
    double pinball; /* mean quantile loss of the bound */
    double bound_over_request;
    double wasted; /* reserved and not used, lost tries included */
    double saved;  /* against reserving the requests; negative if the bounds took more */
    double saved_share;
};

struct scores scorecard_scores(const struct scorecard *card);

/* The rest are too large to keep for each task. */

#define ERROR_BINS 256

/* Of |point / truth - 1|. */
struct error_histogram {
    uint64_t bins[ERROR_BINS];
};

void error_histogram_add(struct error_histogram *histogram, const struct judgement *judgement);

/* Within 4%, or 0.0001. UNKNOWN if it is empty. */
double error_histogram_median(const struct error_histogram *histogram);

#define COVERAGE_LEVELS 7
extern const double coverage_levels[COVERAGE_LEVELS];

/* How often bounds held, by the level nearest to their confidence. */
struct coverage_curve {
    struct coverage_point {
        uint64_t runs, covered;
        double confidence; /* the sum */
    } points[COVERAGE_LEVELS];
};

/* Counts only bounds that were given, with a confidence. */
void coverage_curve_add(struct coverage_curve *curve, const struct judgement *judgement);
