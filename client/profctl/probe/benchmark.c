/* Other work can only slow a piece down, so each workload counts with the fastest of thousands of
 * timings. They are taken on one CPU after another, since some may share a core with a busy one. */
#include "client/profctl/probe/benchmark.h"

#include <sched.h>

#include "client/profctl/probe/workloads.h"
#include "common/base/alloc.h"
#include "common/base/macros.h"
#include "common/base/system.h"

#define TURNS 20
/* Long enough for a governor to raise the clock of a CPU that was idle. */
#define TURN_S 0.15
/* The first pieces of a burst warm the caches for the others. */
#define BURST 8
/* Puts a 2 GHz Xeon near 1,000. */
#define SCORE_SECONDS 0.04

static void time_bursts(struct workspace *workspace, double fastest_s[static N_WORKLOADS]) {
    for (size_t i = 0; i < N_WORKLOADS; i++)
        for (int piece = 0; piece < BURST; piece++) {
            double started_s = system_uptime_s();

            workloads[i](workspace);
            fastest_s[i] = fmin(fastest_s[i], system_uptime_s() - started_s);
        }
}

static size_t move_to_next_cpu(const cpu_set_t *allowed, size_t cpu) {
    cpu_set_t only;

    do
        cpu = (cpu + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(cpu, allowed));

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
    return cpu;
}

double benchmark_score(void) {
    CLEANUP(freep) struct workspace *workspace = xcalloc(1, sizeof *workspace);
    double fastest_s[N_WORKLOADS], log_sum = 0;
    cpu_set_t allowed;
    bool can_move = sched_getaffinity(0, sizeof allowed, &allowed) == 0;

    workspace_init(workspace);
    for (size_t i = 0; i < N_WORKLOADS; i++)
        fastest_s[i] = INFINITY;

    for (size_t turn = 0, cpu = CPU_SETSIZE - 1; turn < TURNS; turn++) {
        double ends_s = system_uptime_s() + TURN_S;

        if (can_move)
            cpu = move_to_next_cpu(&allowed, cpu);
        do
            time_bursts(workspace, fastest_s);
        while (system_uptime_s() < ends_s);
    }
    if (can_move)
        sched_setaffinity(0, sizeof allowed, &allowed);

    for (size_t i = 0; i < N_WORKLOADS; i++)
        log_sum += log(fastest_s[i]);

    /* A clock that ticks too coarsely times some piece as 0. */
    return isfinite(log_sum) ? round(SCORE_SECONDS / exp(log_sum / N_WORKLOADS)) : UNKNOWN;
}
