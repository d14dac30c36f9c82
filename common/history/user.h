/* A user's latest runs, of any task. They stand in for a task that has hardly run. */
#pragma once

#include "common/history/ring.h"

#define USER_RING_RUNS 64

struct user {
    struct index_entry entry;
    struct ring ring;
    /* The tasks that the user has reported runs of, and the memory that these need. */
    uint64_t untrusted_tasks;
    double untrusted_bytes;
};

void user_init(struct user *user, const char *name);
void user_done(struct user *user);

void user_add_sample(struct user *user, struct sample *sample);
/* Takes it out of its user's ring, if it is there. */
void user_drop_sample(const struct sample *sample);
