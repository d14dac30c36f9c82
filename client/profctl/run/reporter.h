/* Talks to the daemon while the command runs, on a thread of its own, so that a daemon that hangs
 * delays neither the command, nor its signals, nor the reading of its end.
 *
 * It asks for the bounds, keeps the job listed, and delivers what earlier runs have spooled. */
#pragma once

#include <pthread.h>

#include "client/profctl/home/pending.h"

/* Set the first three and zero the rest. It must stay in place until the process exits. */
struct reporter {
    const struct pending *pending;
    double timeout_s;
    json_t *question; /* the parameters of `query`, or NULL to ask for no bounds */

    double started_s; /* by system_uptime_s() */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    json_t *report, *prediction;
    bool has_news, is_over;
    bool has_had_a_round;
    bool is_unanswered; /* the first exchange is under way, or the latest timed out */
};

/* These take over the report, which is the run so far. */
void reporter_start(struct reporter *reporter, json_t *report);
void reporter_update(struct reporter *reporter, json_t *report);

/* Gives the record the bounds that it lacks, for which a short command may have to wait until one
 * timeout after its start. Returns false if the daemon is known to hang. */
bool reporter_finish(struct reporter *reporter, json_t *record);
