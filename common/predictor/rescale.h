/* What a run would have needed in another context, by its task's scaling. Every question and every
 * fit asks this of every run, so it is inline. */
#pragma once

#include "common/predictor/series.h"

/* The factors that turn a run's value into what it would have been in another context. Each is 1
 * where either side lacks what it needs. */
struct move {
    double size, node, cores, request;
};

static inline double move_factor(const struct move *move) {
    return move->size * move->node * move->cores * move->request;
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

/* `from` is the sample's own. */
static inline ALWAYS_INLINE struct move
series_move(const struct series *series, enum quantity quantity, const struct sample *sample,
            const struct place *from, const struct place *to) {
    const struct run_context *was = &from->context, *now = &to->context;
    struct move move = {series_size_factor(series, from, to), 1, 1, 1};

    if (quantity != QUANTITY_TIME)
        return move;

    struct usage usage = sample_usage(sample, was);
    if (was->class != now->class)
        move.node = usage_node_factor(&usage, class_slowdown(was->class, now->class),
                                      class_link_slowdown(was->class, now->class));
    if (!series->per_core && was->usable_cores != now->usable_cores)
        move.cores =
            usage_core_factor(&usage, series->parallel_share, was->usable_cores, now->usable_cores);

    /* The request only stands in for a size that nobody gave. */
    if (!(known(was->size) && known(now->size)))
        move.request = known_or(to->scaling.request / from->scaling.request, 1);
    return move;
}
