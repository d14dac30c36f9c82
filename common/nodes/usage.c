#include "common/nodes/usage.h"

struct usage usage_of(const union measures *measures, const struct run_context *context) {
    double duration_s = measures->duration_s, threads = known_or(measures->threads, 1);
    struct usage usage = {.has_cpu = known(measures->cpu_s) || known(measures->mpi_s)};

    if (duration_s <= 0)
        return usage;

    double link = context->class ? context->class->spec.net_bytes_per_s : UNKNOWN;
    double traffic = greater(measures->sent_bytes, measures->received_bytes) / context->node_count;
    usage.net_share = lesser(1, known_or(traffic / link / duration_s, 0));
    usage.cpu_share = 1 - usage.net_share;
    if (!usage.has_cpu)
        return usage;

    /* A trace has no CPU time, but MPI ranks never sleep. */
    double running_cores = known_or(measures->cpu_s / duration_s, threads);
    usage.polling_cores = lesser(running_cores, known_or(measures->mpi_s / duration_s, 0));
    usage.busy_cores = running_cores - usage.polling_cores;
    usage.cpu_share = lesser(1, usage.busy_cores / lesser(threads, context->usable_cores));
    return usage;
}

struct usage usage_of_phases(const struct phase *phases, size_t n_phases,
                             const struct run_context *context) {
    struct usage mean = {.has_cpu = true};
    double total_s = 0;

    for (size_t i = 0; i < n_phases; i++)
        total_s += phases[i].measures.duration_s;

    for (size_t i = 0; i < n_phases; i++) {
        if (phases[i].measures.duration_s <= 0)
            continue;

        struct usage usage = usage_of(&phases[i].measures, context);
        double share = phases[i].measures.duration_s / total_s;
        mean.busy_cores += share * usage.busy_cores;
        mean.polling_cores += share * usage.polling_cores;
        mean.cpu_share += share * usage.cpu_share;
        mean.net_share += share * usage.net_share;
        mean.has_cpu = mean.has_cpu && usage.has_cpu;
    }
    return mean;
}
