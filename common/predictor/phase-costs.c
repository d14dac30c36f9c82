#include "common/predictor/phase-costs.h"

#include <string.h>

#include "common/predictor/phase-curves.h"

/* The runs that show how the phases of one profile follow the width. */
struct sweep {
    size_t count;
    const struct sample *samples[TASK_RING_RUNS];
    struct width_run runs[TASK_RING_RUNS]; /* at the job's clock */
    double size; /* of the runs, which is the nearest to the job's; may be UNKNOWN */
    double width, nearest_width;  /* the job's, and that run's */
    const struct sample *nearest; /* to the job's width */
};

/* A job without GPUs loads a node otherwise than one with them. */
static bool suits(const struct profile *profile, const struct run_context *asked) {
    return profile && profile->n_phases > 0 &&
           !(known(asked->gpus) &&
             (asked->gpus > 0) != (profile->phases[0].latest_request.gpus > 0));
}

static const struct profile *choose_profile(const struct task *task,
                                            const struct question *question,
                                            const struct run_context *asked) {
    const struct profile_set *profiles = &learned_of(task)->profiles;
    const struct profile *profile = NULL;

    if (question->class)
        profile = profile_set_find(profiles, question->class);
    if (!profile && question->like)
        profile = profile_set_find(profiles, question->like);
    if (!profile)
        profile = profile_set_fullest(profiles);
    for (size_t i = 0; !suits(profile, asked) && i < profiles->count; i++)
        if (suits(&profiles->items[i], asked))
            return &profiles->items[i];
    return profile;
}

/* Of the newest among equals. */
static double nearest_size(const struct ring *ring, const struct node_class *class, double size) {
    double nearest = UNKNOWN;

    for (size_t i = ring->count; i-- > 0;) {
        double its = positive_or_unknown(ring->samples[i]->size);

        if (class_resolve(ring->samples[i]->class) == class &&
            (!known(nearest) || fabs(log(its / size)) < fabs(log(nearest / size))))
            nearest = its;
    }
    return nearest;
}

/* It stays empty unless the task's time is known to follow its width. */
static void gather_sweep(struct sweep *sweep, const struct task *task,
                         const struct node_class *class, const struct run_context *asked) {
    const struct series *series = &learned_of(task)->series[QUANTITY_TIME];
    double least_gap = INFINITY, weight = 1;

    if (!series_compares_cores(series))
        return;

    enum width_axis axis = series->widths ? series->widths->axis : AXIS_CORES;
    sweep->width = width_on_axis(axis, asked);
    sweep->size = nearest_size(&task->ring, class, asked->size);
    for (size_t i = task->ring.count; known(sweep->width) && i-- > 0;) {
        const struct sample *sample = task->ring.samples[i];
        struct run_context from = sample_context(sample);
        double width = width_on_axis(axis, &from);

        if (from.class != class || !known(width) || !profile_accepts(sample) ||
            !sizes_share_phases(from.size, sweep->size))
            continue;

        struct usage usage = sample_usage(sample, &from);
        double value =
            sample_duration_s(sample) * series_clock_factor(series, &usage, &from, asked);
        double gap = fabs(log(width / sweep->width));
        if (!isnormal(value))
            continue;
        if (gap < least_gap) {
            least_gap = gap;
            sweep->nearest = sample;
            sweep->nearest_width = width;
        }
        sweep->samples[sweep->count] = sample;
        sweep->runs[sweep->count++] = (struct width_run){NULL, width, value, weight};
        weight *= FIT_DECAY;
    }
}

/* One phase of an earlier run, and how its time would differ in the job. */
struct phase_move {
    union measures measures;
    struct run_context from;
    double width;      /* the factor for the job's width */
    double duration_s; /* at the job's size and width, before the node and any clock */
    bool has_clock;    /* that duration is at the job's clock already */
};

static struct phase_move move_by_profile(const struct phase_stats *stats,
                                         const struct node_class *class,
                                         const struct run_context *to) {
    struct phase_move move = {stats->latest, run_context_of(&stats->latest_request, class)};
    struct usage usage = usage_of(&move.measures, &move.from);

    move.width = usage_core_factor(&usage, move.from.usable_cores, to->usable_cores);
    move.duration_s = phase_stats_at(stats, MEASURE_DURATION, to->size) * move.width;
    return move;
}

/* A profile averages over all widths, so a sweep takes its place where there is one. */
static void move_by_sweep(struct phase_move *move, const struct phase_stats *stats,
                          const struct sweep *sweep, const struct series *series,
                          const struct run_context *to) {
    struct phase phases[LIMIT_PHASES];
    size_t count = sample_complete_phases(sweep->nearest, phases);
    struct run_context nearest = sample_context(sweep->nearest);
    struct width_curve curve;
    bool is_absent = sweep->nearest_width == sweep->width;

    if (stats->is_whole_run && series->widths)
        move->width = known_or(series_width_factor(series, &nearest, nearest.class, to), 1);
    else if (stats->is_whole_run)
        move->width = sweep->nearest_width / sweep->width;
    else if (phase_curve_fit(&curve, stats->name, sweep->samples, sweep->runs, sweep->count)) {
        double at_width_s = width_curve_at(&curve, NULL, sweep->width);
        double size_factor = phase_stats_at(stats, MEASURE_DURATION, to->size) /
                             phase_stats_at(stats, MEASURE_DURATION, sweep->size);

        move->duration_s =
            at_width_s * (known(to->size) && isnormal(size_factor) ? size_factor : 1);
        move->width = at_width_s / width_curve_at(&curve, NULL, sweep->nearest_width);
        move->has_clock = true;
    } else
        return;

    for (size_t i = 0; i < count; i++) {
        if (strcmp(phases[i].name, stats->name) != 0 || phases[i].measures.duration_s == 0)
            continue;
        is_absent = false;
        if (known(phases[i].measures.cpu_s) || !known(move->measures.cpu_s)) {
            move->measures = phases[i].measures;
            move->from = nearest;
        }
    }
    if (is_absent && sample_count_phases(sweep->nearest) > 0)
        move->duration_s = 0;
}

