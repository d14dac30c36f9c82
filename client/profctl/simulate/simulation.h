/* What a head start for short jobs would have done to the waits of a history. */
#pragma once

#include "client/profctl/import/backlog.h"
#include "client/profctl/queue/length.h"
#include "common/nodes/fleet.h"

struct simulation_settings {
    const char *scheduler; /* "easy" or "slurm" */
    double cores;          /* UNKNOWN takes the machine from the nodes, or else the log's header */
    double head_start_s;
    double fair_share_s;    /* the waiting that having used nothing is worth */
    double default_limit_s; /* for jobs with no request; may be UNKNOWN */
    bool skips_forecasts;   /* of start times */
};

#define SIMULATION_DEFAULTS                                                                        \
    ((struct simulation_settings){"easy", UNKNOWN, DEFAULT_HEAD_START_S, 0, UNKNOWN})

int simulation_check(const struct simulation_settings *settings, struct error *error);

/* Gives the object that profctl-simulate(1) describes, and shows its progress on a terminal. Fails
 * if the machine is not known, or if no job can be replayed. */
int simulation_run(const struct backlog *runs, const struct fleet *fleet,
                   const struct simulation_settings *settings, json_t **ret, struct error *error);

/* Whether its first_come waits are far from the log's, so that it lacks some rule of the site. */
bool simulation_is_rough(const json_t *result);

/* Prints that object for people. */
void simulation_show(const json_t *result);
