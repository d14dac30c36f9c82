/* What a prediction says of a job's length, and the head start that follows from it.
 *
 * client/slurm-hook/profd/head_start.lua gives real jobs the same head start. */
#pragma once

#define DEFAULT_HEAD_START_S (48 * 3600.0)
#define MAX_HEAD_START_S (30 * 86400.0)

/* The point is UNKNOWN if nothing is known. Otherwise the other two may still be. */
struct length {
    double point_s, bound_s, confidence;
};

/* The one figure by which jobs are ordered. It is the limit if nothing is known. */
double length_typical_s(const struct length *length, double limit_s);

/* The length that is not passed with that probability, by a job that has run for `elapsed_s`. It
 * lies between that and the limit. */
double length_quantile_s(const struct length *length, double limit_s, double elapsed_s,
                         double probability);

/* The share of the head start that a job of that length gets: 1 up to a minute, 0 at a day, and
 * logarithmic in between. The unbounded share goes on falling after a day. */
double head_start_share(double length_s);
double head_start_unbounded_share(double length_s);
