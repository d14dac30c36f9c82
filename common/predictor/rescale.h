/* What a run would have needed in another context, by its task's scaling. Every question and every
 * fit asks this of every run, so it is inline. */
#pragma once

#include "common/predictor/series.h"

/* The factors that turn a run's value into what it would have been in another context. Each is 1
 * where either side lacks what it needs. */
struct move {
    double size, node, width, clock, request;
};

static inline double move_factor(const struct move *move) {
    return move->size * move->node * move->width * move->clock * move->request;
}

/* What a task's scaling gives for some size and request. Only ratios of these mean anything, and
 * each is UNKNOWN where there is no fit or nothing to apply it to. */
struct scaling_values {
    double trend, request;
};

/* Each fit leaves these with the runs. Only time scales with the request. */
static inline struct scaling_values sample_scaling(const struct sample *sample,
                                                   enum quantity quantity) {
    return (struct scaling_values){
        sample->cache[quantity], quantity == QUANTITY_TIME ? sample->cache[N_QUANTITIES] : UNKNOWN};
}

static inline void sample_set_scaling(struct sample *sample, enum quantity quantity,
                                      struct scaling_values scaling) {
    sample->cache[quantity] = scaling.trend;
    if (quantity == QUANTITY_TIME)
        sample->cache[N_QUANTITIES] = scaling.request;
}

struct place {
    struct run_context context;
    struct scaling_values scaling;
};

static inline double declared_mhz(const struct run_context *context) {
    return context->class ? context->class->spec.mhz : UNKNOWN;
}

/* How many times as long a cycle takes there as at the node's own clock. */
static inline double series_cycle(const struct series *series, const struct run_context *context) {
    double own_mhz = known_or(declared_mhz(context), positive_or_unknown(series->top_mhz));

    return known_or(own_mhz / context->mhz, 1);
}

/* The same for a job, in the terms of a run that it is compared with. */
static inline double series_cycle_beside(const struct series *series, const struct run_context *job,
                                         const struct run_context *run) {
    /* A job on no node is taken to be on the run's. */
    if (!job->class && known(declared_mhz(run)))
        return greater(1, declared_mhz(run) / job->mhz);

    /* Another class's clock says nothing of this one's own. */
    if (!known(job->mhz) && !known(declared_mhz(run)) &&
        (run->class ? run->class->number : 0) != series->top_mhz_class)
        return series_cycle(series, run);
    return series_cycle(series, job);
}

/* What the trend is a function of. */
static inline double series_load(const struct series *series, const struct run_context *context) {
    return series->per_core ? context->size / context->usable_cores : context->size;
}

static inline double series_trend_at(const struct series *series, double load) {
    return series->trend.form != TREND_NONE && known(load) ? trend_at(&series->trend, load)
                                                           : UNKNOWN;
}

static inline struct place series_place(const struct series *series, struct run_context context) {
    double exponent = series->request_exponent;

    return (struct place){context,
                          {series_trend_at(series, series_load(series, &context)),
                           exponent > 0 ? pow(context.requested_s, exponent) : UNKNOWN}};
}

static inline double series_size_factor(const struct series *series, const struct place *from,
                                        const struct place *to) {
    double trend = to->scaling.trend;

    /* Whichever of size and cores is absent is taken to stay. */
    if (series->per_core && !known(trend))
        trend = series_trend_at(series,
                                known_or(to->context.size, from->context.size) /
                                    known_or(to->context.usable_cores, from->context.usable_cores));
    return known_or(trend / from->scaling.trend, 1);
}

static inline double series_clock_factor(const struct series *series, const struct usage *usage,
                                         const struct run_context *was,
                                         const struct run_context *now) {
    double from = series_cycle(series, was), to = series_cycle_beside(series, now, was);

    if (series->knows_sensitivity)
        return (1 + series->sensitivity * (to - 1)) / (1 + series->sensitivity * (from - 1));
    return 1 + usage->cpu_share * (to / from - 1);
}

/* Whether the curve has levels for both classes, which then take the place of their speeds. */
static inline bool series_compares_classes(const struct series *series,
                                           const struct node_class *from,
                                           const struct node_class *to) {
    const struct width_curve *curve = series->widths;

    return curve && width_curve_is_by_class(curve) && known(width_curve_at(curve, from, 1)) &&
           known(width_curve_at(curve, to, 1));
}

