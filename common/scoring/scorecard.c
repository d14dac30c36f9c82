#include "common/scoring/scorecard.h"

#include "common/records/quantity.h"

/* Keeps a bound that rounding left just above a whole second from gaining another. */
#define ROUNDING_S 1e-6
/* The loss of a bound that promised nothing is taken at this quantile. */
#define USUAL_CONFIDENCE 0.95

/* The bins after the first are of equal ratio, and cover eight decades from here. */
#define LEAST_ERROR 1e-4
#define BINS_PER_DECADE 32

const double coverage_levels[COVERAGE_LEVELS] = {0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99};

struct judgement judgement_of_run(const struct run *run, enum quantity quantity) {
    double request = quantity_requested(quantity, &run->job_request);
    double used =
        quantity_used(quantity, &run->measures, run->phases, run->n_phases, run->outcome, request);

    return (struct judgement){
        .quantity = quantity,
        .point = UNKNOWN,
        .bound = UNKNOWN,
        .confidence = UNKNOWN,
        .request = request,
        .truth = quantity_is_judged_on(quantity, run->outcome) ? used : UNKNOWN,
        .duration_s = run->measures.duration_s,
        .cut_short = run->outcome == quantities[quantity].stopped_by,
    };
}

static double request_of(const struct judgement *judgement) {
    return judgement->request > 0 ? judgement->request : UNKNOWN;
}

static double capped(const struct judgement *judgement, double answer) {
    double request = request_of(judgement);

    return answer > 0 ? fmin(answer, request)
                      : known_or(request, quantities[judgement->quantity].default_limit);
}

static double point_of(const struct judgement *judgement) {
    double point = capped(judgement, judgement->point);
    bool in_seconds = judgement->quantity == QUANTITY_TIME &&
                      judgement->truth >= quantities[QUANTITY_TIME].least_limit;

    return in_seconds ? fmax(point, quantities[QUANTITY_TIME].least_limit) : point;
}

/* What a scheduler would set aside for that bound. */
static double limit_for(const struct judgement *judgement, double bound) {
    double limit = capped(judgement, bound);

    if (judgement->quantity != QUANTITY_TIME)
        return fmax(limit, quantities[judgement->quantity].least_limit);

    /* A run that was stopped at its bound was not given the rounding. */
    double rounded = fmax(ceil(limit - ROUNDING_S), quantities[QUANTITY_TIME].least_limit);
    return judgement->cut_short && judgement->truth >= limit ? fmin(rounded, judgement->truth)
                                                             : rounded;
}

/* Time is how long a job holds its nodes, so a bound at the request holds even for a timeout. */
static bool suffices(const struct judgement *judgement, double limit) {
    if (!judgement->cut_short)
        return judgement->truth <= limit;
    return judgement->truth < limit ||
           (judgement->quantity == QUANTITY_TIME && limit >= request_of(judgement));
}

/* Turns an amount into what is held over the run. */
static double held(const struct judgement *judgement, double amount) {
    return quantities[judgement->quantity].is_peak ? amount * judgement->duration_s : amount;
}

/* Over all tries. */
static double reserved_from(const struct judgement *judgement, double limit) {
    double request = limit_for(judgement, UNKNOWN), total = limit;
    bool request_caps = judgement->quantity == QUANTITY_TIME && judgement->request > 0 &&
                        suffices(judgement, request);

    while (!suffices(judgement, limit)) {
        limit = request_caps ? fmin(2 * limit, request) : 2 * limit;
        total += limit;
    }
    return held(judgement, total);
}

void scorecard_add(struct scorecard *card, const struct judgement *judgement) {
    double truth = judgement->truth;

    if (!(truth > 0))
        return;

    double point = point_of(judgement), limit = limit_for(judgement, judgement->bound);
    double quantile = known_or(judgement->confidence, USUAL_CONFIDENCE);
    double reserved = reserved_from(judgement, limit);

    card->runs++;
    card->unanswered += !(judgement->bound > 0);
    card->covered += suffices(judgement, limit);
    card->cut_short += judgement->cut_short;
    card->accuracy += fmin(point, truth) / fmax(point, truth);
    card->confidence += quantile;
    card->pinball += fmax(quantile * (truth - limit), (1 - quantile) * (limit - truth));
    card->wasted += fmax(reserved - held(judgement, truth), 0);

    if (judgement->request > 0) {
        card->with_request++;
        card->bound_over_request += limit / judgement->request;
        card->reserved += reserved;
        card->reserved_by_request += reserved_from(judgement, limit_for(judgement, UNKNOWN));
    }
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : UNKNOWN;
}

