#include "common/predictor/mixture.h"

#define QUANTILE_ROUNDS 40
#define QUANTILE_TOLERANCE 1e-4F
/* A run that no component expects must not make the gradient explode. */
#define LEAST_LIKELIHOOD 1e-5F
#define NO_WEIGHT (-1e4F)

static const float4 job_shifts = {0, -1, -3, -5};

static float4 width_of(float4 output) {
    return float4_exp(float4_clamp(output, -8, 0.5F));
}

/* Levels off at MOST_SHIFT either way, whatever an unusual job makes the network say. */
static float4 shift_of(float4 output) {
    return output * MOST_SHIFT / (MOST_SHIFT + float4_abs(output));
}

static float4 slope_of_shift(float4 shift) {
    float4 room = 1 - float4_abs(shift) / MOST_SHIFT;

    return room * room;
}

/* A sigmoid that is stretched so that it reaches 0 and 1. */
static float4 power_of(float4 output) {
    return float4_clamp(1.2F * float4_sigmoid(output) - 0.1F, 0, 1);
}

static float4 slope_of_power(float4 power) {
    return (power + 0.1F) * (1.1F - power) / 1.2F;
}

static float4 fixed_width(const struct features *features, size_t i) {
    return LEAST_WIDTH + features->fixed_width * features->is_own.by4[i];
}

static void normalise(struct mixture *mixture) {
    float4 sum = {0};

    for (size_t i = 0; i < mixture->fours; i++)
        sum += mixture->weight.by4[i];

    float scale = 1 / float4_sum(sum);
    for (size_t i = 0; i < mixture->fours; i++)
        mixture->weight.by4[i] *= scale;
}

static void take_softmax(struct mixture *mixture) {
    float4 most = mixture->weight.by4[0];

    for (size_t i = 1; i < mixture->fours; i++)
        most = float4_max(most, mixture->weight.by4[i]);

    float top = fmaxf(fmaxf(most[0], most[1]), fmaxf(most[2], most[3]));
    for (size_t i = 0; i < mixture->fours; i++) {
        float4 below_top = mixture->weight.by4[i] - top;

        mixture->weight.by4[i] = float4_if(below_top > -30, float4_exp(below_top));
    }
    normalise(mixture);
}

void mixture_of(struct mixture *mixture, const struct features *features,
                const struct outputs *outputs) {
    size_t fours = features_fours(features), job = 2 * fours;

    mixture->fours_of_neighbours = fours;
    mixture->fours = job + 1;
    mixture->floor = -INFINITY;
    for (size_t i = 0; i < fours; i++) {
        int4 is_padding = (int4){0, 1, 2, 3} + (int32_t)(4 * i) >= (int32_t)features->count;
        float4 nearness =
            float4_choose(is_padding, float4_of(NO_WEIGHT), features->nearness.by4[i]);
        float4 power = mixture->request_power.by4[i] =
            power_of(outputs->pair[REQUEST_POWER].by4[i]);
        float4 centre = features->value.by4[i] + power * features->request_factor.by4[i];

        mixture->weight.by4[i] = nearness + outputs->pair[NARROW_WEIGHT].by4[i];
        mixture->centre.by4[i] = centre;
        mixture->width.by4[i] =
            fixed_width(features, i) +
            features->noise_spread.by4[i] * width_of(outputs->pair[NARROW_WIDTH].by4[i] - 1);

        /* What has dropped may rise again, so this one remembers the level before a step down. */
        int4 has_wide = (features->step_down.by4[i] < 0) | -(int32_t)features->may_be_other_work;
        mixture->weight.by4[fours + i] = float4_choose(
            has_wide, nearness + outputs->pair[WIDE_WEIGHT].by4[i], float4_of(NO_WEIGHT));
        mixture->centre.by4[fours + i] =
            centre - features->step_down.by4[i] +
            (mixture->wide_shift.by4[i] = shift_of(outputs->pair[WIDE_SHIFT].by4[i]));
        mixture->width.by4[fours + i] =
            fixed_width(features, i) + width_of(outputs->pair[WIDE_WIDTH].by4[i] - 1);
    }

    bool has_anchor = features->has_request || features->has_user;
    mixture->weight.by4[job] = has_anchor ? outputs->job[JOB_WEIGHT] - 2 : float4_of(NO_WEIGHT);
    mixture->centre.by4[job] = features->request + job_shifts + shift_of(outputs->job[JOB_SHIFT]);
    mixture->width.by4[job] = LEAST_WIDTH + width_of(outputs->job[JOB_WIDTH] - 1);
    take_softmax(mixture);
}

