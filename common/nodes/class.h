/* A node class: hardware that any number of nodes share, and what has been learned about it. */
#pragma once

#include "common/base/index.h"
#include "common/nodes/clock-power.h"
#include "common/nodes/power-filter.h"
#include "common/stats/average.h"

struct node_class {
    struct index_entry entry; /* no name if it only exists for one question */
    size_t number;            /* in its fleet, from 1 */
    union spec spec;
    uint64_t revision; /* differs wherever the class or its specification does */
    size_t n_nodes;
    struct node_class *merged_into;

    double score_pace, clock_pace; /* derived from the specification */

    struct power_filter *power_filters[N_POWER_SCOPES]; /* NULL until there is a reading */
    struct power_curve power; /* the best of theirs and the specification's */
    struct clock_power clock_power;
    struct weighted_average log_gpu_w; /* that a busy GPU has added to the curve in runs */
    struct pulls gpu_pulls;

    /* How much faster its cores are than the specification says, and the variance of ln(speed). */
    double speed, speed_variance;
    struct padded_average surprise; /* ln(duration / expected) in its latest comparisons */
    struct pulls speed_pulls;       /* on ln(speed) */
};

void class_init(struct node_class *class);
void class_done(struct node_class *class);

/* Gives `class` a copy of what `other` has learned of power, as far as it lacks that. */
void class_inherit_power_filters(struct node_class *class, const struct node_class *other);

void class_set_spec(struct node_class *class, const union spec *spec);

/* A class that does not exist: `like`, which may be NULL, with some changes. It holds no
 * memory. */
void class_imagine(struct node_class *class, const struct node_class *like,
                   const union spec *changes);

/* The class that stands for this one now. NULL gives NULL. */
static inline struct node_class *class_resolve(struct node_class *class) {
    while (class && class->merged_into)
        class = class->merged_into;
    return class;
}

static inline const struct node_class *class_resolve_const(const struct node_class *class) {
    return class && class->merged_into ? class_resolve(class->merged_into) : class;
}

static inline uint64_t class_revision(const struct node_class *class) {
    return class ? class->revision : 0;
}

/* Returns whether the reading was accepted. */
bool class_observe_power(struct node_class *class, const struct power_reading *reading);

/* Of a job or a reading at that load and clock. Each may be UNKNOWN. */
struct clock_setting class_clock_setting(const struct node_class *class, double load, double mhz);

/* That a busy GPU adds: as measured, or else as declared. May be UNKNOWN. */
double class_gpu_w(const struct node_class *class);

/* What one node draws. UNKNOWN without a curve or a load. `mhz` may be UNKNOWN. */
double class_power_w(const struct node_class *class, double load, double mhz, double busy_gpus);

/* Learns from the reading of a run that kept that many GPUs of each node busy. */
void class_observe_gpu_power(struct node_class *class, const struct power_reading *reading,
                             double busy_gpus);

/* Whether the curve rests on more readings than the class has had. Only then is it taken. Against a
 * curve that is at least as recent, readings made from runs do not count: once a meter's readings
 * are deleted, a replay learns from the old runs that they had kept out. */
bool class_lacks_curve(const struct node_class *class, enum power_scope scope,
                       const struct measured_curve *curve);
void class_take_curve(struct node_class *class, enum power_scope scope,
                      const struct measured_curve *curve, const struct clock_power *clock_power);

/* UNKNOWN unless both declare a score, or both a clock rate. */
static inline double class_declared_slowdown(const struct node_class *from,
                                             const struct node_class *to) {
    return known_or(from->score_pace / to->score_pace, from->clock_pace / to->clock_pace);
}

/* How many times as long CPU work takes on `to` as on `from`; 1 if either is NULL. */
static inline double class_slowdown(const struct node_class *from, const struct node_class *to) {
    if (!from || !to || from == to)
        return 1;
    return from->speed / to->speed * known_or(class_declared_slowdown(from, to), 1);
}

/* The same for network traffic. */
static inline double class_link_slowdown(const struct node_class *from,
                                         const struct node_class *to) {
    return from && to ? known_or(from->spec.net_bytes_per_s / to->spec.net_bytes_per_s, 1) : 1;
}

/* Whether class_slowdown() rests on anything. */
bool class_speeds_compare(const struct node_class *a, const struct node_class *b);

/* Learns from equal work on two classes: it took exp(log_error) times as long on `here` as was
 * expected from `there`, where `cpu_share` of its time was CPU work. */
void class_learn_speeds(struct node_class *here, struct node_class *there, double cpu_share,
                        double log_error, struct puller puller);

/* Takes back what that puller, while it was alone, taught beyond one puller's reach. */
void class_rein_in(struct node_class *class, uint64_t key);
