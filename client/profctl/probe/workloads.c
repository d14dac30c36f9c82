#include "client/profctl/probe/workloads.h"

#include <stddef.h>

#define RANDOM_DRAWS 16384
#define ORBIT_STEPS 4096
#define BRANCHES 4096
#define CHASE_STEPS 8192

static uint64_t next_random(uint64_t state) {
    return (state ^ (state >> 29)) * 0x9e3779b97f4a7c15U + 1;
}

/* Sattolo's shuffle, which leaves a single cycle. */
void workspace_init(struct workspace *workspace) {
    workspace->state = 1;
    for (uint32_t i = 0; i < CHASE_LINKS; i++)
        workspace->links[i] = i;
    for (uint32_t i = CHASE_LINKS - 1; i > 0; i--) {
        workspace->state = next_random(workspace->state);

        uint32_t other = (uint32_t)(workspace->state >> 32) % i, link = workspace->links[i];
        workspace->links[i] = workspace->links[other];
        workspace->links[other] = link;
    }
}

static void mix_integers(struct workspace *workspace) {
    uint64_t a = workspace->state, b = ~a;

    for (size_t i = 0; i < RANDOM_DRAWS; i++) {
        a = next_random(a);
        b = next_random(b);
    }
    workspace->state += a ^ b;
}

/* The logistic map and a continued fraction of it, which never overflow or turn denormal. */
static void iterate_reals(struct workspace *workspace) {
    double x = 0.25 + (double)(workspace->state % 1024) / 4096, fraction = 1;

    for (size_t i = 0; i < ORBIT_STEPS; i++) {
        x = 3.9 * x * (1 - x);
        fraction = x + 1 / fraction;
    }
    workspace->state += (uint64_t)(fraction * 1e9);
}

static void take_random_branches(struct workspace *workspace) {
    uint64_t state = workspace->state;
    /* Volatile, so that the branch cannot become a conditional move. */
    volatile uint64_t taken = 0;

    for (size_t i = 0; i < BRANCHES; i++) {
        state = next_random(state);
        if (state >> 63)
            taken = state;
    }
    workspace->state = state + taken;
}

static void chase_pointers(struct workspace *workspace) {
    uint32_t at = workspace->state % CHASE_LINKS;

    for (size_t i = 0; i < CHASE_STEPS; i++)
        at = workspace->links[at];
    workspace->state += at + 1;
}

void (*const workloads[N_WORKLOADS])(struct workspace *workspace) = {
    mix_integers,
    iterate_reals,
    take_random_branches,
    chase_pointers,
};
