/* What is kept about one user, for judging tasks that have hardly run. */
#pragma once

#include "common/history/sample.h"
#include "common/stats/average.h"

#define USER_RING_RUNS 32

struct user {
    struct index_entry entry;
    struct ring ring;
    uint64_t untrusted_tasks; /* that the user has reported runs of */
    /* How much more accurate the user's other tasks have lately been than the request, on the first
     * run of a new name. */
    struct weighted_average advantage[N_QUANTITIES];
};

struct user *user_new(const char *name);
void user_free(struct user *user);

void user_add_sample(struct user *user, struct sample *sample);
/* Takes it out of its user's ring, if it is there. */
void user_drop_sample(const struct sample *sample);

/* Records how the two guesses for the first run of a name fared. Any figure may be UNKNOWN. */
void user_judge_guesses(struct user *user, enum quantity quantity, double by_other_tasks,
                        double request, double truth);

/* False until there has been a comparison, since most requests are far too generous. */
bool user_requests_are_better(const struct user *user, enum quantity quantity);
