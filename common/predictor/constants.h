/* Every number that shapes the predictor's answers. They were chosen on public data, and
 * `./dev accuracy` shows what a change does to them. */
#pragma once

#include "common/predictor/predictor.h"

/* Choosing neighbours (neighbours.c). */

/* Both are multiples of four. The cost of a question grows with them. */
#define MAX_NEIGHBOURS 40
#define MAX_OWN_NEIGHBOURS 24
#define MAX_FAILED_NEIGHBOURS 12
/* A run of another kind is chosen as if it were this many times as near. */
#define OTHER_KIND_PROMISE 0.1

/* A run's distance grows with how far it has to be rescaled: along the trend, in size itself,
 * between nodes, for being on another class at all, and in cores and clock. Noise widens the
 * kernel. */
#define DISTANCE_TREND 700.0
#define DISTANCE_SIZE 30.0
#define DISTANCE_NODE 400.0
#define DISTANCE_OTHER_CLASS 3.0
#define DISTANCE_CORES 10.0
#define DISTANCE_CLOCK 30.0
#define NOISE_REACH 700.0
#define OTHER_GPUS_NEARNESS 0.001
/* Of a run on another class that is off by that ratio from all on the one asked about. */
#define FAR_CLASS_NEARNESS 0.001
#define OTHER_CLASS_RATIO 2
/* Among fewer runs, one outlier is within the share that a bound must cover. */
#define RUNS_TO_DISMISS_OUTLIER 20
/* Runs before a pause still show how the task scales, but newer ones soon outweigh them. */
#define BEFORE_PAUSE_WEIGHT 0.1

/* If the query gives a size and this many runs have one, runs without a size are ignored. They
 * cannot be rescaled, and would look nearest of all. */
#define ENOUGH_SIZED_RUNS 2

/* The mixture (mixture.c, estimate.c). Widths are scales of the logistic distribution, on the
 * logarithm. */

#define LEAST_WIDTH 0.004F
#define MOST_SHIFT 3
/* These shares of the two spreads are in the width of a task's own runs, whatever the network says.
 */
static const float noise_width[N_QUANTITIES] = {[QUANTITY_TIME] = 0.6F, [QUANTITY_MEMORY] = 0.3F};
#define RESCALING_WIDTH 0.6F
/* Training blurs each run by this, or runs that repeat exactly would take all of its attention. */
#define BLUR 0.01F
/* Expected accuracy falls by about this for each unit of width. */
#define MODE_WIDTH_COST 1.2F

/* Times the logit of the confidence. A few percent on a bound cost little, and spare most of the
 * misses of a task whose runs nearly repeat. */
static const double cheap_margin[N_QUANTITIES] = {[QUANTITY_TIME] = 0.01, [QUANTITY_MEMORY] = 0.01};

/* Values this near the mode, as logarithms, are averaged with it. */
#define CLUSTER_REACH 0.18F
/* The level of steady runs replaces a point within this ratio of it. */
#define STEADY_RATIO 1.35

/* Values that a running job has passed are replaced by a short and a long overrun, much lighter. */
#define SHORT_OVERRUN 1.3F
#define SHORT_OVERRUN_WEIGHT (1.0F / 50)
#define LONG_OVERRUN 3.0F
#define LONG_OVERRUN_WEIGHT (1.0F / 200)
#define OVERRUN_WIDTH 0.05F

/* Beside the likelihood, training minimises the quantile loss of the bound at this logit. For time
 * that counts more the longer the bound is, up to a point. */
#define TRAINED_LOGIT 3
static const float quantile_loss_weight[N_QUANTITIES] = {
    [QUANTITY_TIME] = 2, [QUANTITY_MEMORY] = 5};
#define LONG_BOUND 9.2F
#define LEAST_DENSITY 0.02F
/* It also rewards the accuracy of the point. */
#define ACCURACY_WEIGHT 6

/* Training at a site (site-training.c). */

