/* What a task's runs asked for and did not use, in all and for each user. */
#pragma once

#include "common/base/index.h"
#include "common/records/run.h"

/* All zeros has seen no run. */
struct slack {
    struct slack_tally {
        double runs;
        struct slack_sums {
            double runs, cut_short;
            double requested, unused; /* in core-seconds, or in byte-seconds over all nodes */
        } of[N_QUANTITIES];
        union job_request latest;
    } all, of_no_user;
    struct index users;
};

/* An entry of `users`. */
struct user_tally {
    struct index_entry entry;
    struct slack_tally tally;
};

void slack_done(struct slack *slack);

/* Runs must come oldest first. Those that failed or were cancelled show no need, and do not count.
 */
void slack_tally_add(struct slack_tally *tally, const union job_request *job_request,
                     const union measures *measures, enum outcome outcome);

/* Adds the other's sums, and leaves `latest` as it is. */
void slack_tally_merge(struct slack_tally *tally, const struct slack_tally *other);

/* Adds a run to the tally of all, and to that of its user, who may be NULL. */
void slack_add(struct slack *slack, const char *user, const union job_request *job_request,
               const union measures *measures, enum outcome outcome);
