/* How long the jobs in Slurm's queue will run.
 *
 * profd tells an ordinary user only of their own tasks. For the others there is the hook's word in
 * the admin comment, which squeue shows to everyone. */
#pragma once

#include "client/profctl/cli/command.h"
#include "client/profctl/queue/length.h"
#include "client/profctl/slurm/squeue.h"

/* Set the first, and zero the rest. */
struct length_source {
    struct invocation *invocation;
    char *pattern;
    bool is_off, refuses_others;
    size_t n_asked_of_others;
    json_t *last_question; /* the tasks of an array ask alike */
    struct length last_answer;
};

void length_source_done(struct length_source *source);

/* If profd cannot be asked, this says so once and goes on without it. */
struct length length_source_find(struct length_source *source, const struct squeue_job *job);
