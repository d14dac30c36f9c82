#include "common/predictor/survey.h"

#include "common/predictor/gpu-speeds.h"
#include "common/predictor/weighted-values.h"

/* Of the logarithm, for a figure outside a range. */
static double distance_beyond(double figure, double least, double most) {
    double ratio = greater(figure / most, least / figure);

    return ratio > 1 ? log(ratio) : 0;
}

static double curve_variance(const struct neighbours *neighbours, const struct survey *survey) {
    const struct run_context *job = &neighbours->job->context;
    const struct series *series = neighbours->series;
    const struct width_curve *curve = series->widths;

    if (!curve)
        return 0;

    const struct node_class *class =
        known(width_curve_at(curve, job->class, 1)) ? job->class : survey->first_class;
    double width = width_on_axis(curve->axis, job);
    double off_diagonal =
        curve->most_load > 0
            ? distance_beyond(job->size / width, curve->least_load, curve->most_load)
            : 0;

    return width_curve_doubt(curve, class, width) + square(SPREAD_CORES * off_diagonal);
}

/* On fewer nodes, each may have to hold all the more, and each rank may have its own memory. */
static double memory_variance(const struct series *series, const struct survey *survey,
                              const struct run_context *job) {
    double variance = 0;

    if (!series_has_axis(series, AXIS_NODES))
        variance += square(SPREAD_TO_COVER *
                           distance_beyond(job->node_count, survey->least_nodes, INFINITY));
    if (!series_has_axis(series, AXIS_CORES_PER_NODE))
        variance += square(SPREAD_CORES * distance_beyond(job->cores / job->node_count, 0,
                                                          survey->most_cores_per_node));
    return variance;
}

static double time_variance(const struct series *series, const struct survey *survey,
                            const struct run_context *job) {
    double gpus = job->gpus == 0 ? 1.0 / NO_GPU_SLOWDOWN : job->gpus, variance = 0;

    if (!series_has_axis(series, AXIS_GPUS) || job->gpus == 0)
        variance += square(SPREAD_TO_COVER * distance_beyond(gpus, survey->least_gpus, INFINITY));
    if (series_compares_cores(series) && !series->per_core)
        return variance;

    /* A job that names a node and no cores has whole nodes. */
    double other_cores =
        known(job->cores) || !job->class ? distance_beyond(job->cores, survey->least_cores,
                                                           survey->most_cores)
                                         : distance_beyond(job->node_count, survey->least_nodes,
                                                           survey->most_nodes);
    return variance + square(SPREAD_CORES * other_cores);
}

/* The variance for resources that have not run, and that no curve covers. */
static double resources_variance(const struct neighbours *neighbours, const struct survey *survey) {
    const struct run_context *job = &neighbours->job->context;

    return neighbours->quantity == QUANTITY_TIME ? time_variance(neighbours->series, survey, job)
                                                 : memory_variance(neighbours->series, survey, job);
}

/* The same for a clock. Each further run makes a fitted sensitivity more certain. */
static double clock_variance(const struct neighbours *neighbours, const struct survey *survey) {
    double runs = neighbours->series->knows_sensitivity ? greater(1, (double)survey->runs - 1) : 1;

    if (!(survey->clock_gap > 0))
        return 0;
    return square(SPREAD_CLOCK) * log1p(survey->clock_gap) +
           square(SPREAD_TO_COVER * log(greater(1, survey->clock_risk)) / runs);
}

static void measure_spreads(struct neighbours *neighbours, const struct survey *survey) {
    const struct margin *margin = &margins[neighbours->quantity];
    const struct series *series = neighbours->series;
    /* A class's own level rests on its own runs alone. */
    bool has_level = series->widths && width_curve_is_by_class(series->widths);
    size_t runs =
        has_level && survey->unconverted_runs > 0 ? survey->unconverted_runs : survey->runs;
    double noise = square(margin->one_run / fmax(1, (double)runs)), rescaling = 0;

    if (isnormal(survey->squared_weight)) {
        double unsure = 1 / (1 + series->freedom);
        double effective_runs = square(survey->weight) / survey->squared_weight;

        noise += fmin(square(MAX_NOISE), series->squares * unsure) *
                 (1 / effective_runs + margin->unsure_noise * unsure);
        rescaling = (series->freedom > 0 ? margin->size : margin->size_untested) *
                        log1p(survey->size_gap / survey->weight) +
                    curve_variance(neighbours, survey) + resources_variance(neighbours, survey) +
                    clock_variance(neighbours, survey) +
                    (survey->gpus ? survey->gpus->variance : 0) +
                    (survey->several_classes ? VARIANCE_SEVERAL_CLASSES : VARIANCE_ONE_CLASS) *
                        survey->other_class / survey->weight;
    }
    neighbours->noise_spread = sqrt(square(SPREAD_FLOOR) + noise);
    neighbours->rescaling_spread = sqrt(rescaling);
    neighbours->has_fewer_nodes = neighbours->job->context.node_count < survey->least_nodes;
}

/* This is the runs' geometric mean if they are log-normal, without a logarithm for each. */
static double steady_level(const struct series *series, const struct survey *survey) {
    /* Conversions from several classes differ by more than noise, so they must be a minority. */
    bool alike = !survey->several_classes || 2 * survey->unconverted_runs > survey->runs;

    return series->steady && survey->runs > 1 && alike ? sqrt(survey->value / survey->inverse)
                                                       : UNKNOWN;
}

/* Between widths that have run, the curve is the best guide, and not whichever run is newest. It
 * passes through medians, so that a few slow runs do not lift it. */
static double level_on_curve(const struct neighbours *neighbours) {
    const struct width_curve *curve = neighbours->series->widths;
    const struct run_context *job = &neighbours->job->context;
    struct weighted_values values;

    if (!curve || !width_curve_interpolates(curve, job->class, width_on_axis(curve->axis, job)))
        return UNKNOWN;

    values.count = 0;
    for (const struct neighbour *run = neighbours->items;
         run < neighbours->items + neighbours->count; run++)
        if (run->is_own && known(run->sample->value[neighbours->quantity]))
            weighted_values_add(&values, run->value, run->nearness);
    return values.count > 0 ? weighted_values_quantile(&values, 0.5) : UNKNOWN;
}

void survey_conclude(const struct survey *survey, struct neighbours *neighbours) {
    measure_spreads(neighbours, survey);
    neighbours->steady_level =
        known_or(level_on_curve(neighbours), steady_level(neighbours->series, survey));
}