void scorecard_merge(struct scorecard *sum, const struct scorecard *card) {
    sum->runs += card->runs;
    sum->unanswered += card->unanswered;
    sum->covered += card->covered;
    sum->cut_short += card->cut_short;
    sum->with_request += card->with_request;
    sum->accuracy += card->accuracy;
    sum->confidence += card->confidence;
    sum->pinball += card->pinball;
    sum->wasted += card->wasted;
    sum->bound_over_request += card->bound_over_request;
    sum->reserved += card->reserved;
    sum->reserved_by_request += card->reserved_by_request;
}

static uint64_t less(uint64_t count, uint64_t taken) {
    return count > taken ? count - taken : 0;
}

void scorecard_subtract(struct scorecard *sum, const struct scorecard *card) {
    /* Rounding would leave a trace. */
    if (sum->runs <= card->runs) {
        *sum = (struct scorecard){0};
        return;
    }

    sum->runs -= card->runs;
    sum->unanswered = less(sum->unanswered, card->unanswered);
    sum->covered = less(sum->covered, card->covered);
    sum->cut_short = less(sum->cut_short, card->cut_short);
    sum->with_request = less(sum->with_request, card->with_request);
    sum->accuracy -= card->accuracy;
    sum->confidence -= card->confidence;
    sum->pinball -= card->pinball;
    sum->wasted -= card->wasted;
    sum->bound_over_request -= card->bound_over_request;
    sum->reserved -= card->reserved;
    sum->reserved_by_request -= card->reserved_by_request;
}

struct scores scorecard_scores(const struct scorecard *card) {
    double runs = (double)card->runs;
    double saved = card->with_request > 0 ? card->reserved_by_request - card->reserved : UNKNOWN;

    return (struct scores){
        .accuracy = ratio(card->accuracy, runs),
        .promised = ratio(card->confidence, runs),
        .coverage = ratio((double)card->covered, runs),
        .pinball = ratio(card->pinball, runs),
        .bound_over_request = ratio(card->bound_over_request, (double)card->with_request),
        .wasted = runs > 0 ? card->wasted : UNKNOWN,
        .saved = saved,
        .saved_share = ratio(saved, card->reserved_by_request),
    };
}

void error_histogram_add(struct error_histogram *histogram, const struct judgement *judgement) {
    if (!(judgement->truth > 0))
        return;

    double error = fabs(point_of(judgement) / judgement->truth - 1);
    double bin = error < LEAST_ERROR ? 0 : 1 + BINS_PER_DECADE * log10(error / LEAST_ERROR);
    histogram->bins[(size_t)fmin(bin, ERROR_BINS - 1)]++;
}

/* The middle of the bin that holds the error of that rank, counted from 0. */
static double error_ranked(const struct error_histogram *histogram, uint64_t rank) {
    size_t bin = 0;

    for (; rank >= histogram->bins[bin]; bin++)
        rank -= histogram->bins[bin];
    return bin == 0 ? 0 : LEAST_ERROR * pow(10, ((double)bin - 0.5) / BINS_PER_DECADE);
}

double error_histogram_median(const struct error_histogram *histogram) {
    uint64_t count = 0;

    for (size_t bin = 0; bin < ERROR_BINS; bin++)
        count += histogram->bins[bin];
    if (count == 0)
        return UNKNOWN;
    return (error_ranked(histogram, (count - 1) / 2) + error_ranked(histogram, count / 2)) / 2;
}

void coverage_curve_add(struct coverage_curve *curve, const struct judgement *judgement) {
    double confidence = judgement->confidence;
    size_t level = 0;

    if (!(judgement->truth > 0 && judgement->bound > 0) || !known(confidence))
        return;

    while (level + 1 < COVERAGE_LEVELS &&
           confidence > (coverage_levels[level] + coverage_levels[level + 1]) / 2)
        level++;
    curve->points[level].runs++;
    curve->points[level].covered += suffices(judgement, limit_for(judgement, judgement->bound));
    curve->points[level].confidence += confidence;
}
