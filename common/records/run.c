#include "common/records/run.h"

#include <stdlib.h>
#include <string.h>

void figures_clear(double *figures, size_t count) {
    for (size_t i = 0; i < count; i++)
        figures[i] = UNKNOWN;
}

bool figures_equal(const double *figures, const double *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!same_figure(figures[i], others[i]))
            return false;
    return true;
}

void figures_fill(double *figures, const double *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        figures[i] = known_or(figures[i], others[i]);
}

enum outcome outcome_worse(enum outcome a, enum outcome b) {
    static const int gravity[] = {[OUTCOME_OK] = 1,
                                  [OUTCOME_FAILED] = 2,
                                  [OUTCOME_CANCELLED] = 3,
                                  [OUTCOME_TIMEOUT] = 4,
                                  [OUTCOME_OOM] = 5};

    return gravity[a] > gravity[b] ? a : b;
}

double measures_peak_memory(const union measures *totals, const struct phase *phases,
                            size_t n_phases) {
    double peak = totals->peak_memory_bytes;

    for (size_t i = 0; i < n_phases; i++)
        peak = fmax(peak, phases[i].measures.peak_memory_bytes);
    return peak;
}

void run_init(struct run *run) {
    *run = (struct run){.ended_at = UNKNOWN, .confidence = UNKNOWN, .least_memory_bytes = UNKNOWN};
    figures_clear(run->job_request.all, N_REQUEST_FIGURES);
    figures_clear(run->measures.all, N_MEASURES);
    figures_clear(run->issued_bound, N_QUANTITIES);
}

void run_done(struct run *run) {
    free(TAKE(run->phases));
}

uint32_t run_fields(const struct run *run) {
    uint32_t fields = (run->node ? HAS_NODE : 0U) | (run->user ? HAS_USER : 0U) |
                      (run->outcome != OUTCOME_UNSTATED ? HAS_OUTCOME : 0U) |
                      (run->n_phases > 0 ? HAS_PHASES : 0U) |
                      (known(run->ended_at) ? HAS_ENDED_AT : 0U) |
                      (known(run->issued_bound[QUANTITY_TIME]) ? HAS_ISSUED_TIME : 0U) |
                      (known(run->issued_bound[QUANTITY_MEMORY]) ? HAS_ISSUED_MEMORY : 0U) |
                      (known(run->confidence) ? HAS_CONFIDENCE : 0U) |
                      (progress_total(&run->progress) > 0 ? HAS_PROGRESS : 0U);

    for (unsigned i = 0; i < N_MEASURES; i++)
        if (known(run->measures.all[i]))
            fields |= HAS_MEASURE(i);
    for (unsigned i = 0; i < N_REQUEST_FIGURES; i++)
        if (known(run->job_request.all[i]))
            fields |= 1U << (N_MEASURES + i);
    return fields;
}

/* Phases that lack the measure get it at the rate of the time that the others do not account for.
 */
static void share_out(const union measures *totals, enum measure measure, struct phase *phases,
                      size_t n_phases) {
    double left = totals->all[measure], left_s = totals->duration_s, lacking_s = 0;

    for (size_t i = 0; i < n_phases; i++)
        if (known(phases[i].measures.all[measure])) {
            left -= phases[i].measures.all[measure];
            left_s -= phases[i].measures.duration_s;
        } else
            lacking_s += phases[i].measures.duration_s;

    double rate = lacking_s > 0 ? fmax(0, left) / fmax(left_s, lacking_s) : 0;
    for (size_t i = 0; i < n_phases; i++)
        if (!known(phases[i].measures.all[measure]))
            phases[i].measures.all[measure] = rate * phases[i].measures.duration_s;
}

size_t phases_complete(const union measures *totals, const struct phase *phases, size_t n_phases,
                       struct phase *out) {
    if (n_phases == 0) {
        out[0] = (struct phase){WHOLE_RUN_PHASE, *totals};
        return 1;
    }

    memcpy(out, phases, n_phases * sizeof *out);
    for (enum measure measure = MEASURE_CPU; measure <= MEASURE_ENERGY; measure++)
        if (known(totals->all[measure]))
            share_out(totals, measure, out, n_phases);
    for (size_t i = 0; i < n_phases; i++)
        out[i].measures.threads = known_or(out[i].measures.threads, totals->threads);
    return n_phases;
}