bool mixture_rule_out_below(struct mixture *mixture, size_t neighbours, float floor) {
    size_t overrun = mixture->fours, passed = 0;
    float weight = 0;

    for (size_t i = 0; i < neighbours; i++)
        if (mixture->centre.at[i] <= floor) {
            weight += mixture->weight.at[i];
            mixture->weight.at[i] = 0;
            passed++;
        }
    mixture->floor = floor;
    mixture->fours++;
    mixture->weight.by4[overrun] =
        fmaxf(weight, 1e-12F) * (float4){SHORT_OVERRUN_WEIGHT, LONG_OVERRUN_WEIGHT};
    mixture->centre.by4[overrun] = floor + float4_log((float4){SHORT_OVERRUN, LONG_OVERRUN, 1, 1});
    mixture->width.by4[overrun] = float4_of(OVERRUN_WIDTH);
    normalise(mixture);
    return passed == neighbours;
}

struct tail {
    float above, density;
};

/* By the first `fours` of the components. The share above is exact also where it is tiny. */
static struct tail tail_at(const struct mixture *mixture, size_t fours, float value) {
    float4 above = {0}, density = {0};

    for (size_t i = 0; i < fours; i++) {
        float4 inverse_width = 1 / mixture->width.by4[i];
        float4 share = float4_sigmoid((mixture->centre.by4[i] - value) * inverse_width);

        above += mixture->weight.by4[i] * share;
        density += mixture->weight.by4[i] * share * (1 - share) * inverse_width;
    }
    return (struct tail){float4_sum(above), float4_sum(density)};
}

static float share_not_ruled_out(const struct mixture *mixture, size_t fours) {
    return tail_at(mixture, fours, mixture->floor).above;
}

float mixture_share_below(const struct mixture *mixture, float value) {
    return 1 - tail_at(mixture, mixture->fours, fmaxf(value, mixture->floor)).above /
                   share_not_ruled_out(mixture, mixture->fours);
}

float mixture_narrow_share_below(const struct mixture *mixture, float value) {
    float all = 0, above = 0;

    for (size_t i = 0; i < 4 * mixture->fours_of_neighbours; i++) {
        all += mixture->weight.at[i];
        above += mixture->centre.at[i] > value ? mixture->weight.at[i] : 0;
    }
    return all > 0 ? 1 - above / all : 1;
}

/* Newton's method on the logarithm of the tail, which is nearly straight. It bisects where a step
 * would leave the interval, and now and then in case steps go to and fro. Each component's own
 * quantile gives that interval, and a start.
 */
float mixture_quantile(const struct mixture *mixture, float logit) {
    float4 lows = float4_of(INFINITY), highs = -lows, mean = {0};
    float goal = float4_sigmoid(float4_of(-logit))[0];

    if (isfinite(mixture->floor)) {
        goal *= share_not_ruled_out(mixture, mixture->fours);
        logit = logf((1 - goal) / goal);
    }
    for (size_t i = 0; i < mixture->fours; i++) {
        float4 own = mixture->centre.by4[i] + logit * mixture->width.by4[i];
        int4 counts = mixture->weight.by4[i] > 0;

        lows = float4_choose(counts, float4_min(lows, own), lows);
        highs = float4_choose(counts, float4_max(highs, own), highs);
        mean += mixture->weight.by4[i] * own;
    }

    float low = fminf(fminf(lows[0], lows[1]), fminf(lows[2], lows[3]));
    float high = fmaxf(fmaxf(highs[0], highs[1]), fmaxf(highs[2], highs[3]));
    float value = float4_sum(mean);
    for (int round = 0; round < QUANTILE_ROUNDS; round++) {
        struct tail tail = tail_at(mixture, mixture->fours, value);
        float step = float4_log(float4_of(tail.above / goal))[0] * tail.above / tail.density;

        if (fabsf(step) < QUANTILE_TOLERANCE)
            return value + step;

        *(tail.above > goal ? &low : &high) = value;
        if (!(value + step >= low && value + step <= high) || round % 4 == 3)
            step = (low + high) / 2 - value;
        value += step;
        if (high - low < QUANTILE_TOLERANCE)
            break;
    }
    return value;
}

