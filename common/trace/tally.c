#include "common/trace/tally.h"

#include "common/base/alloc.h"
#include "common/trace/phases.h"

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

static int sum_phases(const struct states *states, const struct share *totals, double timelines,
                      struct run *run, struct error *error) {
    CLEANUP(freep) struct state_share *of_states = xcalloc(states->count + 1, sizeof *of_states);
    struct job_shares shares = {
        .states = of_states,
        .n_states = states->count,
        .mpi = totals[SHARE_OF_MPI],
        .other = totals[SHARE_OF_OTHER],
        .timelines = timelines,
        .has_bytes = states->format != TRACE_SLOG1,
    };

    for (size_t i = 0; i < states->count; i++)
        of_states[i] = (struct state_share){states->all[i].name, states->all[i].start_id,
                                            totals[SHARE_OF_STATES + i]};
    return phases_sum(&shares, run, error);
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

    int r = sum_phases(states, shares, extent.timelines, run, error);
    if (r < 0)
        return r;

    /* The phases' sum is this but for rounding. */
    run->measures.duration_s = extent.last_s - extent.first_s;
    run->job_request.cores = extent.timelines;
    run->progress = progress_of(parts, count, &extent);
    return (int)extent.ranks;
}
