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
    *run = (struct run){.ended_at = UNKNOWN,
                        .submission = NO_SUBMISSION,
                        .measures = NO_MEASURES,
                        .confidence = UNKNOWN,
                        .least_memory_bytes = UNKNOWN};
    figures_clear(run->job_request.all, N_REQUEST_FIGURES);
    figures_clear(run->issued_bound, N_QUANTITIES);
}

void run_done(struct run *run) {
    free(TAKE(run->phases));
}

static field_set bit_if(bool is_present, unsigned bit) {
    return (field_set)is_present << bit;
}

static field_set known_figures(const double *figures, unsigned count, unsigned first_bit) {
    field_set fields = 0;

    for (unsigned i = 0; i < count; i++)
        fields |= bit_if(known(figures[i]), first_bit + i);
    return fields;
}

#define NUMBER_BIT(name, ...) | bit_if(known(run->submission.name), BIT_OF_##name)
#define TEXT_BIT(name, ...) | bit_if(run->submission.name, BIT_OF_##name)

field_set run_fields(const struct run *run) {
    return known_figures(run->measures.all, N_MEASURES, 0) |
           known_figures(run->job_request.all, N_REQUEST_FIGURES, N_MEASURES) |
           known_figures(run->issued_bound, N_QUANTITIES, BIT_OF_ISSUED_BOUND) |
           bit_if(run->node || run->class, BIT_OF_NODE) | bit_if(run->user, BIT_OF_USER) |
           bit_if(run->outcome != OUTCOME_UNSTATED, BIT_OF_OUTCOME) |
           bit_if(run->n_phases > 0, BIT_OF_PHASES) |
           bit_if(progress_total(&run->progress) > 0, BIT_OF_PROGRESS) |
           bit_if(known(run->ended_at), BIT_OF_ENDED_AT) |
           bit_if(known(run->confidence), BIT_OF_CONFIDENCE)
               SUBMISSION_FIELDS(NUMBER_BIT, TEXT_BIT);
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
