#include "common/predictor/series-fit.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/predictor/scaling.h"

static void extend_reference(struct run_context *reference, const struct run_context *run) {
    if (!reference->class)
        reference->class = run->class;
    reference->size = known_or(reference->size, run->size);
    reference->requested_s = known_or(reference->requested_s, run->requested_s);
    reference->usable_cores = known_or(reference->usable_cores, run->usable_cores);
}

static void gather(struct series *series, struct fit_input *input, enum quantity quantity,
                   const struct ring *ring) {
    double weight = 1;

    assert(ring->count <= ELEMENTS(input->runs));
    input->quantity = quantity;
    input->count = 0;
    for (size_t i = ring->count; i-- > 0;) {
        struct sample *sample = ring->samples[i];
        if (!known(sample->value[quantity]))
            continue;

        struct run_context context = sample_context(sample);
        if (input->count == 0)
            series->reference = context;
        extend_reference(&series->reference, &context);
        series->has_gpu_runs |= sample->gpus > 0;
        input->runs[input->count++] =
            (struct fit_run){sample, context, sample->value[quantity], weight};
        weight *= FIT_DECAY;
    }
}

static void exclude_newest(struct fit_input *input, size_t count) {
    for (size_t i = 0; i < input->count; i++)
        input->runs[i].is_excluded = i < count;
}

static struct shift shift_older(struct fit_input *input, size_t age, double difference) {
    struct shift shift = {(uint32_t)age, exp(difference)};

    for (size_t i = age; i < input->count; i++)
        input->runs[i].value *= shift.factor;
    return shift;
}

static bool is_pause(const struct sample *newer, const struct sample *older) {
    return newer->at - older->at >= PAUSE_S;
}

/* Where the older runs were of several kinds, the newer may just be of one of those. Then only how
 * far they lie outside all of them counts. */
static double rise_over_pause(const struct fit_input *input, size_t age) {
    double rise = 0, least = 0, most = 0, squares = 0;

    for (size_t i = 0; i < age; i++)
        rise += input->runs[i].residual / (double)age;
    for (size_t i = age; i < input->count; i++) {
        least = fmin(least, input->runs[i].residual);
        most = fmax(most, input->runs[i].residual);
        squares += input->runs[i].residual * input->runs[i].residual;
    }

    bool varied = squares > STEP_MAX_NOISE * STEP_MAX_NOISE * (double)(input->count - age);
    return varied ? rise - clamp(rise, least, most) : rise;
}

/* The runs before the latest pause are brought to the level of those since. */
static void bridge_pause(struct series *series, struct fit_input *input) {
    struct fit_run *runs = input->runs;
    size_t age = 1;

    while (age < input->count && !is_pause(runs[age - 1].sample, runs[age].sample))
        age++;
    if (age == input->count)
        return;

    exclude_newest(input, age);
    scaling_fit(series, input, true);
    exclude_newest(input, 0);
    series->pause = shift_older(input, age, rise_over_pause(input, age));
    for (size_t i = age; i < input->count; i++)
        runs[i].weight *= series_relevance(series, i);
}

/* A run that was cut short adds nothing to fits that already put it beyond its limit. */
static void censor_cut_short_runs(struct series *series, struct fit_input *input) {
    struct fit_run *runs = input->runs;
    size_t count = 0;

    for (size_t i = 0; i < input->count; i++)
        count += sample_is_cut_short(runs[i].sample, input->quantity);
    if (count == 0 || count == input->count)
        return;

    for (size_t i = 0; i < input->count; i++)
        runs[i].is_excluded = sample_is_cut_short(runs[i].sample, input->quantity);
    scaling_fit(series, input, false);
    for (size_t i = 0; i < input->count; i++)
        runs[i].is_censored = runs[i].is_excluded && runs[i].residual < log(CUT_SHORT_ALLOWANCE) &&
                              series_has_scaling(series);
    exclude_newest(input, 0);
}

/* Returns how many there are. Only a lone one is noted in the series. */
static size_t exclude_outliers(struct series *series, struct fit_input *input) {
    double sum = 0;
    size_t count = 0, age = 0;

    if (input->count < OUTLIER_MIN_RUNS)
        return 0;
    for (size_t i = 0; i < input->count; i++)
        sum += fabs(input->runs[i].residual);

    double limit = fmax(OUTLIER_LEAST, OUTLIER_DEVIATIONS * sum / (double)input->count);
    for (size_t i = 0; i < input->count; i++)
        if (fabs(input->runs[i].residual) > limit) {
            input->runs[i].is_excluded = true;
            age = i;
            count++;
        }

    /* A run that hit its limit may be rare, but it is no accident of measurement. */
    series->has_outlier =
        count == 1 && !sample_is_cut_short(input->runs[age].sample, input->quantity);
    series->outlier_is_high = input->runs[age].residual > 0;
    series->outlier_age = (uint16_t)age;
    return count;
}

