#include "common/nodes/class.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/nodes/usage.h"

/* Real work gains less than a benchmark or a clock does, since it also waits for memory. */
#define PACE_EXPONENT 0.8
/* Two benchmarks of one machine can differ by this ratio. */
#define BENCHMARK_SCATTER 1.05
/* The variance of ln(speed) with a cpu_score, which is also its floor, and without one. */
#define SCORED_VARIANCE 0.0001
#define UNSCORED_VARIANCE 1.0
/* The spread of ln(duration) between two runs of the same work. */
#define RUN_NOISE 0.15
/* Tasks differ in what a node gains them. Surprises that pass this by more than their own
 * deviation, several times running, mean that the score is wrong. */
#define SURPRISE_TOLERANCE 0.2
#define SURPRISE_MIN_PAIRS 8
#define SURPRISE_WEIGHT_PERCENT 10
/* How far one user can move ln(speed). A conversion has two classes, so it moves by twice this. */
#define SPEED_REACH 0.02
/* The same for ln(watts) of a GPU, which each run moves by this share of the way. */
#define GPU_WATTS_REACH 0.05
#define GPU_WATTS_WEIGHT_PERCENT 10
/* The spread of ln(watts) between a meter's reading and the curve. */
#define METER_NOISE 0.07

static double first_variance(const struct node_class *class) {
    return known(class->spec.cpu_score) ? SCORED_VARIANCE : UNSCORED_VARIANCE;
}

static void forget_speed(struct node_class *class) {
    class->speed = 1;
    class->surprise = (struct padded_average){0};
    class->speed_pulls = (struct pulls){0};
    class->speed_variance = first_variance(class);
}

static bool has_curve(const struct power_filter *filter) {
    return filter && filter->accepted > 0;
}

/* Once the GPUs' watts are known, a spec sheet tells those of the rest. */
static struct power_curve expected_power(const struct node_class *class) {
    union spec spec = class->spec;

    spec.gpu_w = class_gpu_w(class);
    return power_curve_from_spec(&spec);
}

/* Package power is only a part of the node's, but a measured part beats a guess at the whole. */
static void choose_power(struct node_class *class) {
    class->power = expected_power(class);
    if (has_curve(class->power_filters[POWER_OF_NODE]))
        class->power = class->power_filters[POWER_OF_NODE]->curve;
    else if (class->power.basis != POWER_DECLARED &&
             has_curve(class->power_filters[POWER_OF_PACKAGES]))
        class->power = class->power_filters[POWER_OF_PACKAGES]->curve;
}

static void forget_power_filter(struct node_class *class, enum power_scope scope) {
    free(class->power_filters[scope]);
    class->power_filters[scope] = NULL;
}

static void derive(struct node_class *class) {
    choose_power(class);
    class->score_pace = pow(class->spec.cpu_score, PACE_EXPONENT);
    class->clock_pace = pow(class->spec.mhz, PACE_EXPONENT);
}

void class_init(struct node_class *class) {
    *class = (struct node_class){.score_pace = UNKNOWN, .clock_pace = UNKNOWN};
    spec_init(&class->spec);
    forget_speed(class);
}

void class_done(struct node_class *class) {
    for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++)
        forget_power_filter(class, scope);
}

static void forget_gpu_watts(struct node_class *class) {
    class->log_gpu_w = (struct weighted_average){0};
    class->gpu_pulls = (struct pulls){0};
}

void class_inherit_power_filters(struct node_class *class, const struct node_class *other) {
    for (enum power_scope scope = 0; scope < N_POWER_SCOPES; scope++)
        if (!class->power_filters[scope] && other->power_filters[scope]) {
            class->power_filters[scope] = xcalloc(1, sizeof(struct power_filter));
            *class->power_filters[scope] = *other->power_filters[scope];
        }
    if (!clock_power_has_learned(&class->clock_power))
        class->clock_power = other->clock_power;
    if (class->log_gpu_w.count == 0) {
        class->log_gpu_w = other->log_gpu_w;
        class->gpu_pulls = other->gpu_pulls;
    }
    choose_power(class);
}

static bool really_differs(double a, double b) {
    return known(a) != known(b) || fmax(a / b, b / a) > BENCHMARK_SCATTER;
}