#define BATCH_RUNS 32
#define USER_RUNS_PER_BATCH 8
#define MOST_GRADIENT 1.0F
#define SITE_RATE 0.001F
#define SITE_DECAY 0.001F

/* Spreads (survey.c). */

/* Each of these adds to a standard deviation of the logarithm. */
#define OTHER_RUN_SPREAD 0.2
#define SPREAD_FLOOR 0.01
#define SPREAD_CORES 0.2
#define VARIANCE_ONE_CLASS 0.002
#define VARIANCE_SEVERAL_CLASSES 0.0003
/* Beyond this, runs are of several kinds rather than noisy, which the quantile already covers. */
#define MAX_NOISE 0.3

/* Memory repeats itself far more closely than time, and every spare byte is held throughout. */
static const struct margin {
    double one_run;       /* a spread, which falls with more runs */
    double unsure_noise;  /* times the noise, while few residuals show how large that is */
    double size;          /* for distance in size */
    double size_untested; /* the same while the trend has too few runs to have a residual */
} margins[N_QUANTITIES] = {
    [QUANTITY_TIME] = {.one_run = 0.07, .unsure_noise = 4, .size = 0.04, .size_untested = 1},
    [QUANTITY_MEMORY] = {.one_run = 0.03, .size = 0.003, .size_untested = 0.003},
};

/* Below this many runs the spread has hardly been seen, and the answer says so. */
#define FEW_RUNS 3

/* Calibration (calibration.c, evaluate.c). */

/* A run that arrives after more of its successors is not judged: they would give it away. */
#define MOST_LATER_RUNS 4

static const double base_calibration[N_QUANTITIES] = {
    [QUANTITY_TIME] = 1.1, [QUANTITY_MEMORY] = 1.08};
#define MAX_CALIBRATION 3.0

#define TASK_STEP 0.05
/* A task whose bounds keep holding sheds the caution that all begin with. */
#define MIN_TASK_CALIBRATION (-0.1)
#define MAX_TASK_CALIBRATION 2.0

/* A burst of slow runs hits the whole site, while memory mostly varies by task. The site's part may
 * grow past what has any effect, so that a burst is remembered. */
static const double site_step[N_QUANTITIES] = {[QUANTITY_TIME] = 0.005, [QUANTITY_MEMORY] = 0.01};
#define MAX_SITE_CALIBRATION 15.0
/* How far one user can move the site's part. Further misses widen only that user's bounds. With
 * less reach upwards, a site whose users all have bursts falls short of its confidence. */
#define WIDENING_REACH 0.15
#define NARROWING_REACH 0.1

/* Scaling with size, cores and the request (scaling.c, trend.c). */

/* Time is taken to grow in proportion to size and memory with its fourth root, until runs show
 * otherwise. */
static const double prior_exponents[N_QUANTITIES] = {[QUANTITY_TIME] = 1, [QUANTITY_MEMORY] = 0.25};

/* The trend, the widths and the clock are fitted in turn, each with the others taken out. */
#define SCALING_ROUNDS 4
/* Size per core must leave at most this share of the error that size alone does. */
#define PER_CORE_ERROR_SHARE 0.1
/* Requests must spread by about a quarter before they have much effect. */
#define REQUEST_RIDGE 0.05

/* Sizes must spread by about 1.4% before they outweigh the prior, and by more if runs are noisy. */
#define LEAST_RIDGE 0.00015
#define NOISE_RIDGE 0.07
/* A line that would fall below this share of proportion has been followed too far. */
#define LINE_FLOOR 0.1
#define MAX_EXPONENT 3.0
/* Fewer points cannot tell noise that grows with the value from a curve, and then the largest are
 * the best guide to what lies beyond them. */
#define RELATIVE_LINE_POINTS 16

