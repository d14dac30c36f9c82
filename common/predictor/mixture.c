#include "common/predictor/mixture.h"

#include <string.h>

#define QUANTILE_ROUNDS 40
#define QUANTILE_TOLERANCE 1e-4F
/* A run that no component expects must not make the gradient explode. */
#define LEAST_LIKELIHOOD 1e-5F
#define NO_WEIGHT (-1e4F)

#define JOB_VECTORS (MOST_LANES / LANES)

static const FLOATS(MOST_LANES) job_shifts = {{0, -1, -3, -5}};

static vfloat width_of(vfloat output) {
    return vfloat_exp(vfloat_clamp(output, -8, 0.5F));
}

/* Levels off at MOST_SHIFT either way, whatever an unusual job makes the network say. */
static vfloat shift_of(vfloat output) {
    return output * MOST_SHIFT / (MOST_SHIFT + vfloat_abs(output));
}

static vfloat slope_of_shift(vfloat shift) {
    vfloat room = 1 - vfloat_abs(shift) / MOST_SHIFT;

    return room * room;
}

/* A sigmoid that is stretched so that it reaches 0 and 1. */
static vfloat power_of(vfloat output) {
    return vfloat_clamp(1.2F * vfloat_sigmoid(output) - 0.1F, 0, 1);
}

static vfloat slope_of_power(vfloat power) {
    return (power + 0.1F) * (1.1F - power) / 1.2F;
}

static vfloat fixed_width(const struct features *features, size_t i) {
    return LEAST_WIDTH + features->fixed_width * features->is_own.v[i];
}

static void normalise(struct mixture *mixture) {
    vsum sum = {0};

    for (size_t i = 0; i < mixture->count / LANES; i++)
        vsum_add(&sum, mixture->weight.v[i]);

    float scale = 1 / vsum_total(sum);
    for (size_t i = 0; i < mixture->count / LANES; i++)
        mixture->weight.v[i] *= scale;
}

static void take_softmax(struct mixture *mixture) {
    vfloat most = mixture->weight.v[0];

    for (size_t i = 1; i < mixture->count / LANES; i++)
        most = vfloat_max(most, mixture->weight.v[i]);

    float top = vfloat_most(most);
    for (size_t i = 0; i < mixture->count / LANES; i++) {
        vfloat below_top = mixture->weight.v[i] - top;

        mixture->weight.v[i] = vfloat_if(below_top > -30, vfloat_exp(below_top));
    }
    normalise(mixture);
}

VECTOR_FUNCTION(void, mixture_of,
                (struct mixture * mixture, const struct features *features,
                 const struct outputs *outputs),
                (mixture, features, outputs)) {
    size_t vectors = padded(features->count) / LANES, job = 2 * vectors;

    mixture->n_narrow = LANES * vectors;
    mixture->count = LANES * (job + JOB_VECTORS);
    mixture->floor = -INFINITY;
    for (size_t i = 0; i < vectors; i++) {
        vfloat nearness = vfloat_choose(vector_in_use(i, features->count), features->nearness.v[i],
                                        vfloat_of(NO_WEIGHT));
        vfloat step_down = features->step_down.v[i];
        vfloat power = mixture->request_power.v[i] = power_of(outputs->pair[REQUEST_POWER].v[i]);
        vfloat centre = features->value.v[i] + power * features->request_factor.v[i];

        mixture->weight.v[i] = nearness + outputs->pair[NARROW_WEIGHT].v[i];
        mixture->centre.v[i] = centre;
        mixture->width.v[i] =
            fixed_width(features, i) +
            features->noise_spread.v[i] * width_of(outputs->pair[NARROW_WIDTH].v[i] - 1);

        /* What has dropped may rise again, so this one remembers the level before a step down. */
        vint has_wide = (step_down < 0) | -(int32_t)features->may_be_other_work;
        mixture->weight.v[vectors + i] = vfloat_choose(
            has_wide, nearness + outputs->pair[WIDE_WEIGHT].v[i], vfloat_of(NO_WEIGHT));
        mixture->centre.v[vectors + i] =
            centre - step_down +
            (mixture->wide_shift.v[i] = shift_of(outputs->pair[WIDE_SHIFT].v[i]));
        mixture->width.v[vectors + i] =
            fixed_width(features, i) + width_of(outputs->pair[WIDE_WIDTH].v[i] - 1);
    }

    bool has_anchor = features->has_request || features->has_user;
    for (size_t i = 0; i < JOB_VECTORS; i++) {
        mixture->weight.v[job + i] =
            vfloat_choose(vector_in_use(i, has_anchor ? JOB_COMPONENTS : 0),
                          outputs->job[JOB_WEIGHT].v[i] - 2, vfloat_of(NO_WEIGHT));
        mixture->centre.v[job + i] =
            features->request + job_shifts.v[i] + shift_of(outputs->job[JOB_SHIFT].v[i]);
        mixture->width.v[job + i] = LEAST_WIDTH + width_of(outputs->job[JOB_WIDTH].v[i] - 1);
    }
    take_softmax(mixture);
}

