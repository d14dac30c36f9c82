/* What a task's runs asked for and did not use, in all and for each user. */
#pragma once

#include "common/base/index.h"
#include "common/records/run.h"
#include "common/wire/writer.h"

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

void slack_done(struct slack *slack);

/* Runs must come oldest first. Those that failed or were cancelled show no need, and do not count.
 * `user` may be NULL. */
void slack_add(struct slack *slack, const char *user, const union job_request *job_request,
               const union measures *measures, enum outcome outcome);

/* Writes members, with `users` if any run had one. Sums that no run bears on are null. */
void slack_encode(struct writer *writer, const struct slack *slack);
