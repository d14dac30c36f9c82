/* Histories to train on, as tests/accuracy/train.py writes them. Each line is a JSON array:
 *
 *     ["log", NAME, SHARES]  what follows is of that data set, with its shares of training by
 * quantity
 *     ["episode"]            start with an empty model
 *     ["node", RECORD]
 *     ["ask", RUN]           ask about the run, knowing only what its submission shows
 *     ["observe", RUN] */
#pragma once

#include <stdio.h>

#include "common/model/model.h"
#include "common/predictor/network.h"
#include "common/wire/records.h"

struct step {
    enum {
        STEP_EPISODE,
        STEP_NODE,
        STEP_ASK,
        STEP_OBSERVE,
    } kind;
    json_t *body;
    struct run run;
};

struct log {
    char *name;
    double shares[N_QUANTITIES];
    struct step *steps;
    size_t count, capacity;
};

struct logs {
    struct log *items;
    size_t count, capacity;
};

int logs_read(struct logs *logs, FILE *file, struct error *error);
void logs_done(struct logs *logs);

/* Returns the bound that the run is given: of time if it has a user, and else of memory. */
typedef double (*asker)(void *context, struct model *model, const struct question *question,
                        const struct run *run);

/* `networks` are what each model starts from, by quantity. */
void log_replay(const struct log *log, const union network *networks, asker ask, void *context);