static size_t first_overrun(const struct mixture *mixture) {
    return mixture->count - OVERRUN_COMPONENTS;
}

static void set_overrun(struct mixture *mixture, size_t component, float weight, float factor) {
    mixture->weight.at[component] = weight;
    mixture->centre.at[component] = mixture->floor + logf(factor);
    mixture->width.at[component] = OVERRUN_WIDTH;
}

VECTOR_FUNCTION(bool, mixture_rule_out_below,
                (struct mixture * mixture, size_t neighbours, float floor),
                (mixture, neighbours, floor)) {
    size_t overrun = first_overrun(mixture), passed = 0;
    float weight = 0;

    for (size_t i = 0; i < neighbours; i++)
        if (mixture->centre.at[i] <= floor) {
            weight += mixture->weight.at[i];
            mixture->weight.at[i] = 0;
            passed++;
        }
    mixture->floor = floor;
    set_overrun(mixture, overrun, fmaxf(weight, 1e-12F) * SHORT_OVERRUN_WEIGHT, SHORT_OVERRUN);
    set_overrun(mixture, overrun + 1, fmaxf(weight, 1e-12F) * LONG_OVERRUN_WEIGHT, LONG_OVERRUN);
    normalise(mixture);
    return passed == neighbours;
}

struct tail {
    float above, density;
};

/* The share above is exact also where it is tiny. */
static struct tail tail_at(const struct mixture *mixture, float value) {
    vsum above = {0}, density = {0};

    for (size_t i = 0; i < mixture->count / LANES; i++) {
        vfloat inverse_width = 1 / mixture->width.v[i];
        vfloat share = vfloat_sigmoid((mixture->centre.v[i] - value) * inverse_width);

        vsum_add(&above, mixture->weight.v[i] * share);
        vsum_add(&density, mixture->weight.v[i] * share * (1 - share) * inverse_width);
    }
    return (struct tail){vsum_total(above), vsum_total(density)};
}

VECTOR_FUNCTION(float, mixture_share_below, (const struct mixture *mixture, float value),
                (mixture, value)) {
    return 1 - tail_at(mixture, fmaxf(value, mixture->floor)).above /
                   tail_at(mixture, mixture->floor).above;
}

VECTOR_FUNCTION(float, mixture_narrow_share_below, (const struct mixture *mixture, float value),
                (mixture, value)) {
    float all = 0, above = 0;

    for (size_t i = 0; i < mixture->n_narrow; i++) {
        all += mixture->weight.at[i];
        above += mixture->centre.at[i] > value ? mixture->weight.at[i] : 0;
    }
    return all > 0 ? 1 - above / all : 1;
}

/* Newton's method on the logarithm of the tail, which is nearly straight. It bisects where a step
 * would leave the interval, and now and then in case steps go to and fro. Each component's own
 * quantile gives that interval, and a start.
 */
