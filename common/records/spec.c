#include "common/records/spec.h"

void spec_init(union spec *spec) {
    figures_clear(spec->all, N_SPEC_FIGURES);
}

bool spec_equal(const union spec *a, const union spec *b) {
    for (size_t i = 0; i < N_SPEC_FIGURES; i++)
        if (!same_figure(a->all[i], b->all[i]))
            return false;
    return true;
}

double spec_gpus(const union spec *spec) {
    return known_or(spec->gpus, known(spec->cores) ? 0 : UNKNOWN);
}

bool spec_may_be_same_hardware(const union spec *a, const union spec *b) {
    return !islessgreater(a->cores, b->cores) && !islessgreater(a->mhz, b->mhz) &&
           !islessgreater(a->cpu_score, b->cpu_score);
}

bool spec_declares_same_watts(const union spec *a, const union spec *b) {
    for (size_t i = 0; i < POWER_KNOTS; i++)
        if (!same_figure(a->power_curve_w[i], b->power_curve_w[i]))
            return false;
    return same_figure(a->idle_w, b->idle_w) && same_figure(a->peak_w, b->peak_w);
}

union spec spec_overlay(const union spec *base, const union spec *changes) {
    union spec spec = *changes;

    figures_fill(spec.all, base->all, N_SPEC_FIGURES);

    /* A curve outranks idle and peak watts, so new ones would have no effect beside an old curve.
     */
    if ((known(changes->idle_w) || known(changes->peak_w)) && known(base->power_curve_w[0]) &&
        !known(changes->power_curve_w[0])) {
        spec.idle_w = known_or(changes->idle_w, base->power_curve_w[0]);
        spec.peak_w = known_or(changes->peak_w, base->power_curve_w[POWER_KNOTS - 1]);
        figures_clear(spec.power_curve_w, POWER_KNOTS);
    }
    return spec;
}
