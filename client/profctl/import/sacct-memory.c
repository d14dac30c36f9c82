#include "client/profctl/import/sacct-memory.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void sacct_memory_done(struct sacct_memory *memory) {
    free(memory->changes);
    *memory = (struct sacct_memory){0};
}

static void add_change(struct sacct_memory *memory, double at, double bytes) {
    memory->changes =
        xgrow(memory->changes, &memory->capacity, memory->n_changes + 1, sizeof *memory->changes);
    memory->changes[memory->n_changes++] = (struct memory_change){at, bytes};
}

void sacct_memory_add_step(struct sacct_memory *memory, const struct sacct_entry *step,
                           bool is_sruns) {
    memory->largest_allocation_bytes =
        fmax(memory->largest_allocation_bytes, step->allocated_bytes);
    if (!known(step->peak_bytes))
        return;

    memory->largest_step_bytes = fmax(memory->largest_step_bytes, step->peak_bytes);
    if (!is_sruns) {
        memory->resident_bytes += step->peak_bytes;
        return;
    }

    double ended_at = known_or(step->ended_at, step->started_at + step->elapsed_s);
    double started_at = known_or(step->started_at, ended_at - step->elapsed_s);

    memory->largest_srun_bytes = fmax(memory->largest_srun_bytes, step->peak_bytes);
    memory->most_nodes = fmax(memory->most_nodes, step->nodes);
    memory->lacks_tasks |= step->lacks_tasks;
    if (!known(ended_at - started_at))
        /* Slurm's whole seconds may add one to each. */
        memory->untimed_s += fmax(step->elapsed_s - 1, 0);
    else if (ended_at > started_at) {
        add_change(memory, started_at, step->peak_bytes * known_or(step->nodes, 1));
        add_change(memory, ended_at, -step->peak_bytes * known_or(step->nodes, 1));
    }
}

double sacct_memory_limit_bytes(const struct sacct_memory *memory, const struct sacct_entry *job) {
    return known(job->allocated_bytes)
               ? fmax(job->allocated_bytes, memory->largest_allocation_bytes)
               : UNKNOWN;
}

const char *sacct_memory_lack(const struct sacct_memory *memory, const struct sacct_entry *job) {
    if (memory->lacks_tasks)
        return "NTasks";
    /* Steps that took longer than their job overlapped, and nothing shows which. */
    return memory->untimed_s > job->elapsed_s ? "Start" : NULL;
}

/* At one instant, steps end before others start. */
static int compare_changes(const void *first, const void *second) {
    const struct memory_change *a = first, *b = second;

    return a->at != b->at ? (a->at > b->at) - (a->at < b->at)
                          : (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static double peak_of_sruns(struct sacct_memory *memory, double nodes) {
    double peak = memory->largest_srun_bytes, held = 0;

    if (memory->n_changes > 0)
        qsort(memory->changes, memory->n_changes, sizeof *memory->changes, compare_changes);
    for (size_t i = 0; i < memory->n_changes; i++) {
        held += memory->changes[i].bytes;
        peak = fmax(peak, round(held / nodes));
    }
    return peak;
}

double sacct_memory_peak_bytes(struct sacct_memory *memory, const struct sacct_entry *job) {
    if (sacct_memory_lack(memory, job))
        return UNKNOWN;

    double sum = memory->resident_bytes +
                 peak_of_sruns(memory, known_or(job->nodes, fmax(memory->most_nodes, 1)));
    /* The steps' peaks need not have come at once, and a sum above the limit shows they did not. */
    double together = fmin(sum, sacct_memory_limit_bytes(memory, job));
    double peak = fmax(together, fmax(memory->largest_step_bytes, job->peak_bytes));

    return peak > 0 ? peak : UNKNOWN;
}