/* CPU work is conserved. But a job that kept its cores running, as MPI ranks do while they wait,
 * keeps any number of them so. */
static double find_busy_cores(const struct usage *usage, const struct phase_move *move,
                              bool follows_width, double slowdown, double factor,
                              const struct run_context *to) {
    double running_share = (usage->busy_cores + usage->polling_cores) / move->from.usable_cores;

    if (!usage->has_cpu)
        return UNKNOWN;
    if (follows_width && move->from.usable_cores > 1 && running_share >= RUNNING_SHARE)
        return lesser(running_share, 1) * to->usable_cores;
    return lesser(to->usable_cores,
                  (usage->busy_cores * slowdown + usage->polling_cores) / (factor * move->width));
}

/* The phase in the context that was asked about, before it is scaled to the whole run's point. */
static struct phase_cost move_phase(const struct phase_stats *stats, const struct node_class *class,
                                    const struct sweep *sweep, const struct series *series,
                                    const struct run_context *to) {
    struct phase_move move = move_by_profile(stats, class, to);
    struct phase_cost phase = phase_cost_unknown(stats->name);

    if (sweep->count > 0)
        move_by_sweep(&move, stats, sweep, series, to);

    struct usage usage = usage_of(&move.measures, &move.from);
    double gpu_share = known_or(busy_gpus_of(&move.measures, move.from.gpus) / move.from.gpus, 1);
    double speed = move.from.gpus * gpu_share > 0 ? 1 : class_slowdown(class, to->class);
    double slowdown =
        speed * series_cycle_beside(series, to, &move.from) / series_cycle(series, &move.from);
    double link = class_link_slowdown(class, to->class);
    double factor = usage_node_factor(&usage, slowdown, link);

    phase.duration_s =
        move.duration_s * (move.has_clock ? usage_node_factor(&usage, speed, link) : factor);
    phase.threads = stats->latest.threads;
    phase.sent_bytes = phase_stats_at(stats, MEASURE_SENT, to->size);
    phase.received_bytes = phase_stats_at(stats, MEASURE_RECEIVED, to->size);
    phase.busy_cores =
        find_busy_cores(&usage, &move, sweep->count > 0 && !series_has_axis(series, AXIS_GPUS),
                        slowdown, factor, to);
    phase.busy_gpus = gpu_share * known_or(to->gpus, move.from.gpus);
    if (to->class)
        phase.load = clamp(phase.busy_cores / (to->node_count * to->class->spec.cores), 0, 1);
    return phase;
}

/* Divides the point among the profile's phases, and the bound's margin by their deviations. */
static bool divide_time(const struct task *task, const struct profile *profile,
                        const struct run_context *asked, struct prediction *prediction) {
    const struct node_class *class = class_resolve(profile->class);
    double deviations[LIMIT_PHASES], total_s = 0, total_deviation = 0;
    struct sweep sweep;
    size_t count = 0;

    profile_prefetch(profile);
    sweep.count = 0;
    if (profile->n_phases <= MOST_PHASE_CURVES)
        gather_sweep(&sweep, task, class, asked);
    for (size_t i = 0; i < profile->n_phases; i++) {
        const struct phase_stats *stats = &profile->phases[i];

        /* Runs that came without phases were the whole of the others, not one more part. */
        if (stats->is_whole_run && profile->n_phases > 1)
            continue;

        prediction->phases[count] =
            move_phase(stats, class, &sweep, &learned_of(task)->series[QUANTITY_TIME], asked);
        /* Over several widths, a deviation shows the scaling and not the risk. */
        deviations[count] =
            sweep.count > 0 ? 0 : stats->measures[MEASURE_DURATION]->padded.deviation;
        total_s += prediction->phases[count].duration_s;
        total_deviation += deviations[count++];
    }
    if (!isnormal(total_s))
        return false;

    double margin_s = prediction->time.bound - prediction->time.point;
    for (size_t i = 0; i < count; i++) {
        struct phase_cost *phase = &prediction->phases[i];
        double share = phase->duration_s / total_s;

        phase->duration_s = share * prediction->time.point;
        phase->duration_bound_s =
            phase->duration_s +
            margin_s * (total_deviation > 0 ? deviations[i] / total_deviation : share);
        phase_cost_price(phase, asked->class, asked->node_count, asked->mhz);
    }
    prediction->n_phases = count;
    return true;
}

void phase_costs_predict(const struct task *task, const struct question *question,
                         const struct run_context *asked, struct prediction *prediction) {
    const struct profile *profile = task ? choose_profile(task, question, asked) : NULL;

    prediction->n_phases = 0;
    if (!known(prediction->time.point) ||
        (profile && divide_time(task, profile, asked, prediction)))
        return;

    prediction->phases[0] = phase_cost_unknown(WHOLE_RUN_PHASE);
    prediction->phases[0].duration_s = prediction->time.point;
    prediction->phases[0].duration_bound_s = prediction->time.bound;
    prediction->n_phases = 1;
}
