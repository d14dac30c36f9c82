#include "common/nodes/power.h"

#include <string.h>

#define GIB 1073741824.0

/* What a spec sheet is taken to say where it is silent. */
#define USUAL_MHZ 2500.0
#define USUAL_GIB_PER_CORE 4.0
/* The years that the regression has seen. */
#define FIRST_YEAR 2007.0
#define LAST_YEAR 2022.0
/* Two separate regressions can cross for odd inputs. */
#define MAX_IDLE_SHARE 0.9

/* How far each knot lies from idle to peak: the median of published SPECpower_ssj2008 results. */
static const double usual_shape[POWER_KNOTS] = {0,    0.15,  0.23, 0.31,  0.39, 0.48,
                                                0.56, 0.665, 0.78, 0.895, 1};

/* Package power bends, as 2u - u^1.4 does (Fan, Weber and Barroso). */
#define PACKAGE_BEND 1.4
#define USUAL_IDLE_SHARE 0.3

/* ln(watts) as a weighted sum, from a ridge regression on the same results. */
struct regression {
    double constant, chips, cores, clock, memory, decade, tdp;
};

static const struct regression idle_with_tdp = {0.733, 0.718, -0.034, -0.529, 0.118, -0.965, 0.563};
static const struct regression peak_with_tdp = {1.141, 0.845, 0.058, 0.034, 0.138, -0.495, 0.667};
static const struct regression idle_without_tdp = {2.516, 0.429, 0.259, -0.008, 0.162, -1.081, 0};
static const struct regression peak_without_tdp = {3.252, 0.503, 0.406, 0.652, 0.191, -0.633, 0};

/* UNKNOWN without a core count, and with GPUs of unknown watts: none of those servers had any. */
static double estimate_watts(const struct regression *weights, const union spec *spec) {
    if (spec->gpus > 0 && !known(spec->gpu_w))
        return UNKNOWN;

    double gib = known_or(spec->memory_bytes / GIB, USUAL_GIB_PER_CORE * spec->cores);
    double year = clamp(known_or(spec->year, LAST_YEAR), FIRST_YEAR, LAST_YEAR);
    return exp(weights->constant + weights->chips * log(known_or(spec->chips, 1)) +
               weights->cores * log(spec->cores) +
               weights->clock * log(known_or(spec->mhz, USUAL_MHZ) / USUAL_MHZ) +
               weights->memory * log(gib) + weights->decade * (year - 2015) / 10 +
               weights->tdp * log(known_or(spec->tdp_w, 1)));
}

struct power_curve power_curve_from_spec(const union spec *spec) {
    struct power_curve curve = {.basis = POWER_DECLARED};

    if (known(spec->power_curve_w[0])) {
        memcpy(curve.watts, spec->power_curve_w, sizeof curve.watts);
        return curve;
    }

    double idle_w = spec->idle_w, peak_w = spec->peak_w;
    if (!known(idle_w) || !known(peak_w)) {
        bool tdp = known(spec->tdp_w);

        curve.basis = POWER_ESTIMATED;
        idle_w = known_or(idle_w, estimate_watts(tdp ? &idle_with_tdp : &idle_without_tdp, spec));
        peak_w = known_or(peak_w, estimate_watts(tdp ? &peak_with_tdp : &peak_without_tdp, spec));
        if (!known(idle_w) || !known(peak_w))
            return (struct power_curve){.basis = POWER_NONE};

        /* Where the ends are too close, the estimated one gives way. */
        if (known(spec->idle_w))
            peak_w = fmax(peak_w, idle_w / MAX_IDLE_SHARE);
        else
            idle_w = fmin(idle_w, MAX_IDLE_SHARE * peak_w);
    }

    for (size_t i = 0; i < POWER_KNOTS; i++)
        curve.watts[i] = idle_w + usual_shape[i] * fmax(0, peak_w - idle_w);
    return curve;
}

struct power_curve power_curve_through(enum power_scope scope, double load, double power_w) {
    struct power_curve curve = {POWER_ESTIMATED, scope};

    for (size_t i = 0; i < POWER_KNOTS; i++) {
        double u = (double)i / (POWER_KNOTS - 1);
        double shape = scope == POWER_OF_NODE ? usual_shape[i] : 2 * u - pow(u, PACKAGE_BEND);

        curve.watts[i] = USUAL_IDLE_SHARE + (1 - USUAL_IDLE_SHARE) * shape;
    }

    double scale = power_w / power_at(&curve, load);
    for (size_t i = 0; i < POWER_KNOTS; i++)
        curve.watts[i] *= scale;
    return curve;
}

double power_at(const struct power_curve *curve, double load) {
    const double *watts = curve->watts;

    if (curve->basis == POWER_NONE || !known(load))
        return UNKNOWN;
    if (load <= 0)
        return watts[0];
    if (load >= 1)
        return watts[POWER_KNOTS - 1];

    double position = load * (POWER_KNOTS - 1);
    size_t knot = min_size((size_t)position, POWER_KNOTS - 2);
    double from = watts[knot];

    /* Leaving idle costs a jump, so the first segment continues the slope of the second. */
    if (knot == 0)
        from = fmax(from, fmin(2 * watts[1] - watts[2], watts[1]));
    return from + (position - (double)knot) * (watts[knot + 1] - from);
}