VECTOR_FUNCTION(float, mixture_quantile, (const struct mixture *mixture, float logit),
                (mixture, logit)) {
    vfloat lows = vfloat_of(INFINITY), highs = -lows;
    vsum mean = {0};
    float goal = vfloat_sigmoid(vfloat_of(-logit))[0];

    if (isfinite(mixture->floor)) {
        goal *= tail_at(mixture, mixture->floor).above;
        logit = logf((1 - goal) / goal);
    }
    for (size_t i = 0; i < mixture->count / LANES; i++) {
        vfloat own = mixture->centre.v[i] + logit * mixture->width.v[i];
        vint counts = mixture->weight.v[i] > 0;

        lows = vfloat_choose(counts, vfloat_min(lows, own), lows);
        highs = vfloat_choose(counts, vfloat_max(highs, own), highs);
        vsum_add(&mean, mixture->weight.v[i] * own);
    }

    float low = -vfloat_most(-lows), high = vfloat_most(highs);
    float value = vsum_total(mean);
    for (int round = 0; round < QUANTILE_ROUNDS; round++) {
        struct tail tail = tail_at(mixture, value);
        float step = vfloat_log(vfloat_of(tail.above / goal))[0] * tail.above / tail.density;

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

/* A component supports a value by its weight times the smaller of the two over the larger. */
struct supporters {
    FLOATS(MAX_COMPONENTS) value, weight; /* values are relative to the first neighbour's */

    size_t count; /* of those that have weight */
    float weight_over_value[MAX_COMPONENTS], weight_times_value[MAX_COMPONENTS];
};

static void find_supporters(const struct mixture *mixture, float cap, struct supporters *all) {
    float middle = (float)lesser(mixture->centre.at[0], cap);
    size_t count = 0;

    for (size_t i = 0; i < mixture->count / LANES; i++) {
        vfloat centre = mixture->centre.v[i];
        vfloat value = all->value.v[i] = vfloat_exp(vfloat_min(centre, vfloat_of(cap)) - middle);
        /* A wide component's values lie further from its centre, and so support it less. */
        vfloat weight = all->weight.v[i] =
            vfloat_if(centre > mixture->floor, mixture->weight.v[i]) /
            (1 + MODE_WIDTH_COST * mixture->width.v[i]);
        vfloat over = weight / value, times = weight * value;

        if (!vector_any(weight > 0))
            continue;
        memcpy(&all->weight_over_value[count], &over, sizeof over);
        memcpy(&all->weight_times_value[count], &times, sizeof times);
        count += LANES;
    }
    all->count = count;
}

static vfloat support_for(const struct supporters *all, vfloat values) {
    vfloat squares = values * values, sum = {0};

#pragma GCC unroll 4
    for (size_t i = 0; i < all->count; i++)
        sum +=
            vfloat_min(squares * all->weight_over_value[i], vfloat_of(all->weight_times_value[i]));
    return sum / values;
}

struct choice {
    size_t component;
    float support;
};

/* Among the components from `first` to the end of its vector. */
static void choose_mode(const struct supporters *all, size_t first, struct choice *best) {
    vfloat support =
        vfloat_if(all->weight.v[first / LANES] > 0, support_for(all, all->value.v[first / LANES]));

    for (size_t lane = first % LANES; lane < LANES; lane++)
        if (support[lane] > best->support)
            *best = (struct choice){first - first % LANES + lane, support[lane]};
}

/* A narrow component or an overrun. The others are too vague to be an answer. */
VECTOR_FUNCTION(size_t, mixture_mode, (const struct mixture *mixture, float cap), (mixture, cap)) {
    struct choice best = {0};
    struct supporters all;

    find_supporters(mixture, cap, &all);
    for (size_t first = 0; first < mixture->n_narrow; first += LANES)
        choose_mode(&all, first, &best);
    if (isfinite(mixture->floor))
        choose_mode(&all, first_overrun(mixture), &best);
    return best.component;
}

/* The gradient of a loss in each component's logit, centre and width. */
struct component_slopes {
    vfloat logit[MAX_COMPONENTS / LANES], centre[MAX_COMPONENTS / LANES],
        width[MAX_COMPONENTS / LANES];
};

static float find_likelihood_slopes(const struct mixture *mixture, struct outcome_seen seen,
                                    struct component_slopes *slopes) {
    vsum sum = {0};

    for (size_t i = 0; i < mixture->count / LANES; i++) {
        vfloat inverse_width = 1 / (mixture->width.v[i] + BLUR);
        vfloat z = vfloat_clamp((seen.value - mixture->centre.v[i]) * inverse_width, -30, 30);
        vfloat below = vfloat_sigmoid(z), above = vfloat_sigmoid(-z);
        vfloat pull = seen.was_cut_short ? below : below - above;

        slopes->logit[i] =
            mixture->weight.v[i] * (seen.was_cut_short ? above : above * below * inverse_width);
        slopes->centre[i] = pull * inverse_width;
        slopes->width[i] = (z * pull - (float)!seen.was_cut_short) * inverse_width;
        vsum_add(&sum, slopes->logit[i]);
    }

    float likelihood = vsum_total(sum) + LEAST_LIKELIHOOD;
    for (size_t i = 0; i < mixture->count / LANES; i++) {
        vfloat responsibility = slopes->logit[i] / likelihood;

        slopes->logit[i] = mixture->weight.v[i] * (vsum_total(sum) / likelihood) - responsibility;
        slopes->centre[i] *= -responsibility;
        slopes->width[i] *= -responsibility;
    }
    return -vfloat_log(vfloat_of(likelihood))[0];
}

/* The quantile moves by minus the change in the share below it, over the density there. */
static void add_quantile_slopes(const struct mixture *mixture, const struct features *features,
                                struct outcome_seen seen, struct component_slopes *slopes) {
    float bound = mixture_quantile(mixture, TRAINED_LOGIT);
    struct tail tail = tail_at(mixture, bound);
    bool is_time = features->quantity == QUANTITY_TIME;
    bool was_missed = seen.value > bound || seen.was_cut_short;
    float slope = quantile_loss_weight[features->quantity] * (tail.above - (float)was_missed) /
                  fmaxf(tail.density, LEAST_DENSITY);

    /* The request caps such a bound, so moving it changes nothing. */
    if (features->has_request && bound > features->request &&
        seen.value <= features->request + BLUR)
        return;
    if (is_time)
        slope *= vfloat_exp(vfloat_of(fminf(bound - LONG_BOUND, 2) / 2))[0];

    for (size_t i = 0; i < mixture->count / LANES; i++) {
        vfloat z = vfloat_clamp((bound - mixture->centre.v[i]) / mixture->width.v[i], -30, 30);
        vfloat above = vfloat_sigmoid(-z), weight = slope * mixture->weight.v[i];
        vfloat density = above * (1 - above) / mixture->width.v[i];

        slopes->logit[i] += weight * (above - tail.above);
        slopes->centre[i] += weight * density;
        slopes->width[i] += weight * density * z;
    }
}

/* Rewards weight on the narrow components by how accurate each would have been as the point. */
static void add_accuracy_slopes(const struct mixture *mixture, const struct features *features,
                                struct outcome_seen seen, struct component_slopes *slopes) {
    vfloat cap = vfloat_of(features->has_request ? features->request : INFINITY);
    vfloat accuracy[MAX_NEIGHBOURS / LANES];
    vsum sum = {0}, weight = {0};

    for (size_t i = 0; i < mixture->n_narrow / LANES; i++) {
        accuracy[i] = vfloat_exp(-vfloat_abs(vfloat_min(mixture->centre.v[i], cap) - seen.value));
        vsum_add(&sum, mixture->weight.v[i] * accuracy[i]);
        vsum_add(&weight, mixture->weight.v[i]);
    }

    float total = vsum_total(weight) + LEAST_LIKELIHOOD, mean = vsum_total(sum) / total;
    for (size_t i = 0; i < mixture->n_narrow / LANES; i++) {
        vfloat share = ACCURACY_WEIGHT * mixture->weight.v[i] / total,
               centre = mixture->centre.v[i];

        slopes->logit[i] -= share * (accuracy[i] - mean);
        slopes->centre[i] += vfloat_if(
            centre < cap, share * vfloat_choose(centre > seen.value, accuracy[i], -accuracy[i]));
    }
}

VECTOR_FUNCTION(float, mixture_find_slopes,
                (const struct mixture *mixture, const struct features *features,
                 struct outcome_seen seen, float weight, struct outputs *slopes),
                (mixture, features, seen, weight, slopes)) {
    size_t vectors = mixture->n_narrow / LANES, job = 2 * vectors;
    struct component_slopes by;
    float loss = find_likelihood_slopes(mixture, seen, &by);

    add_quantile_slopes(mixture, features, seen, &by);
    if (features->quantity == QUANTITY_TIME)
        add_accuracy_slopes(mixture, features, seen, &by);
    for (size_t i = 0; i < vectors; i++) {
        vfloat power = mixture->request_power.v[i], fixed = fixed_width(features, i);
        size_t wide = vectors + i;

        slopes->pair[NARROW_WEIGHT].v[i] = weight * by.logit[i];
        slopes->pair[NARROW_WIDTH].v[i] = weight * by.width[i] * (mixture->width.v[i] - fixed);
        slopes->pair[WIDE_WEIGHT].v[i] = weight * by.logit[wide];
        slopes->pair[WIDE_WIDTH].v[i] = weight * by.width[wide] * (mixture->width.v[wide] - fixed);
        slopes->pair[WIDE_SHIFT].v[i] =
            weight * by.centre[wide] * slope_of_shift(mixture->wide_shift.v[i]);
        slopes->pair[REQUEST_POWER].v[i] = weight * (by.centre[i] + by.centre[wide]) *
                                           slope_of_power(power) * features->request_factor.v[i];
    }
    for (size_t i = 0; i < JOB_VECTORS; i++) {
        vfloat shift = mixture->centre.v[job + i] - features->request - job_shifts.v[i];

        slopes->job[JOB_WEIGHT].v[i] = weight * by.logit[job + i];
        slopes->job[JOB_WIDTH].v[i] =
            weight * by.width[job + i] * (mixture->width.v[job + i] - LEAST_WIDTH);
        slopes->job[JOB_SHIFT].v[i] = weight * by.centre[job + i] * slope_of_shift(shift);
    }
    return loss;
}
