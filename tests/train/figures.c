#include "tests/train/figures.h"

#define GB_HOUR 3.6e12

struct figures {
    struct scorecard cards[N_QUANTITIES];
    struct error_histogram errors;
    double completed[N_QUANTITIES], bounded[N_QUANTITIES], bounds_held[N_QUANTITIES];
    double limited[N_QUANTITIES], limits_held[N_QUANTITIES];
};

static double judge(void *context, struct model *model, const struct question *question,
                    const struct run *run) {
    struct figures *figures = context;
    struct phase_cost phases[LIMIT_PHASES];
    struct prediction prediction;

    model_predict(model, question, &prediction, phases);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        struct judgement judgement = judgement_of_run(run, quantity);

        judgement.point = prediction.estimates[quantity].point;
        judgement.bound = prediction.estimates[quantity].bound;
        judgement.confidence = question->confidence;
        /* As a scheduler sees it, a job that times out at its bound has kept to that. */
        judgement.cut_short = false;
        scorecard_add(&figures->cards[quantity], &judgement);
        if (quantity == QUANTITY_TIME)
            error_histogram_add(&figures->errors, &judgement);
        if (run->outcome > OUTCOME_OK || !(judgement.truth > 0))
            continue;

        figures->completed[quantity]++;
        figures->bounded[quantity] += known(judgement.bound);
        figures->bounds_held[quantity] += judgement.bound >= judgement.truth;
        figures->limited[quantity] += known(prediction.limits[quantity]);
        figures->limits_held[quantity] += prediction.limits[quantity] >= judgement.truth;
    }
    return prediction.estimates[run->user ? QUANTITY_TIME : QUANTITY_MEMORY].bound;
}

static void show_limits(const struct figures *figures, enum quantity quantity) {
    printf(" limits given %4.1f%% held %6.2f%%",
           100 * figures->limited[quantity] / figures->completed[quantity],
           100 * figures->limits_held[quantity] / fmax(1, figures->limited[quantity]));
}

void figures_show(const struct log *log, const union network *networks) {
    struct figures figures = {0};

    log_replay(log, networks, judge, &figures);

    struct scores time = scorecard_scores(&figures.cards[QUANTITY_TIME]);
    struct scores memory = scorecard_scores(&figures.cards[QUANTITY_MEMORY]);
    printf("%-18s accuracy %.4f error %5.1f%% held %4.1f%% pinball %6.1f", log->name, time.accuracy,
           100 * error_histogram_median(&figures.errors), 100 * time.coverage, time.pinball);
    show_limits(&figures, QUANTITY_TIME);
    if (figures.bounded[QUANTITY_MEMORY] > 0) {
        printf(" | memory held %4.1f%% wasted %8.1f GBh",
               100 * figures.bounds_held[QUANTITY_MEMORY] / figures.bounded[QUANTITY_MEMORY],
               memory.wasted / GB_HOUR);
        show_limits(&figures, QUANTITY_MEMORY);
    }
    printf("\n");
    (void)fflush(stdout);
}