/* A narrow component or an overrun. The others are too vague to be an answer. */
static bool is_candidate(const struct mixture *mixture, size_t component) {
    size_t narrow = 4 * mixture->fours_of_neighbours;

    return component < narrow || component >= 2 * narrow + JOB_COMPONENTS;
}

size_t mixture_mode(const struct mixture *mixture, float cap) {
    FLOATS(MAX_COMPONENTS) value, inverse, weight;
    float middle = fminf(mixture->centre.at[0], cap), most = -1;
    size_t mode = 0;

    /* A wide component's values lie further from its centre, and so support it less. */
    for (size_t i = 0; i < mixture->fours; i++) {
        value.by4[i] = float4_exp(float4_min(mixture->centre.by4[i], float4_of(cap)) - middle);
        inverse.by4[i] = 1 / value.by4[i];
        weight.by4[i] = float4_if(mixture->centre.by4[i] > mixture->floor, mixture->weight.by4[i]) /
                        (1 + MODE_WIDTH_COST * mixture->width.by4[i]);
    }
    for (size_t candidate = 0; candidate < 4 * mixture->fours; candidate++) {
        float4 support = {0};

        if (!is_candidate(mixture, candidate) || weight.at[candidate] == 0)
            continue;
        for (size_t i = 0; i < mixture->fours; i++)
            support += weight.by4[i] * float4_min(value.at[candidate] * inverse.by4[i],
                                                  inverse.at[candidate] * value.by4[i]);
        if (float4_sum(support) > most) {
            most = float4_sum(support);
            mode = candidate;
        }
    }
    return mode;
}

/* The gradient of a loss in each component's logit, centre and width. */
struct component_slopes {
    float4 logit[MAX_COMPONENTS / 4], centre[MAX_COMPONENTS / 4], width[MAX_COMPONENTS / 4];
};

static float find_likelihood_slopes(const struct mixture *mixture, struct outcome_seen seen,
                                    struct component_slopes *slopes) {
    float4 sum = {0};

    for (size_t i = 0; i < mixture->fours; i++) {
        float4 inverse_width = 1 / (mixture->width.by4[i] + BLUR);
        float4 z = float4_clamp((seen.value - mixture->centre.by4[i]) * inverse_width, -30, 30);
        float4 below = float4_sigmoid(z), above = float4_sigmoid(-z);
        float4 pull = seen.was_cut_short ? below : below - above;

        slopes->logit[i] =
            mixture->weight.by4[i] * (seen.was_cut_short ? above : above * below * inverse_width);
        slopes->centre[i] = pull * inverse_width;
        slopes->width[i] = (z * pull - (float)!seen.was_cut_short) * inverse_width;
        sum += slopes->logit[i];
    }

    float likelihood = float4_sum(sum) + LEAST_LIKELIHOOD;
    for (size_t i = 0; i < mixture->fours; i++) {
        float4 responsibility = slopes->logit[i] / likelihood;

        slopes->logit[i] = mixture->weight.by4[i] * (float4_sum(sum) / likelihood) - responsibility;
        slopes->centre[i] *= -responsibility;
        slopes->width[i] *= -responsibility;
    }
    return -float4_log(float4_of(likelihood))[0];
}

