/* What the predictor has learned, for snapshots. The form may change with any commit. */
#include "common/base/alloc.h"
#include "common/predictor/gpu-speeds.h"
#include "common/predictor/site-training.h"

static void serialize_trend(struct serializer *serializer, struct trend *trend) {
    SERIALIZE_UP_TO(serializer, trend->form, TREND_PLATEAU);
    SERIALIZE_FIGURES(serializer, &trend->line.x, &trend->line.y, &trend->line.slope,
                      &trend->beyond.x, &trend->beyond.y, &trend->beyond.slope,
                      &trend->plateau_from, &trend->error);
}

static void serialize_series(struct serializer *serializer, struct series *series) {
    struct run_context *reference = &series->reference;

    SERIALIZE_NUMBER(serializer, series->runs);
    SERIALIZE_NUMBER(serializer, series->runs_since_fit);
    SERIALIZE_NUMBER(serializer, series->per_core);
    SERIALIZE_NUMBER(serializer, series->has_gpu_runs);
    SERIALIZE_NUMBER(serializer, series->knows_sensitivity);
    SERIALIZE_NUMBER(serializer, series->top_mhz_class);
    SERIALIZE_NUMBER(serializer, series->pause.age);
    SERIALIZE_NUMBER(serializer, series->step.age);
    SERIALIZE_NUMBER(serializer, series->has_outlier);
    SERIALIZE_NUMBER(serializer, series->outlier_is_high);
    SERIALIZE_NUMBER(serializer, series->outlier_age);
    SERIALIZE_NUMBER(serializer, series->steady);
    SERIALIZE_FIGURES(serializer, &series->sensitivity, &series->top_mhz, &series->request_exponent,
                      &series->log_level, &series->pause.factor, &series->step.factor,
                      &series->squares, &series->freedom);
    SERIALIZE_FIGURES(serializer, &reference->size, &reference->requested_s,
                      &reference->requested_bytes, &reference->cores, &reference->gpus,
                      &reference->node_count, &reference->usable_cores, &reference->mhz);
    serialize_trend(serializer, &series->trend);
    serialize_padded_average(serializer, &series->residual);
}

static void serialize_widths(struct serializer *serializer, struct series *series,
                             class_linker link, void *context) {
    size_t n_knots =
        serialize_count(serializer, series->widths ? series->widths->n_knots : 0, TASK_RING_RUNS);

    if (n_knots == 0)
        return;
    if (!series->widths)
        series->widths = xcalloc(1, width_curve_size(n_knots));

    struct width_curve *curve = series->widths;
    curve->n_knots = n_knots;
    serialize_figures(serializer, curve->law.terms, N_WIDTH_TERMS);
    SERIALIZE_FIGURES(serializer, &curve->least_load, &curve->most_load, &curve->level_shift,
                      &curve->misfit, &curve->unseen_noise, &curve->freedom);
    SERIALIZE_UP_TO(serializer, curve->axis, AXIS_CORES_PER_NODE);
    for (struct width_knot *knot = curve->knots; knot < curve->knots + n_knots; knot++) {
        knot->class = link(context, knot->class);
        SERIALIZE_FIGURES(serializer, &knot->width, &knot->value, &knot->level);
    }
}

static void serialize_measure_stats(struct serializer *serializer, struct measure_stats *stats) {
    struct fit *fit = &stats->on_size;

    serialize_padded_average(serializer, &stats->padded);
    SERIALIZE_UP_TO(serializer, fit->count, INT64_MAX);
    SERIALIZE_FIGURES(serializer, &fit->mean_x, &fit->mean_y, &fit->variance_x, &fit->variance_y,
                      &fit->covariance);
}

static void serialize_phase_stats(struct serializer *serializer, struct phase_stats *phase) {
    const char *name = serialize_text(serializer, phase->name);

    if (serializer_reads(serializer))
        phase->name = xstrdup(name);
    SERIALIZE_NUMBER(serializer, phase->is_whole_run);
    SERIALIZE_NUMBER(serializer, phase->runs);
    SERIALIZE_NUMBER(serializer, phase->last_seen);
    serialize_figures(serializer, phase->latest.all, N_MEASURES);
    serialize_figures(serializer, phase->latest_request.all, N_REQUEST_FIGURES);
    for (enum measure measure = 0; measure < N_MEASURES; measure++)
        if (serialize_number(serializer, phase->measures[measure] != NULL, true)) {
            if (!phase->measures[measure])
                phase->measures[measure] = xcalloc(1, sizeof(struct measure_stats));
            serialize_measure_stats(serializer, phase->measures[measure]);
        }
    serializer->failed |= !phase->measures[MEASURE_DURATION];
}

static void serialize_profile(struct serializer *serializer, struct profile *profile) {
    SERIALIZE_NUMBER(serializer, profile->runs);
    SERIALIZE_NUMBER(serializer, profile->newest_key);
    SERIALIZE_NUMBER(serializer, profile->last_used);
    profile->n_phases = serialize_count(serializer, profile->n_phases, LIMIT_PHASES);
    if (serializer_reads(serializer) && profile->n_phases > 0)
        profile->phases = xcalloc(profile->capacity = profile->n_phases, sizeof *profile->phases);
    for (size_t i = 0; i < profile->n_phases; i++)
        serialize_phase_stats(serializer, &profile->phases[i]);
}

void predictor_serialize_task(struct serializer *serializer, struct task *task, class_linker link,
                              void *context) {
    struct learned_task *learned = learned_of(task);
    struct profile_set *profiles = &learned->profiles;

    SERIALIZE_NUMBER(serializer, learned->merges_seen);
    SERIALIZE_NUMBER(serializer, learned->puller);
    serialize_figures(serializer, learned->calibration, N_QUANTITIES);
    for (struct series *series = learned->series; series < learned->series + N_QUANTITIES;
         series++) {
        serialize_series(serializer, series);
        series->reference.class = link(context, series->reference.class);
        serialize_widths(serializer, series, link, context);
    }

    profiles->count = serialize_count(serializer, profiles->count, MAX_PROFILES);
    if (serializer_reads(serializer) && profiles->count > 0)
        profiles->items = xcalloc(profiles->capacity = profiles->count, sizeof *profiles->items);
    for (size_t i = 0; i < profiles->count; i++) {
        profiles->items[i].class = link(context, profiles->items[i].class);
        serialize_profile(serializer, &profiles->items[i]);
    }
}

void predictor_serialize_user(struct serializer *serializer, struct user *user) {
    serialize_figures(serializer, learned_of_user(user)->calibration, N_QUANTITIES);
}

void predictor_serialize(struct serializer *serializer, struct predictor *predictor,
                         class_linker link, void *context) {
    SERIALIZE_NUMBER(serializer, predictor->has_several_users);
    serialize_gpu_table(serializer, &predictor->gpu_table, link, context);
    serialize_figures(serializer, predictor->calibration, N_QUANTITIES);
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        serialize_pulls(serializer, &predictor->calibration_pulls[quantity]);
        serialize_site_training(serializer, predictor, quantity);
    }
}