/* A knee has more freedom, so it must be closer by a factor of exp(cost / points). */
#define KNEE_COST 10.0
/* Errors that differ by less are equal. */
#define LEAST_ERROR 1e-6
/* Each side of a knee needs a slope: two points, and beyond it sizes that differ by this ratio. */
#define KNEE_SIDE_POINTS 2
#define KNEE_SIDE_RATIO 1.2

/* Widths (width-law.c, width-curve.c). */

/* Even runs that repeat exactly follow a law only this closely. */
#define LAW_NOISE 0.01
/* Against Amdahl's law, other models start with these odds, as logarithms. */
#define SURFACE_COST 4.0
#define RISE_COST 2.0
/* A law may rise only if it has done so by this ratio at the widest run. */
#define LEAST_RISE 1.15
/* Under one name, other widths often do other work. They are taken for the same if they differ by
 * more than noise and the law leaves at most this share of that, or if they lie within this spread
 * of it. */
#define MOST_MISFIT 0.5
#define SAME_WORK_SPREAD 0.15

/* Each class gets a level if there are at most this many, with this many widths to spare. */
#define MOST_LEVELS 16
#define SPARE_WIDTHS 2
#define LEVEL_ROUNDS 5
#define GUESSED_PARALLEL_SHARE 0.8
static const double level_shifts[N_QUANTITIES] = {[QUANTITY_TIME] = 0.75};

/* Spreads for each doubling away from the widths that have run: one that adds up as a random walk,
 * and grows with the law's misfit, and one for a wrong slope beyond them. */
#define WIDTH_WALK 0.06
#define WALK_PER_MISFIT 2.0
#define WIDTH_DRIFT 0.1
/* A phase with less of a run's time counts as absent. */
#define LEAST_PHASE_SHARE 1e-4
/* Each phase's curve is fitted at each question, so more than these all scale as their whole. */
#define MOST_PHASE_CURVES 32
/* Runs whose sizes differ by up to this ratio divide their time alike. */
#define PHASE_SIZE_RATIO 1.5

/* Sizes and widths that are this correlated cannot be told apart by fitting each in turn. Runs of
 * equal width must then spread by about a quarter to show the effect of size. */
#define WEAK_SCALING_CORRELATION 0.7
#define WEAK_SCALING_RIDGE 0.05
/* A job without GPUs may take this many times as long as with one. */
#define NO_GPU_SLOWDOWN 10

/* Clocks (scaling.c, survey.c). */

/* A task's own sensitivity starts this far from its CPU share, and runs are this noisy at least. */
#define SENSITIVITY_SPREAD 0.3
#define CLOCK_NOISE 0.02
/* No node's own clock is more than this many times a cap. */
#define MOST_CAP_RATIO 4
/* A spread for each unit of ln(clock) from the nearest that has run. */
#define SPREAD_CLOCK 0.1
/* A spread of this share of a logarithm brings the usual bound up by all of it. */
#define SPREAD_TO_COVER 0.5

/* GPUs (gpu-speeds.c). */

#define GPU_TABLE_TASKS 128
#define GPU_TABLE_CLASSES 16
/* The logarithm of the weight that another task gains if its name is all but the same. */
#define GPU_NAME_WEIGHT 8.0
/* Ratios that differ by less are alike, and those of two tasks usually differ by this much. */
#define GPU_RATIO_NOISE 0.03
#define GPU_USUAL_UNLIKENESS 0.2
/* Runs whose sizes differ by up to this ratio are compared by the task's trend. */
#define GPU_SIZE_RATIO 2
/* The spread of the ratio between two models of GPU, before any task has shown it. */
#define GPU_UNKNOWN_SPREAD 0.6

/* Energy (energy.c). */

/* A task's own power comes from this many of its latest runs. */
#define POWER_RUNS 16
/* A run that is carried this far, as a logarithm of power, counts half. */
#define POWER_NEAR 0.02

/* Pauses, steps, outliers and noise in a task's runs (series-fit.c). */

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

/* Phases and node speeds (profile.c, profile-set.c, node-speed.c). */