/* Another class of node would pass for a step, and so would other resources, or sizes left out. */
static bool may_show_step(const struct series *series, const struct fit_input *input, size_t age,
                          bool at_one_width) {
    const struct run_context *run = &input->runs[age].context, *newest = &input->runs[0].context;

    if (at_one_width && islessgreater(width_on_axis(input->widths.axis, run),
                                      width_on_axis(input->widths.axis, newest)))
        return false;
    return !series_is_outlier(series, age) && !input->runs[age].is_censored &&
           series_compares_resources(series, run, newest) &&
           known(run->size) == known(newest->size) &&
           (input->quantity != QUANTITY_TIME || run->class == newest->class);
}

struct split {
    size_t age;      /* of the newest run on the older side; 0 if a side is too short */
    double rise;     /* from the older side's mean residual to the newer's */
    double squares;  /* that the split explains */
    double variance; /* that it leaves */
};

/* The split into newer and older runs that explains most of the residuals. */
static struct split best_split(const struct series *series, const struct fit_input *input,
                               bool at_one_width) {
    double count = 0, total = 0, squares = 0;

    for (size_t i = 0; i < input->count; i++)
        if (may_show_step(series, input, i, at_one_width)) {
            count++;
            total += input->runs[i].residual;
            squares += input->runs[i].residual * input->runs[i].residual;
        }

    struct split best = {0};
    double newer = 0, newer_total = 0;
    for (size_t i = 0; i < input->count && count - newer > STEP_SIDE_RUNS; i++) {
        if (!may_show_step(series, input, i, at_one_width))
            continue;

        double older = count - ++newer;
        newer_total += input->runs[i].residual;

        double rise = newer_total / newer - (total - newer_total) / older;
        double explained = rise * rise * newer * older / count;
        if (explained > best.squares)
            best = (struct split){newer < STEP_SIDE_RUNS ? 0 : i + 1, rise, explained};
    }
    best.variance = (squares - total * total / count - best.squares) / (count - 2);
    return best;
}

static bool is_noisy(const struct split *split) {
    return split->variance > STEP_MAX_NOISE * STEP_MAX_NOISE;
}

static bool is_step(const struct series *series, const struct split *split) {
    return split->age > 0 && fabs(split->rise) >= STEP_LEAST &&
           split->squares >= STEP_SIGNIFICANCE * split->variance &&
           !(is_noisy(split) && series->trend.form == TREND_NONE);
}

/* The scaling that showed the step was distorted by it, so the two are refined in turn. */
static void follow_step(struct series *series, struct fit_input *input) {
    /* A curve bends to a new level that has run at one width, but it shows among the runs there. */
    bool at_one_width = series->widths;
    struct split split = best_split(series, input, at_one_width);

    if (at_one_width && !is_step(series, &split))
        split = best_split(series, input, at_one_width = false);
    if (!is_step(series, &split))
        return;

    struct series stepped = *series;
    struct fit_input shifted = *input;
    stepped.step = (struct shift){(uint32_t)split.age, 1};
    for (size_t i = 0; i < split.age; i++)
        shifted.runs[i].is_excluded = series_is_outlier(series, i);

    for (int round = 0;
         round < STEP_ROUNDS && split.age == stepped.step.age && fabs(split.rise) >= STEP_LEAST;
         round++) {
        stepped.step.factor *= shift_older(&shifted, split.age, split.rise).factor;
        scaling_fit(&stepped, &shifted, true);
        split = best_split(&stepped, &shifted, at_one_width);
    }
    if (!is_noisy(&split)) {
        *series = stepped;
        *input = shifted;
        series->widths = series->widths ? &input->widths : NULL;
    }
}

