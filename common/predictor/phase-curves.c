#include "common/predictor/phase-curves.h"

#include <string.h>

#include "common/predictor/constants.h"

/* Of the time in all phases. UNKNOWN if the run lacks the phase. */
static double share_of_phase(const struct sample *sample, const char *name) {
    double own_s = UNKNOWN, total_s = 0;

    for (size_t i = 0; i < sample_count_phases(sample); i++) {
        const struct phase *phase = &sample->detail->phases[i];

        total_s += phase->measures.duration_s;
        if (!known(own_s) && strcmp(phase->name, name) == 0)
            own_s = phase->measures.duration_s;
    }
    return own_s / total_s;
}

bool sizes_share_phases(double a, double b) {
    return !(a > PHASE_SIZE_RATIO * b || b > PHASE_SIZE_RATIO * a);
}

bool phase_curve_fit(struct width_curve *curve, const char *name,
                     const struct sample *const *samples, const struct width_run *runs,
                     size_t count) {
    struct width_run parts[TASK_RING_RUNS];
    size_t n_parts = 0;

    /* A phase that took no time, as communication does on one rank, has no relative error. */
    for (size_t i = 0; i < count; i++) {
        double share = share_of_phase(samples[i], name);

        if (share >= LEAST_PHASE_SHARE) {
            parts[n_parts] = runs[i];
            parts[n_parts++].value *= share;
        }
    }
    if (n_parts == 0)
        return false;
    width_curve_fit(curve, QUANTITY_TIME, parts, n_parts, true);
    return true;
}

bool phase_curves_sum_laws(const struct sample *const *samples, const struct width_run *runs,
                           size_t count, struct width_law *ret) {
    const struct sample *fullest = samples[0];
    struct width_law sum = {0};
    struct width_curve curve;

    /* The phases' shares change with the size too. */
    for (size_t i = 0; i < count; i++) {
        if (sample_count_phases(samples[i]) == 0 ||
            sample_count_phases(samples[i]) > MOST_PHASE_CURVES ||
            !sizes_share_phases(samples[i]->size, samples[0]->size))
            return false;
        if (sample_count_phases(samples[i]) > sample_count_phases(fullest))
            fullest = samples[i];
    }
    for (size_t i = 0; sample_count_phases(fullest) > 1 && i < sample_count_phases(fullest); i++) {
        if (!phase_curve_fit(&curve, fullest->detail->phases[i].name, samples, runs, count))
            continue;
        for (size_t term = 0; term < N_WIDTH_TERMS; term++)
            sum.terms[term] += curve.law.terms[term];
    }
    if (!isnormal(width_law_at(&sum, 1)))
        return false;
    *ret = sum;
    return true;
}
