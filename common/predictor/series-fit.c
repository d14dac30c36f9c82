#include "common/predictor/series-fit.h"

#include <assert.h>

#include "common/predictor/scaling.h"

/* Each run counts this much of the next newer one in the fits. */
#define FIT_DECAY 0.96
/* The padded average follows a change of spread within a few runs. */
#define AVERAGE_LEAST_GAIN 0.25

/* Software and machines change in the time that a task does not run. */
#define PAUSE_S (90 * 86400.0)

/* Among enough runs, an outlier is this many mean deviations out, and off by a factor of 2. */
#define OUTLIER_MIN_RUNS 8
#define OUTLIER_DEVIATIONS 4.0
#define OUTLIER_LEAST 0.7

/* A step needs runs on both sides and a squared t statistic that chance hardly gives anywhere in a
 * ring. Where runs vary by more than a step's noise, a streak is no reason to forget the rest. */
#define STEP_SIDE_RUNS 3
#define STEP_SIGNIFICANCE 25.0
#define STEP_MAX_NOISE 0.4
#define STEP_LEAST 0.02
#define STEP_ROUNDS 4

/* Steady runs spread by less, and their autocorrelation is within that many standard errors. */
#define STEADY_NOISE 0.25
#define STEADY_ERRORS 2.0

/* A fit costs as much as ten questions, and one more run like the rest hardly changes it. */
#define ALWAYS_FIT_RUNS 16
#define UNFITTED_SHARE 0.25
#define EXPECTED_DEVIATIONS 2.0
#define EXPECTED_LEAST 0.01

static void extend_reference(struct setting *reference, const struct setting *run) {
    if (!reference->class)
        reference->class = run->class;
    reference->size = known_or(reference->size, run->size);
    reference->requested_s = known_or(reference->requested_s, run->requested_s);
    reference->usable_cores = known_or(reference->usable_cores, run->usable_cores);
}

static void gather(struct series *series, struct lesson *lesson, enum quantity quantity,
                   const struct ring *ring) {
    double weight = 1;

    assert(ring->count <= ELEMENTS(lesson->runs));
    lesson->quantity = quantity;
    lesson->count = 0;
    for (size_t i = ring->count; i-- > 0;) {
        struct sample *sample = ring->samples[i];
        if (!known(sample->value[quantity]))
            continue;

        struct setting setting = sample_setting(sample);
        if (lesson->count == 0)
            series->reference = setting;
        extend_reference(&series->reference, &setting);
        lesson->runs[lesson->count++] =
            (struct lesson_run){sample, setting, sample->value[quantity], weight};
        weight *= FIT_DECAY;
    }
}

static void mute_newest(struct lesson *lesson, size_t count) {
    for (size_t i = 0; i < lesson->count; i++)
        lesson->runs[i].muted = i < count;
}

static struct shift shift_older(struct lesson *lesson, size_t age, double difference) {
    struct shift shift = {(uint32_t)age, exp(difference)};

    for (size_t i = age; i < lesson->count; i++)
        lesson->runs[i].value *= shift.factor;
    return shift;
}

static bool is_pause(const struct sample *newer, const struct sample *older) {
    return newer->at - older->at >= PAUSE_S;
}

/* Where the older runs were of several kinds, the newer may just be of one of those. Then only how
 * far they lie outside all of them counts. */
static double rise_over_pause(const struct lesson *lesson, size_t age) {
    double rise = 0, least = 0, most = 0, squares = 0;

    for (size_t i = 0; i < age; i++)
        rise += lesson->runs[i].residual / (double)age;
    for (size_t i = age; i < lesson->count; i++) {
        least = fmin(least, lesson->runs[i].residual);
        most = fmax(most, lesson->runs[i].residual);
        squares += lesson->runs[i].residual * lesson->runs[i].residual;
    }

    bool varied = squares > STEP_MAX_NOISE * STEP_MAX_NOISE * (double)(lesson->count - age);
    return varied ? rise - clamp(rise, least, most) : rise;
}