static void measure_noise(struct series *series, const struct fit_input *input) {
    double weight = 0, lagged = 0, previous = 0;

    for (size_t i = input->count; i-- > 0;) {
        const struct fit_run *run = &input->runs[i];
        if (series_is_outlier(series, i) || run->is_censored)
            continue;

        padded_average_blend(
            &series->residual, run->residual,
            fmax(AVERAGE_LEAST_GAIN, 1 / (double)(series->residual.average.count + 1)));
        weight += run->weight;
        series->squares += run->weight * run->residual * run->residual;
        lagged += run->weight * run->residual * previous;
        previous = run->residual;
    }

    /* The level, the slopes and the curve were chosen to make the residuals small. */
    double chosen = (series->widths ? series->widths->freedom : 1) +
                    (series->trend.form != TREND_NONE) + series->knows_sensitivity;
    series->freedom = fmax(0, weight - chosen);
    series->steady = series->squares < STEADY_NOISE * STEADY_NOISE * (series->freedom + 1) &&
                     lagged <= STEADY_ERRORS * series->squares / sqrt(weight);
}

void series_done(struct series *series) {
    free(series->widths);
    *series = (struct series){0};
}

size_t series_bytes(const struct series *series) {
    return series->widths ? heap_bytes(width_curve_size(series->widths->n_knots)) : 0;
}

void series_fit(struct series *series, enum quantity quantity, const struct ring *ring) {
    struct fit_input input;

    series_done(series);
    gather(series, &input, quantity, ring);
    series->runs = (uint8_t)input.count;
    if (input.count == 0)
        return;

    bridge_pause(series, &input);
    censor_cut_short_runs(series, &input);
    /* A knee would bend to meet an outlier, so it waits until those are known. */
    scaling_fit(series, &input, false);
    if (exclude_outliers(series, &input) > 0 || series->trend.form != TREND_NONE)
        scaling_fit(series, &input, true);
    follow_step(series, &input);
    measure_noise(series, &input);

    /* Sizes and values many orders of magnitude apart can overflow the fits. */
    bool sound = isfinite(series->squares) && isnormal(series_shift(series, input.count));
    if (!sound)
        *series = (struct series){
            .runs = series->runs, .has_gpu_runs = series->has_gpu_runs, .log_level = UNKNOWN};
    if (series->widths) {
        size_t size = width_curve_size(input.widths.n_knots);

        series->widths = memcpy(xcalloc(1, size), &input.widths, size);
    }
    for (struct fit_run *run = input.runs; run < input.runs + input.count; run++)
        sample_set_scaling(run->sample, quantity,
                           sound ? run->scaling : (struct scaling_values){UNKNOWN, UNKNOWN});
}

/* The first run on a class, at a width or at a clock teaches something even if it was foreseen. */
static bool is_first_of_its_kind(const struct series *series, enum quantity quantity,
                                 const struct run_context *run) {
    const struct width_curve *curve = series->widths;

    if (quantity == QUANTITY_TIME && !series->knows_sensitivity &&
        !same_figure(run->mhz, series->reference.mhz))
        return true;
    if (run->gpus > 0 && !series->has_gpu_runs)
        return true;
    if (!curve)
        return false;
    return !width_curve_has_knot(curve, run->class, width_on_axis(curve->axis, run)) ||
           (run->class != series->reference.class &&
            !series_compares_classes(series, run->class, series->reference.class));
}

static bool is_expected(const struct series *series, enum quantity quantity,
                        const struct sample *sample, const struct place *place) {
    double residual = series_residual(series, quantity, sample);
    double noise = sqrt(series->squares / (1 + series->freedom));

    /* A curve that has bent to a change makes the change look like noise. */
    if (series->widths)
        noise = lesser(noise, SAME_WORK_SPREAD);

    return known(place->context.size) == known(series->reference.size) &&
           fabs(residual) <= fmax(EXPECTED_LEAST, EXPECTED_DEVIATIONS * noise);
}

static void grow_older(struct series *series) {
    if (series->runs < TREND_MAX_POINTS)
        series->runs++;
    series->runs_since_fit++;
    series->outlier_age++;
    series->pause.age += series->pause.age > 0;
    series->step.age += series->step.age > 0;
}

void series_add(struct series *series, enum quantity quantity, const struct ring *ring,
                struct sample *sample) {
    if (series->runs >= ALWAYS_FIT_RUNS && series->runs_since_fit < series->runs * UNFITTED_SHARE &&
        ring->count > 1 && sample == ring->samples[ring->count - 1] &&
        !is_pause(sample, ring->samples[ring->count - 2])) {
        struct place place = series_place(series, sample_context(sample));

        if (!is_first_of_its_kind(series, quantity, &place.context) &&
            is_expected(series, quantity, sample, &place)) {
            sample_set_scaling(sample, quantity, place.scaling);
            grow_older(series);
            return;
        }
    }
    series_fit(series, quantity, ring);
}