/* UNKNOWN where the curve does not tell. A width that is absent is taken to stay. */
static inline double series_width_factor(const struct series *series, const struct run_context *was,
                                         const struct node_class *class,
                                         const struct run_context *now) {
    const struct width_curve *curve = series->widths;
    double had = width_on_axis(curve->axis, was);

    return width_curve_at(curve, class, known_or(width_on_axis(curve->axis, now), had)) /
           width_curve_at(curve, was->class, had);
}

/* GPU work does not follow the processor. */
static inline double sample_node_factor(const struct sample *sample, const struct usage *usage,
                                        double slowdown, double link_slowdown) {
    return usage_node_factor(usage, sample_used_gpus(sample) ? 1 : slowdown, link_slowdown);
}

/* By what the site knows of the two classes. */
static inline double node_factor_of(const struct sample *sample, const struct usage *usage,
                                    const struct node_class *from, const struct node_class *to) {
    return sample_node_factor(sample, usage, class_slowdown(from, to),
                              class_link_slowdown(from, to));
}

/* Whether two runs had the same class, resources, requests and clock. */
static inline bool samples_share_setup(const struct sample *a, const struct sample *b) {
    return a->class == b->class && a->cores == b->cores && a->gpus == b->gpus &&
           a->node_count == b->node_count && a->recorder == b->recorder &&
           same_figure(a->requested_s, b->requested_s) &&
           same_figure(a->requested_bytes, b->requested_bytes) &&
           same_figure(sample_mhz(a), sample_mhz(b));
}

/* The part of a move that follows from the class, the width and the clock alone. Most runs of a
 * task share it. */
struct route {
    double width; /* by the curve */
    bool changes_node, changes_cores, changes_clock;
    double slowdown, link_slowdown;
};

static inline ALWAYS_INLINE struct route series_route(const struct series *series,
                                                      enum quantity quantity,
                                                      const struct run_context *was,
                                                      const struct run_context *now) {
    struct route route = {.width = 1};
    bool has_levels =
        was->class != now->class && series_compares_classes(series, was->class, now->class);

    if (series->widths) {
        double factor = series_width_factor(series, was, has_levels ? now->class : was->class, now);

        route.width = known_or(factor, 1);
        has_levels &= known(factor);
    }
    if (quantity != QUANTITY_TIME)
        return route;

    route.changes_node = was->class != now->class && !has_levels;
    route.changes_cores =
        islessgreater(was->usable_cores, now->usable_cores) && !series_compares_cores(series);
    route.changes_clock = known(was->mhz) || known(now->mhz);
    if (route.changes_node) {
        route.slowdown = class_slowdown(was->class, now->class);
        route.link_slowdown = class_link_slowdown(was->class, now->class);
    }
    return route;
}

/* `from` is the sample's own. */
static inline ALWAYS_INLINE struct move
series_move_along(const struct series *series, enum quantity quantity, const struct sample *sample,
                  const struct route *route, const struct place *from, const struct place *to) {
    const struct run_context *was = &from->context, *now = &to->context;
    struct move move = {series_size_factor(series, from, to), 1, route->width, 1, 1};

    if (quantity != QUANTITY_TIME)
        return move;

    if (route->changes_node || route->changes_cores || route->changes_clock) {
        struct usage usage = sample_usage(sample, was);

        if (route->changes_node)
            move.node = sample_node_factor(sample, &usage, route->slowdown, route->link_slowdown);
        if (route->changes_cores)
            move.width *= usage_core_factor(&usage, was->usable_cores, now->usable_cores);
        if (route->changes_clock)
            move.clock = series_clock_factor(series, &usage, was, now);
    }

    /* The request only stands in for a size that nobody gave. */
    if (!(known(was->size) && known(now->size)))
        move.request = known_or(to->scaling.request / from->scaling.request, 1);
    return move;
}

static inline ALWAYS_INLINE struct move
series_move(const struct series *series, enum quantity quantity, const struct sample *sample,
            const struct place *from, const struct place *to) {
    struct route route = series_route(series, quantity, &from->context, &to->context);

    return series_move_along(series, quantity, sample, &route, from, to);
}

/* ln(the run's value / what the fits give for it). */
double series_residual(const struct series *series, enum quantity quantity,
                       const struct sample *sample);

/* A run that was cut short shows only a lower bound. This raises it to what the other runs say that
 * it needed. */
static inline ALWAYS_INLINE double
series_shortfall(const struct series *series, enum quantity quantity, const struct sample *sample) {
    if (sample->outcome != quantities[quantity].stopped_by || !series_has_scaling(series))
        return 1;
    return greater(1, exp(-series_residual(series, quantity, sample)));
}