/* The quantile moves by minus the change in the share below it, over the density there. */
static void add_quantile_slopes(const struct mixture *mixture, const struct features *features,
                                struct outcome_seen seen, struct component_slopes *slopes) {
    float bound = mixture_quantile(mixture, TRAINED_LOGIT);
    struct tail tail = tail_at(mixture, mixture->fours, bound);
    bool is_time = features->quantity == QUANTITY_TIME;
    bool was_missed = seen.value > bound || seen.was_cut_short;
    float slope = quantile_loss_weight[features->quantity] * (tail.above - (float)was_missed) /
                  fmaxf(tail.density, LEAST_DENSITY);

    /* The request caps such a bound, so moving it changes nothing. */
    if (features->has_request && bound > features->request &&
        seen.value <= features->request + BLUR)
        return;
    if (is_time)
        slope *= float4_exp(float4_of(fminf(bound - LONG_BOUND, 2) / 2))[0];

    for (size_t i = 0; i < mixture->fours; i++) {
        float4 z = float4_clamp((bound - mixture->centre.by4[i]) / mixture->width.by4[i], -30, 30);
        float4 above = float4_sigmoid(-z), weight = slope * mixture->weight.by4[i];
        float4 density = above * (1 - above) / mixture->width.by4[i];

        slopes->logit[i] += weight * (above - tail.above);
        slopes->centre[i] += weight * density;
        slopes->width[i] += weight * density * z;
    }
}

/* Rewards weight on the narrow components by how accurate each would have been as the point. */
static void add_accuracy_slopes(const struct mixture *mixture, const struct features *features,
                                struct outcome_seen seen, struct component_slopes *slopes) {
    float4 cap = float4_of(features->has_request ? features->request : INFINITY);
    float4 accuracy[MAX_NEIGHBOURS / 4], sum = {0}, weight = {0};

    for (size_t i = 0; i < mixture->fours_of_neighbours; i++) {
        accuracy[i] = float4_exp(-float4_abs(float4_min(mixture->centre.by4[i], cap) - seen.value));
        sum += mixture->weight.by4[i] * accuracy[i];
        weight += mixture->weight.by4[i];
    }

    float total = float4_sum(weight) + LEAST_LIKELIHOOD, mean = float4_sum(sum) / total;
    for (size_t i = 0; i < mixture->fours_of_neighbours; i++) {
        float4 share = ACCURACY_WEIGHT * mixture->weight.by4[i] / total,
               centre = mixture->centre.by4[i];

        slopes->logit[i] -= share * (accuracy[i] - mean);
        slopes->centre[i] += float4_if(
            centre < cap, share * float4_choose(centre > seen.value, accuracy[i], -accuracy[i]));
    }
}

float mixture_find_slopes(const struct mixture *mixture, const struct features *features,
                          struct outcome_seen seen, float weight, struct outputs *slopes) {
    size_t fours = mixture->fours_of_neighbours, job = 2 * fours;
    struct component_slopes by;
    float loss = find_likelihood_slopes(mixture, seen, &by);

    add_quantile_slopes(mixture, features, seen, &by);
    if (features->quantity == QUANTITY_TIME)
        add_accuracy_slopes(mixture, features, seen, &by);
    for (size_t i = 0; i < fours; i++) {
        float4 power = mixture->request_power.by4[i], fixed = fixed_width(features, i);
        size_t wide = fours + i;

        slopes->pair[NARROW_WEIGHT].by4[i] = weight * by.logit[i];
        slopes->pair[NARROW_WIDTH].by4[i] = weight * by.width[i] * (mixture->width.by4[i] - fixed);
        slopes->pair[WIDE_WEIGHT].by4[i] = weight * by.logit[wide];
        slopes->pair[WIDE_WIDTH].by4[i] =
            weight * by.width[wide] * (mixture->width.by4[wide] - fixed);
        slopes->pair[WIDE_SHIFT].by4[i] =
            weight * by.centre[wide] * slope_of_shift(mixture->wide_shift.by4[i]);
        slopes->pair[REQUEST_POWER].by4[i] = weight * (by.centre[i] + by.centre[wide]) *
                                             slope_of_power(power) *
                                             features->request_factor.by4[i];
    }
    slopes->job[JOB_WEIGHT] = weight * by.logit[job];
    slopes->job[JOB_WIDTH] = weight * by.width[job] * (mixture->width.by4[job] - LEAST_WIDTH);
    slopes->job[JOB_SHIFT] =
        weight * by.centre[job] *
        slope_of_shift(mixture->centre.by4[job] - features->request - job_shifts);
    return loss;
}
