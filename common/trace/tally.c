#include "common/trace/tally.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "common/trace/job.h"

#define MPI_PHASE "mpi"

struct extent {
    double first_s, last_s;
    double heard_s; /* the mean over the parts of how far each is known */
    double timelines, ranks;
    bool finished;
};

static struct extent extent_of(const struct part *const *parts, size_t count) {
    struct extent extent = {INFINITY, -INFINITY, .finished = true};

    for (size_t i = 0; i < count; i++) {
        const struct timelines *timelines = &parts[i]->timelines;

        extent.first_s = fmin(extent.first_s, timelines->first_s);
        extent.last_s = fmax(extent.last_s, timelines->last_s);
        extent.heard_s += timelines->last_s / (double)count;
        extent.timelines += (double)timelines->count;
        extent.ranks += parts[i]->rank == NO_RANK ? timelines->highest_rank + 1 : 1;
        extent.finished &= parts[i]->finished;
    }
    return extent;
}

static void clear_totals(union measures *measures, double threads, bool has_bytes) {
    figures_clear(measures->all, N_MEASURES);
    measures->duration_s = measures->mpi_s = 0;
    measures->sent_bytes = measures->received_bytes = has_bytes ? 0 : UNKNOWN;
    measures->threads = threads;
}

static void add_share(union measures *measures, const struct share *share) {
    measures->duration_s += share->time_s / measures->threads;
    measures->mpi_s += share->mpi_s;
    measures->sent_bytes += share->sent_bytes;
    measures->received_bytes += share->received_bytes;
}

/* States of one name are one phase. */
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
    add_share(&run->phases[i].measures, share);
    add_share(&run->measures, share);
    return 0;
}

static int by_start_id(const void *a, const void *b) {
    const struct state *first = *(const struct state *const *)a;
    const struct state *second = *(const struct state *const *)b;

    return (first->start_id > second->start_id) - (first->start_id < second->start_id);
}

/* In the order of the program's ids, whichever rank was heard first. */
static int add_phases(const struct states *states, const struct share *shares, struct run *run,
                      struct error *error) {
    CLEANUP(freep) const struct state **order = xcalloc(states->count + 1, sizeof(struct state *));
    int r = 0;

    for (size_t i = 0; i < states->count; i++)
        order[i] = &states->all[i];
    qsort(order, states->count, sizeof(struct state *), by_start_id);

    run->phases = xcalloc(LIMIT_PHASES, sizeof *run->phases);
    for (size_t i = 0; r == 0 && i < states->count; i++)
        r = add_to_phase(run, order[i]->name, &shares[SHARE_OF_STATES + (order[i] - states->all)],
                         error);
    if (r == 0)
        r = add_to_phase(run, MPI_PHASE, &shares[SHARE_OF_MPI], error);
    return r < 0 ? r : add_to_phase(run, OTHER_PHASE, &shares[SHARE_OF_OTHER], error);
}

/* The files of a running job lag behind it, each by its own delay. The mean of their steps belongs
 * to the mean of their times. */
static struct progress progress_of(const struct part *const *parts, size_t count,
                                   const struct extent *extent) {
    struct progress progress = {(extent->finished ? extent->last_s : extent->heard_s) -
                                extent->first_s};

    for (size_t knot = 0; knot < PROGRESS_KNOTS; knot++) {
        double share = (double)(knot + 1) / PROGRESS_KNOTS, steps = 0;
        double time_s = share < 1 ? extent->first_s + share * progress.span_s : INFINITY;

        for (size_t i = 0; i < count; i++)
            steps += histogram_until(&parts[i]->ledger.steps, time_s);
        /* Rounded, to be short in the log. */
        progress.steps[knot] = round(10 * steps / extent->ranks) / 10;
    }
    return progress;
}

int tally_run(const struct states *states, const struct part *const *parts, size_t count,
              struct run *run, struct error *error) {
    CLEANUP(freep) struct share *shares = xcalloc(SHARE_OF_STATES + states->count, sizeof *shares);
    struct extent extent = extent_of(parts, count);

    for (size_t i = 0; i < count; i++)
        ledger_total(&parts[i]->ledger, &parts[i]->timelines, extent.first_s, extent.last_s,
                     shares);

    /* SLOG-1 keeps no sizes of messages. */
    clear_totals(&run->measures, extent.timelines, states->format != TRACE_SLOG1);
    int r = add_phases(states, shares, run, error);
    if (r < 0)
        return r;

    /* The phases' sum is this but for rounding. */
    run->measures.duration_s = extent.last_s - extent.first_s;
    run->job_request.cores = extent.timelines;
    run->progress = progress_of(parts, count, &extent);
    return (int)extent.ranks;
}
