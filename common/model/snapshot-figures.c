#include "common/model/snapshot-figures.h"

void tape_weighted_average(struct tape *tape, struct weighted_average *average) {
    TAPE_UP_TO(tape, average->count, INT64_MAX);
    TAPE_FIGURES(tape, &average->value);
}

void tape_padded_average(struct tape *tape, struct padded_average *padded) {
    tape_weighted_average(tape, &padded->average);
    TAPE_FIGURES(tape, &padded->deviation);
}

void tape_measure_stats(struct tape *tape, struct measure_stats *stats) {
    struct fit *fit = &stats->on_size;

    tape_padded_average(tape, &stats->padded);
    TAPE_UP_TO(tape, fit->count, INT64_MAX);
    TAPE_FIGURES(tape, &fit->mean_x, &fit->mean_y, &fit->variance_x, &fit->variance_y,
                 &fit->covariance);
}

void tape_gauge(struct tape *tape, struct gauge *gauge) {
    TAPE_UP_TO(tape, gauge->curve.basis, POWER_MEASURED);
    TAPE_UP_TO(tape, gauge->curve.scope, POWER_OF_PACKAGES);
    TAPE_UP_TO(tape, gauge->started_from, POWER_MEASURED);
    TAPE_NUMBER(tape, gauge->accepted);
    TAPE_NUMBER(tape, gauge->rejected);
    TAPE_NUMBER(tape, gauge->dissent.count);
    TAPE_FIGURES(tape, &gauge->least_load, &gauge->most_load, &gauge->last_at, &gauge->dissent.load,
                 &gauge->dissent.log_error);
    tape_figures(tape, gauge->curve.watts, POWER_KNOTS);
    tape_figures(tape, gauge->log_watts, POWER_KNOTS);
    for (size_t knot = 0; knot < POWER_KNOTS; knot++)
        tape_figures(tape, gauge->covariance[knot], POWER_KNOTS);
}

void tape_scorecards(struct tape *tape, struct scorecard cards[N_PREDICTORS]) {
    for (struct scorecard *card = cards; card < cards + N_PREDICTORS; card++) {
        TAPE_NUMBER(tape, card->runs);
        if (card->runs == 0)
            continue;

        TAPE_NUMBER(tape, card->unanswered);
        TAPE_NUMBER(tape, card->covered);
        TAPE_NUMBER(tape, card->cut_short);
        TAPE_NUMBER(tape, card->with_request);
        TAPE_FIGURES(tape, &card->accuracy, &card->confidence, &card->pinball, &card->wasted,
                     &card->bound_over_request, &card->reserved, &card->reserved_by_request);
    }
}

void tape_scoreboard(struct tape *tape, struct scoreboard *board) {
    tape_scorecards(tape, board->cards);
    for (enum predictor predictor = 0; predictor < N_PREDICTORS; predictor++)
        for (size_t bin = 0; bin < ERROR_BINS; bin++)
            TAPE_UP_TO(tape, board->errors[predictor].bins[bin], UINT64_MAX / ERROR_BINS);
    for (size_t level = 0; level < COVERAGE_LEVELS; level++) {
        struct coverage_point *point = &board->curve.points[level];

        TAPE_NUMBER(tape, point->runs);
        TAPE_NUMBER(tape, point->covered);
        TAPE_FIGURES(tape, &point->confidence);
    }
}

static void tape_trend(struct tape *tape, struct trend *trend) {
    TAPE_UP_TO(tape, trend->form, TREND_PLATEAU);
    TAPE_FIGURES(tape, &trend->line.x, &trend->line.y, &trend->line.slope, &trend->beyond.x,
                 &trend->beyond.y, &trend->beyond.slope, &trend->plateau_from, &trend->error);
}

void tape_series(struct tape *tape, struct series *series) {
    struct setting *reference = &series->reference;

    TAPE_NUMBER(tape, series->runs);
    TAPE_NUMBER(tape, series->runs_since_fit);
    TAPE_NUMBER(tape, series->per_core);
    TAPE_NUMBER(tape, series->pause.age);
    TAPE_NUMBER(tape, series->step.age);
    TAPE_NUMBER(tape, series->has_stray);
    TAPE_NUMBER(tape, series->stray_is_high);
    TAPE_NUMBER(tape, series->stray_age);
    TAPE_NUMBER(tape, series->steady);
    TAPE_FIGURES(tape, &series->parallel_share, &series->request_exponent, &series->log_level,
                 &series->pause.factor, &series->step.factor, &series->squares, &series->freedom);
    TAPE_FIGURES(tape, &reference->size, &reference->requested_s, &reference->requested_bytes,
                 &reference->cores, &reference->gpus, &reference->node_count,
                 &reference->usable_cores);
    tape_trend(tape, &series->trend);
    tape_padded_average(tape, &series->residual);
}
