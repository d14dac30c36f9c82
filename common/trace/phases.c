#include "common/trace/phases.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"

#define MPI_PHASE "mpi"

static void clear_totals(union measures *measures, double threads, bool has_bytes) {
    figures_clear(measures->all, N_MEASURES);
    measures->duration_s = measures->mpi_s = 0;
    measures->sent_bytes = measures->received_bytes = has_bytes ? 0 : UNKNOWN;
    measures->threads = threads;
}

static void add_to_measures(union measures *measures, const struct share *share) {
    measures->duration_s += share->time_s / measures->threads;
    measures->mpi_s += share->mpi_s;
    measures->sent_bytes += share->sent_bytes;
    measures->received_bytes += share->received_bytes;
}

static int add_to_phase(struct run *run, const char *name, const struct share *share,
                        struct error *error) {
    size_t i = 0;

    if (share->time_s + share->sent_bytes + share->received_bytes == 0)
        return 0;
    while (i < run->n_phases && strcmp(run->phases[i].name, name) != 0)
        i++;
    if (i == LIMIT_PHASES)
        return error_set(error, -E2BIG, "the trace has more than %d phases", LIMIT_PHASES);

    if (i == run->n_phases) {
        run->phases[run->n_phases++].name = name;
        clear_totals(&run->phases[i].measures, run->measures.threads,
                     known(run->measures.sent_bytes));
    }
    add_to_measures(&run->phases[i].measures, share);
    add_to_measures(&run->measures, share);
    return 0;
}

static int by_start_id(const void *a, const void *b) {
    const struct state_share *first = a, *second = b;

    return (first->start_id > second->start_id) - (first->start_id < second->start_id);
}

int phases_sum(struct job_shares *shares, struct run *run, struct error *error) {
    int r = 0;

    /* In the order of the program's ids, whichever rank was heard first. */
    qsort(shares->states, shares->n_states, sizeof *shares->states, by_start_id);

    clear_totals(&run->measures, shares->timelines, shares->has_bytes);
    run->phases = xcalloc(LIMIT_PHASES, sizeof *run->phases);
    for (size_t i = 0; r == 0 && i < shares->n_states; i++)
        r = add_to_phase(run, shares->states[i].name, &shares->states[i].sums, error);
    if (r == 0)
        r = add_to_phase(run, MPI_PHASE, &shares->mpi, error);
    return r < 0 ? r : add_to_phase(run, OTHER_PHASE, &shares->other, error);
}