void class_set_spec(struct node_class *class, const union spec *spec) {
    /* The learned speed corrects the declared one, so it does not outlive it. */
    bool redeclared = really_differs(spec->cpu_score, class->spec.cpu_score) ||
                      (!known(spec->cpu_score) && really_differs(spec->mhz, class->spec.mhz));

    /* Readings do not outlive the hardware, and declaring other watts is how to start afresh. */
    bool is_other_hardware = islessgreater(spec->cores, class->spec.cores) ||
                             islessgreater(spec->gpus, class->spec.gpus);
    if (is_other_hardware) {
        class_done(class);
        class->clock_power = (struct clock_power){0};
    }
    if (is_other_hardware || !same_figure(spec->gpu_w, class->spec.gpu_w))
        forget_gpu_watts(class);
    if (!spec_declares_same_watts(spec, &class->spec))
        forget_power_filter(class, POWER_OF_NODE);

    class->spec = *spec;
    derive(class);
    if (redeclared)
        forget_speed(class);
}

/* A measured curve changes by as much as the specification's does. */
static void imagine_measured_power(struct node_class *class, const struct node_class *like) {
    struct power_curve before = expected_power(like), after = class->power;

    if (like->power.basis != POWER_MEASURED ||
        !spec_declares_same_watts(&class->spec, &like->spec) || before.basis != after.basis)
        return;

    class->power = like->power;
    for (size_t i = 0; i < POWER_KNOTS; i++)
        if (after.watts[i] != before.watts[i] && before.watts[i] > 0) {
            class->power.watts[i] *= after.watts[i] / before.watts[i];
            class->power.basis = POWER_ESTIMATED;
        }
}

void class_imagine(struct node_class *class, const struct node_class *like,
                   const union spec *changes) {
    class_init(class);
    if (!like) {
        class_set_spec(class, changes);
        return;
    }

    class->spec = spec_overlay(&like->spec, changes);
    /* Scores outrank clocks, so an inherited score has to follow a changed clock. */
    if (!known(changes->cpu_score))
        class->spec.cpu_score *= known_or(changes->mhz / like->spec.mhz, 1);
    class->clock_power = like->clock_power;
    if (!known(changes->gpu_w))
        class->log_gpu_w = like->log_gpu_w;
    derive(class);
    imagine_measured_power(class, like);
    class->speed = like->speed;
    class->speed_variance = like->speed_variance;
}

static struct clock_setting setting_on(const struct node_class *class,
                                       const struct power_curve *curve, double load, double mhz) {
    return (struct clock_setting){mhz > 0 && mhz < class->spec.mhz ? mhz / class->spec.mhz : 1,
                                  1 - power_at(curve, 0) / power_at(curve, load)};
}

struct clock_setting class_clock_setting(const struct node_class *class, double load, double mhz) {
    return setting_on(class, &class->power, load, mhz);
}

double class_gpu_w(const struct node_class *class) {
    return class->log_gpu_w.count > 0 ? exp(class->log_gpu_w.value) : class->spec.gpu_w;
}

double class_power_w(const struct node_class *class, double load, double mhz, double busy_gpus) {
    double watts = power_at(&class->power, load);

    if (known(mhz))
        watts *= clock_power_factor(&class->clock_power, class_clock_setting(class, load, mhz));
    return busy_gpus > 0 ? watts + busy_gpus * known_or(class_gpu_w(class), 0) : watts;
}

/* The curve is for the node's own clock. A meter's reading at another one shows how power follows
 * the clock, and what is left of its surprise corrects the curve. */
static struct power_reading at_own_clock(struct node_class *class, const struct power_curve *curve,
                                         struct power_reading reading) {
    struct clock_setting setting = setting_on(class, curve, reading.load, reading.mhz);

    if (setting.clock != 1 && !reading.is_of_work && curve->basis >= POWER_DECLARED)
        clock_power_learn(&class->clock_power, setting, (struct clock_setting){1, 0},
                          reading.power_w / power_at(curve, reading.load), square(METER_NOISE),
                          NULL);
    reading.power_w /= clock_power_factor(&class->clock_power, setting);
    return reading;
}

bool class_observe_power(struct node_class *class, const struct power_reading *reading) {
    struct power_filter **filter = &class->power_filters[reading->scope];
    struct power_curve expected = {POWER_NONE};

    if (reading->scope == POWER_OF_NODE)
        expected = expected_power(class);
    if (!*filter)
        *filter = xcalloc(1, sizeof **filter);

    struct power_reading converted =
        at_own_clock(class, has_curve(*filter) ? &(*filter)->curve : &expected, *reading);
    bool accepted = power_filter_observe(*filter, &expected, &converted);
    choose_power(class);
    return accepted;
}

