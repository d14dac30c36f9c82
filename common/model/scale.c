#include "common/model/scale.h"

/* A wider job must be faster by more than the noise of a prediction. */
#define LEAST_GAIN 1.02

void scaling_init(struct scaling *scaling, const struct model *model,
                  const struct question *question, struct scale_goals goals) {
    struct question sized = *question;

    if (!known(goals.deadline_s))
        goals.efficiency = known_or(goals.efficiency, DEFAULT_EFFICIENCY);
    *scaling = (struct scaling){
        .goals = goals,
        .size = known_or(question->job_request.size, choices_size(model, question->task)),
        .mhz = known_or(question->job_request.mhz, choices_mhz(model, question)),
    };
    sized.job_request.size = scaling->size;
    choices_find_widths(model, &sized, &scaling->widths);
}

static double time_of(const struct scale_row *row) {
    return row->candidate.prediction.time.point;
}

static void compare_rows(struct scaling *scaling) {
    const struct widths *widths = &scaling->widths;
    size_t base = 0;

    while (base + 1 < scaling->count && widths->all[base].support != SUPPORT_INTERPOLATED)
        base++;
    for (size_t i = 0; i < scaling->count; i++) {
        struct scale_row *row = &scaling->rows[i];

        row->speedup = time_of(&scaling->rows[base]) / time_of(row);
        row->efficiency = row->speedup * width_amount(widths, &widths->all[base]) /
                          width_amount(widths, &widths->all[i]);
    }
}

/* Returns whether any row with that support is left to recommend. */
static bool recommend_among(struct scaling *scaling, enum support support) {
    const struct scale_row *fastest = NULL, *cheapest = NULL;

    for (const struct scale_row *row = scaling->rows; row < scaling->rows + scaling->count; row++) {
        if (row->candidate.support != support || row->candidate.exclusion != NOT_EXCLUDED ||
            !known(row->efficiency))
            continue;
        if (!cheapest || row->efficiency > cheapest->efficiency)
            cheapest = row;
        if (row->efficiency >= scaling->goals.efficiency &&
            (!fastest || time_of(row) * LEAST_GAIN < time_of(fastest)))
            fastest = row;
    }

    scaling->recommended = fastest ? fastest : cheapest;
    scaling->reason = !cheapest                          ? SCALE_NONE_SUITS
                      : scaling->widths.n_compared == 1  ? SCALE_ONE_WIDTH
                      : fastest                          ? SCALE_FASTEST
                      : known(scaling->goals.efficiency) ? SCALE_MOST_EFFICIENT
                                                         : SCALE_CHEAPEST;
    return cheapest != NULL;
}

bool scaling_advance(struct scaling *scaling, const struct model *model,
                     const struct question *question) {
    const struct widths *widths = &scaling->widths;

    if (scaling->count == widths->count) {
        compare_rows(scaling);
        if (scaling->count > 0 && !recommend_among(scaling, SUPPORT_INTERPOLATED))
            recommend_among(scaling, SUPPORT_NEAR);
        return false;
    }

    const struct rank_criteria criteria = {BY_TIME, scaling->goals.deadline_s, UNKNOWN};
    const struct width *width = &widths->all[scaling->count];
    struct candidate *candidate = &scaling->rows[scaling->count++].candidate;
    struct question there = *question;

    question_set_width(&there, width);
    there.job_request.size = scaling->size;
    there.job_request.mhz = scaling->mhz;
    candidate_weigh_choice(candidate, model, &there, &criteria, width->support, widths->most_nodes);
    candidate->is_distributed = widths->is_distributed;
    return true;
}