/* After this many runs without it, a phase's average has decayed to nothing. */
#define PHASE_PATIENCE_RUNS 64
/* Each undeclared node is a class, so a task can meet thousands. The longest unused is dropped. */
#define MAX_PROFILES 256
/* A job whose cores ran for this share of the time keeps any number running. */
#define RUNNING_SHARE 0.9
/* With more runs, making the profiles would slow down the first question. */
#define RUNS_WITHOUT_PROFILES 32
/* Two runs did the same work if their sizes differ by no more than this share. */
#define SAME_SIZE_TOLERANCE 0.002
/* They did not if one took this many times as long as the other would have: no node explains it. */
#define SAME_WORK_RATIO 6.0

/* Limits (limit.c, extremes.c). */

/* Fewer runs say too little to risk a job on. */
#define LEAST_RUNS 3
/* So do runs whose spread, as a logarithm, is more than this times the root of their batches. */
#define MOST_UNCERTAINTY 0.5

/* Sizes above this many times the largest that has run get no limit. */
#define FURTHEST_SIZE_RATIO 2

/* The headroom that is left however many runs agree. */
#define LEAST_HEADROOM 1.2
/* The most that a limit above every request is of the largest need. */
#define MOST_RAISE 2
/* Where the runs are of other names with the same stem. */
#define OTHER_NAMES_HEADROOM 1.5
/* For time on hardware where the task has not run, and that nothing compares with where it has. */
#define UNKNOWN_SPEED_HEADROOM 2

/* A completed run whose peak is above this share of its limit may just have filled it with page
 * cache. It shows only that the limit was enough, so headroom on it would grow with every run. */
#define FILLED_SHARE 0.97

/* Each term adds to the logarithm of the headroom. `slack` is the
 * logarithm of the runs' request over their need: a user who asks for far more often knows that the
 * runs so far were trials. */
static const struct headroom {
    double jitter;           /* added to every need: a slow start, or a spike between two samples */
    double few_runs;         /* over the number of runs */
    double slack;            /* the same, times the slack */
    double noise;            /* times the uncertainty */
    double noisy_slack;      /* times the uncertainty and the slack */
    double unit, large_unit; /* of rounding; the second from ten of it on */
} headrooms[N_QUANTITIES] = {
    [QUANTITY_TIME] = {60, 1.5, 1.9, 6, 3, 60, 3600},
    [QUANTITY_MEMORY] = {50 * MIB, 1.5, 0.5, 5, 2, MIB, 1024 * MIB},
};

/* The neediest run may be a mistake that is later forgotten, so the next ones are kept too. */
#define KEPT_OF_EACH 3

/* The remaining time of a running job (remaining-time.c). */

/* Values within this ratio of the mode are averaged with it. */
#define CLUSTER_RATIO 1.2

/* With fewer steps a job is not iterative, and each may be most of its time. */
#define MIN_STEPS 16
/* Pace is measured from this share of the steps so far, past any start-up. */
#define PACE_FROM (1.0 / 3)
/* A pace measured over this share of a run is trusted as much as the prediction before it began. */
#define HALF_TRUST_SHARE 0.04

/* An earlier run weighs less for its distance in log size, for other cores and for its age. */
#define PACE_SIZE_DISTANCE 20.0
#define PACE_OTHER_CORES_WEIGHT 0.25
#define PACE_AGEING 0.25
/* Pulls the power of size that steps follow to 0, which is a fixed number of iterations. Until
 * sizes have varied, the chance that size counts iterations gets a little weight. */
#define EXPONENT_RIDGE 1e-4
#define PROPORTIONAL_WEIGHT 0.25

/* The spread of ln(remaining time): a floor, more for few runs, and a part of the change of pace
 * that the job has shown so far. */
#define PACE_SPREAD_FLOOR 0.04
#define PACE_SPREAD_FEW_RUNS 0.07
#define PACE_SPREAD_PER_CHANGE 0.5