void class_observe_gpu_power(struct node_class *class, const struct power_reading *reading,
                             double busy_gpus) {
    struct weighted_average *average = &class->log_gpu_w;
    struct node_class host = *class;

    /* With no curve of the whole node, the spec sheet stands in for all but the GPUs. */
    if (host.power.basis == POWER_NONE || host.power.scope != POWER_OF_NODE) {
        host.spec.gpu_w = 0;
        host.power = power_curve_from_spec(&host.spec);
    }

    double host_w = class_power_w(&host, reading->load, reading->mhz, 0);
    double log_w = log((reading->power_w - host_w) / busy_gpus);
    if (!isfinite(log_w))
        return;

    /* The first reading of all has nothing to be held back from. */
    double had = known_or(log(positive_or_unknown(class_gpu_w(class))), log_w);
    double step = (log_w - had) * warmup_gain(++average->count, GPU_WATTS_WEIGHT_PERCENT);
    double share = pulls_allow(&class->gpu_pulls, reading->puller, had, step, GPU_WATTS_REACH);

    pulls_record(&class->gpu_pulls, reading->puller, had, step, share);
    average->value = had + share * step;
    choose_power(class);
}

bool class_lacks_curve(const struct node_class *class, enum power_scope scope,
                       const struct measured_curve *curve) {
    const struct power_filter *filter = class->power_filters[scope];

    if (!filter)
        return true;

    double had = (double)(filter->accepted + filter->rejected);
    double offered = curve->accepted + curve->rejected;
    if (curve->last_at > filter->last_at || (curve->last_at == filter->last_at && offered != had))
        had -= (double)filter->from_runs;
    return had < offered;
}

void class_take_curve(struct node_class *class, enum power_scope scope,
                      const struct measured_curve *curve, const struct clock_power *clock_power) {
    if (!class_lacks_curve(class, scope, curve))
        return;
    if (clock_power_has_learned(clock_power))
        class->clock_power = *clock_power;

    if (!class->power_filters[scope])
        class->power_filters[scope] = xcalloc(1, sizeof(struct power_filter));
    *class->power_filters[scope] = power_filter_from_curve(scope, curve);
    choose_power(class);
}

static bool has_learned_speed(const struct node_class *class) {
    return class->speed != 1 && class->speed_variance < UNSCORED_VARIANCE;
}

bool class_speeds_compare(const struct node_class *a, const struct node_class *b) {
    if (!a || !b)
        return false;
    return a == b || known(class_declared_slowdown(a, b)) ||
           (has_learned_speed(a) && has_learned_speed(b));
}

static void correct_speed(struct node_class *class, double cpu_share, double innovation_variance,
                          double log_error, struct puller puller) {
    double gain = cpu_share * class->speed_variance / innovation_variance;
    double log_speed = log(class->speed), step = -gain * log_error;
    double share = pulls_allow(&class->speed_pulls, puller, log_speed, step, SPEED_REACH);

    pulls_record(&class->speed_pulls, puller, log_speed, step, share);
    class->speed *= exp(share * step);
    /* Evidence that was held back leaves the question open. */
    if (share == 1)
        class->speed_variance =
            fmax(SCORED_VARIANCE, class->speed_variance * (1 - gain * cpu_share));
}

static void doubt_speed(struct node_class *class) {
    const struct padded_average *surprise = &class->surprise;
    double bias = fabs(surprise->average.value) - surprise->deviation;
    if (surprise->average.count >= SURPRISE_MIN_PAIRS && bias > SURPRISE_TOLERANCE)
        class->speed_variance = fmax(class->speed_variance, bias * bias);
}

void class_learn_speeds(struct node_class *here, struct node_class *there, double cpu_share,
                        double log_error, struct puller puller) {
    padded_average_add(&here->surprise, log_error, SURPRISE_WEIGHT_PERCENT);
    padded_average_add(&there->surprise, -log_error, SURPRISE_WEIGHT_PERCENT);

    /* The class that has been compared less often takes the blame. */
    if (here->surprise.average.count <= there->surprise.average.count)
        doubt_speed(here);
    if (there->surprise.average.count <= here->surprise.average.count)
        doubt_speed(there);

    /* A Kalman step. Counting the error itself as noise keeps one wild pair from moving much. */
    double variance = cpu_share * cpu_share * (here->speed_variance + there->speed_variance) +
                      RUN_NOISE * RUN_NOISE + log_error * log_error;

    correct_speed(here, cpu_share, variance, log_error, puller);
    correct_speed(there, cpu_share, variance, -log_error, puller);
}

void class_rein_in(struct node_class *class, uint64_t key) {
    double step = pulls_rein_in(&class->speed_pulls, key, SPEED_REACH);

    if (step != 0) {
        class->speed *= exp(step);
        class->speed_variance = fmax(class->speed_variance, first_variance(class));
    }
    clock_power_rein_in(&class->clock_power, key);
    class->log_gpu_w.value += pulls_rein_in(&class->gpu_pulls, key, GPU_WATTS_REACH);
    if (has_curve(class->power_filters[POWER_OF_NODE])) {
        power_filter_rein_in(class->power_filters[POWER_OF_NODE], key);
        choose_power(class);
    }
}
