#include "common/wire/scores.h"

#include "common/records/quantity.h"

#define BYTE_SECONDS_PER_GB_HOUR 3.6e12

static const struct {
    const char *pinball, *wasted, *saved;
    double held_per_unit;
} score_names[N_QUANTITIES] = {
    [QUANTITY_TIME] = {"pinball_s", "wasted_s", "saved_s", 1},
    [QUANTITY_MEMORY] = {"pinball_bytes", "wasted_gb_h", "saved_gb_h", BYTE_SECONDS_PER_GB_HOUR},
};

static const char *const predictor_names[N_PREDICTORS] = {
    [PREDICTOR_PROFD] = "profd",
    [PREDICTOR_REQUESTS] = "requests",
    [PREDICTOR_LAST_TWO] = "last_two",
};

const char *quantity_name(enum quantity quantity) {
    return quantities[quantity].name;
}

/* The mean of many 0.95 should read 0.95. */
static double tidy(double confidence) {
    return round(confidence * 1e6) / 1e6;
}

static void encode_card(struct writer *writer, enum quantity quantity, const struct scorecard *card,
                        const struct error_histogram *errors) {
    struct scores scores = scorecard_scores(card);
    double held_per_unit = score_names[quantity].held_per_unit;

    writer_number(writer, "runs", (double)card->runs);
    writer_number(writer, "unanswered", (double)card->unanswered);
    writer_number(writer, "cut_short", (double)card->cut_short);
    writer_number(writer, "with_request", (double)card->with_request);
    writer_number(writer, "accuracy", scores.accuracy);
    writer_number(writer, "median_error", errors ? error_histogram_median(errors) : UNKNOWN);
    writer_number(writer, "promised", tidy(scores.promised));
    writer_number(writer, "coverage", scores.coverage);
    writer_number(writer, "misses", (double)(card->runs - card->covered));
    writer_number(writer, score_names[quantity].pinball, scores.pinball);
    writer_number(writer, "bound_over_request", scores.bound_over_request);
    writer_number(writer, score_names[quantity].wasted, scores.wasted / held_per_unit);
    writer_number(writer, score_names[quantity].saved, scores.saved / held_per_unit);
    writer_number(writer, "saved_share", scores.saved_share);
}

static void encode_curve(struct writer *writer, const struct coverage_curve *curve) {
    writer_begin_array(writer, "curve");
    for (size_t level = 0; level < COVERAGE_LEVELS; level++) {
        const struct coverage_point *point = &curve->points[level];
        double runs = (double)point->runs;

        if (point->runs == 0)
            continue;
        writer_begin_object(writer, NULL);
        writer_number(writer, "promised", tidy(point->confidence / runs));
        writer_number(writer, "coverage", (double)point->covered / runs);
        writer_number(writer, "runs", runs);
        writer_end_object(writer);
    }
    writer_end_array(writer);
}

static void encode_worst(struct writer *writer, enum quantity quantity,
                         const struct worst_tasks *worst) {
    writer_begin_array(writer, "worst");
    for (size_t i = 0; i < worst->count; i++) {
        writer_begin_object(writer, NULL);
        writer_string(writer, "task", worst->tasks[i].name);
        encode_card(writer, quantity, worst->tasks[i].card, NULL);
        writer_end_object(writer);
    }
    writer_end_array(writer);
}

/* Returns whether it left an object open. `errors` may be NULL. */
static bool begin_quantity(struct writer *writer, enum quantity quantity,
                           const struct scorecard cards[N_PREDICTORS],
                           const struct error_histogram *errors) {
    if (cards[PREDICTOR_PROFD].runs == 0) {
        writer_json(writer, quantities[quantity].name, NULL);
        return false;
    }

    writer_begin_object(writer, quantities[quantity].name);
    for (enum predictor_kind predictor = 0; predictor < N_PREDICTORS; predictor++) {
        if (predictor == PREDICTOR_REQUESTS && !scorecard_has_requests(&cards[predictor])) {
            writer_json(writer, predictor_names[predictor], NULL);
            continue;
        }
        writer_begin_object(writer, predictor_names[predictor]);
        encode_card(writer, quantity, &cards[predictor], errors ? &errors[predictor] : NULL);
        writer_end_object(writer);
    }
    return true;
}

void scoreboard_encode(struct writer *writer, enum quantity quantity,
                       const struct scoreboard *board, const struct worst_tasks *worst) {
    if (!begin_quantity(writer, quantity, board->cards, board->errors))
        return;

    encode_curve(writer, &board->curve);
    encode_worst(writer, quantity, worst);
    writer_end_object(writer);
}

void task_cards_encode(struct writer *writer, enum quantity quantity,
                       const struct scorecard cards[N_PREDICTORS]) {
    if (begin_quantity(writer, quantity, cards, NULL))
        writer_end_object(writer);
}
