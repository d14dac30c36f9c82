/* Trains a network from random weights, by maximum likelihood. The result depends only on the logs.
 */
#pragma once

#include "tests/train/episodes.h"

/* What was known at each question of a log, and what happened. */
struct examples {
    const struct log *log;
    struct example *items[N_QUANTITIES];
    size_t count[N_QUANTITIES], capacity[N_QUANTITIES];
    size_t questions;
    struct intmap per_day; /* how many each user has asked */
};

void examples_gather(struct examples *examples, const struct log *log);
void examples_done(struct examples *examples);

/* `without` names a log to leave out, or is NULL. */
void fit_network(union network *network, enum quantity quantity, const struct examples *all,
                 size_t count, const char *without);
