#include "common/model/snapshot-figures.h"

#include "common/base/alloc.h"

void serialize_power_filter(struct serializer *serializer, struct power_filter *filter) {
    SERIALIZE_UP_TO(serializer, filter->curve.basis, POWER_MEASURED);
    SERIALIZE_UP_TO(serializer, filter->curve.scope, POWER_OF_PACKAGES);
    SERIALIZE_UP_TO(serializer, filter->started_from, POWER_MEASURED);
    SERIALIZE_NUMBER(serializer, filter->accepted);
    SERIALIZE_NUMBER(serializer, filter->rejected);
    SERIALIZE_NUMBER(serializer, filter->from_runs);
    SERIALIZE_NUMBER(serializer, filter->streak.count);
    SERIALIZE_FIGURES(serializer, &filter->least_load, &filter->most_load, &filter->last_at,
                      &filter->streak.load, &filter->streak.log_error);
    serialize_figures(serializer, filter->curve.watts, POWER_KNOTS);
    serialize_figures(serializer, filter->log_watts, POWER_KNOTS);
    for (size_t knot = 0; knot < POWER_KNOTS; knot++) {
        serialize_figures(serializer, filter->covariance[knot], POWER_KNOTS);
        serialize_pulls(serializer, &filter->pulls[knot]);
    }
}

static void serialize_scorecard(struct serializer *serializer, struct scorecard *card) {
    SERIALIZE_NUMBER(serializer, card->runs);
    if (card->runs == 0)
        return;

    SERIALIZE_NUMBER(serializer, card->unanswered);
    SERIALIZE_NUMBER(serializer, card->covered);
    SERIALIZE_NUMBER(serializer, card->cut_short);
    SERIALIZE_NUMBER(serializer, card->with_request);
    SERIALIZE_FIGURES(serializer, &card->accuracy, &card->confidence, &card->pinball, &card->wasted,
                      &card->bound_over_request, &card->reserved, &card->reserved_by_request);
}

void serialize_scorecards(struct serializer *serializer, struct scorecard cards[N_PREDICTORS]) {
    for (enum predictor_kind predictor = 0; predictor < N_PREDICTORS; predictor++)
        serialize_scorecard(serializer, &cards[predictor]);
}

void serialize_worst_candidates(struct serializer *serializer, struct worst_candidates *worst) {
    size_t count = serialize_count(serializer, worst->count, WORST_CANDIDATES);

    if (serializer_reads(serializer) && count > 0)
        worst->items = xcalloc(worst->count = worst->capacity = count, sizeof *worst->items);
    for (size_t i = 0; i < count; i++) {
        struct worst_candidate *item = &worst->items[i];
        const char *name = serialize_text(serializer, item->name);

        if (serializer_reads(serializer))
            item->name = xstrdup(name);
        SERIALIZE_NUMBER(serializer, item->key);
        serialize_scorecard(serializer, &item->card);
    }
}

void serialize_group_scores(struct serializer *serializer, struct group_scores *group) {
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        serialize_scorecards(serializer, group->sums[quantity]);
        serialize_worst_candidates(serializer, &group->worst[quantity]);
    }
}

void serialize_scoreboard(struct serializer *serializer, struct scoreboard *board) {
    serialize_scorecards(serializer, board->cards);
    for (enum predictor_kind predictor = 0; predictor < N_PREDICTORS; predictor++)
        for (size_t bin = 0; bin < ERROR_BINS; bin++)
            SERIALIZE_UP_TO(serializer, board->errors[predictor].bins[bin],
                            UINT64_MAX / ERROR_BINS);
    for (size_t level = 0; level < COVERAGE_LEVELS; level++) {
        struct coverage_point *point = &board->curve.points[level];

        SERIALIZE_NUMBER(serializer, point->runs);
        SERIALIZE_NUMBER(serializer, point->covered);
        SERIALIZE_FIGURES(serializer, &point->confidence);
    }
}
