/* What profd would have done for a history: a backtest and a simulation. All zeros is empty. */
#pragma once

#include "client/profctl/simulate/simulation.h"

/* With fewer jobs, either would show mostly chance. */
#define LEAST_REPLAYED_JOBS 30

/* Bin i has the times from 2^i seconds to twice that, and the outer two have the rest. */
#define TIME_BINS 22

/* Guesses at jobs' run times, beside the truth. */
struct guesses {
    double jobs, within_twofold;
    double bins[TIME_BINS][TIME_BINS]; /* by the true time, and then the guess */
};

struct replays {
    json_t *backtest; /* "time" and "memory" of profctl-backtest(1); NULL with too few jobs */
    struct guesses predictions, requests;

    json_t *simulation;            /* as profctl-simulate(1) describes; may be NULL */
    const char *why_no_simulation; /* a clause */
    bool has_guessed_machine;      /* from the most cores that were in use at once */
};

void replays_done(struct replays *replays);

/* `settings` is NULL if the runs are only some users', whose waits depend on the others. */
void replays_run(struct replays *replays, const struct backlog *runs, const struct fleet *fleet,
                 const struct simulation_settings *settings);