/* The runs before the latest pause are brought to the level of those since. */
static void bridge_pause(struct series *series, struct lesson *lesson) {
    struct lesson_run *runs = lesson->runs;
    size_t age = 1;

    while (age < lesson->count && !is_pause(runs[age - 1].sample, runs[age].sample))
        age++;
    if (age == lesson->count)
        return;

    mute_newest(lesson, age);
    laws_fit(series, lesson, true);
    mute_newest(lesson, 0);
    series->pause = shift_older(lesson, age, rise_over_pause(lesson, age));
    for (size_t i = age; i < lesson->count; i++)
        runs[i].weight *= series_relevance(series, i);
}

/* Returns how many there are. A lone one is the stray. */
static size_t mute_outliers(struct series *series, struct lesson *lesson) {
    double sum = 0;
    size_t count = 0, age = 0;

    if (lesson->count < OUTLIER_MIN_RUNS)
        return 0;
    for (size_t i = 0; i < lesson->count; i++)
        sum += fabs(lesson->runs[i].residual);

    double limit = fmax(OUTLIER_LEAST, OUTLIER_DEVIATIONS * sum / (double)lesson->count);
    for (size_t i = 0; i < lesson->count; i++)
        if (fabs(lesson->runs[i].residual) > limit) {
            lesson->runs[i].muted = true;
            age = i;
            count++;
        }

    /* A run that hit its limit may be rare, but it is no accident of measurement. */
    series->has_stray =
        count == 1 && !sample_is_cut_short(lesson->runs[age].sample, lesson->quantity);
    series->stray_is_high = lesson->runs[age].residual > 0;
    series->stray_age = (uint32_t)age;
    return count;
}

/* A move to another class of node would pass for a step, and so would sizes being left out. */
static bool may_show_step(const struct series *series, const struct lesson *lesson, size_t age) {
    return !series_is_stray(series, age) &&
           known(lesson->runs[age].setting.size) == known(lesson->runs[0].setting.size) &&
           (lesson->quantity != QUANTITY_TIME ||
            lesson->runs[age].setting.class == lesson->runs[0].setting.class);
}

struct split {
    size_t age;      /* of the newest run on the older side; 0 if a side is too short */
    double rise;     /* from the older side's mean residual to the newer's */
    double squares;  /* that the split explains */
    double variance; /* that it leaves */
};

/* The split into newer and older runs that explains most of the residuals. */
static struct split best_split(const struct series *series, const struct lesson *lesson) {
    double count = 0, total = 0, squares = 0;

    for (size_t i = 0; i < lesson->count; i++)
        if (may_show_step(series, lesson, i)) {
            count++;
            total += lesson->runs[i].residual;
            squares += lesson->runs[i].residual * lesson->runs[i].residual;
        }

    struct split best = {0};
    double newer = 0, newer_total = 0;
    for (size_t i = 0; i < lesson->count && count - newer > STEP_SIDE_RUNS; i++) {
        if (!may_show_step(series, lesson, i))
            continue;

        double older = count - ++newer;
        newer_total += lesson->runs[i].residual;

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

/* The laws that showed the step were bent by it, so the two are refined in turn. */
static void follow_step(struct series *series, struct lesson *lesson) {
    struct split split = best_split(series, lesson);

    if (split.age == 0 || fabs(split.rise) < STEP_LEAST ||
        split.squares < STEP_SIGNIFICANCE * split.variance ||
        (is_noisy(&split) && series->trend.form == TREND_NONE))
        return;

    struct series stepped = *series;
    struct lesson shifted = *lesson;
    stepped.step = (struct shift){(uint32_t)split.age, 1};
    for (size_t i = 0; i < split.age; i++)
        shifted.runs[i].muted = series_is_stray(series, i);

    for (int round = 0;
         round < STEP_ROUNDS && split.age == stepped.step.age && fabs(split.rise) >= STEP_LEAST;
         round++) {
        stepped.step.factor *= shift_older(&shifted, split.age, split.rise).factor;
        laws_fit(&stepped, &shifted, true);
        split = best_split(&stepped, &shifted);
    }
    if (!is_noisy(&split)) {
        *series = stepped;
        *lesson = shifted;
    }
}

static void measure_noise(struct series *series, const struct lesson *lesson) {
    double weight = 0, lagged = 0, previous = 0;

    for (size_t i = lesson->count; i-- > 0;) {
        const struct lesson_run *run = &lesson->runs[i];
        if (series_is_stray(series, i))
            continue;

        padded_average_blend(
            &series->residual, run->residual,
            fmax(AVERAGE_LEAST_GAIN, 1 / (double)(series->residual.average.count + 1)));
        weight += run->weight;
        series->squares += run->weight * run->residual * run->residual;
        lagged += run->weight * run->residual * previous;
        previous = run->residual;
    }

    /* The level and a slope were chosen to make the residuals small. */
    series->freedom = fmax(0, weight - (series->trend.form == TREND_NONE ? 1 : 2));
    series->steady = series->squares < STEADY_NOISE * STEADY_NOISE * (series->freedom + 1) &&
                     lagged <= STEADY_ERRORS * series->squares / sqrt(weight);
}

void history_learn(struct series *series, enum quantity quantity, const struct ring *ring) {
    struct lesson lesson;

    *series = (struct series){0};
    gather(series, &lesson, quantity, ring);
    series->runs = (uint32_t)lesson.count;
    if (lesson.count == 0)
        return;

    bridge_pause(series, &lesson);
    /* A knee would bend to meet an outlier, so it waits until those are known. */
    laws_fit(series, &lesson, false);
    if (mute_outliers(series, &lesson) > 0 || series->trend.form != TREND_NONE)
        laws_fit(series, &lesson, true);
    follow_step(series, &lesson);
    measure_noise(series, &lesson);

    /* Sizes and values many orders of magnitude apart can overflow the fits. */
    bool sound = isfinite(series->squares) && isnormal(series_shift(series, lesson.count));
    if (!sound)
        *series = (struct series){.runs = series->runs, .log_level = UNKNOWN};
    for (struct lesson_run *run = lesson.runs; run < lesson.runs + lesson.count; run++)
        sample_set_laws(run->sample, quantity,
                        sound ? run->laws : (struct law_values){UNKNOWN, UNKNOWN});
}

static bool is_expected(const struct series *series, enum quantity quantity,
                        const struct sample *sample, const struct place *place) {
    struct place reference = series_place(series, series->reference);
    struct move move = series_move(series, quantity, sample, place, &reference);
    double residual = log(sample->value[quantity] * move_factor(&move)) - series->log_level;
    double noise = sqrt(series->squares / (1 + series->freedom));

    return known(place->setting.size) == known(series->reference.size) &&
           fabs(residual) <= fmax(EXPECTED_LEAST, EXPECTED_DEVIATIONS * noise);
}

static void grow_older(struct series *series) {
    series->runs += series->runs < TREND_MAX_POINTS;
    series->runs_since_fit++;
    series->stray_age++;
    series->pause.age += series->pause.age > 0;
    series->step.age += series->step.age > 0;
}

void history_add(struct series *series, enum quantity quantity, const struct ring *ring,
                 struct sample *sample) {
    if (series->runs >= ALWAYS_FIT_RUNS && series->runs_since_fit < series->runs * UNFITTED_SHARE &&
        ring->count > 1 && sample == ring->samples[ring->count - 1] &&
        !is_pause(sample, ring->samples[ring->count - 2])) {
        struct place place = series_place(series, sample_setting(sample));

        if (is_expected(series, quantity, sample, &place)) {
            sample_set_laws(sample, quantity, place.laws);
            grow_older(series);
            return;
        }
    }
    history_learn(series, quantity, ring);
}
