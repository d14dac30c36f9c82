/* Judging what was predicted for a run once it has ended: to calibrate bounds, to learn whose
 * requests to trust, and to keep the scores. */
#pragma once

#include "common/model/model.h"

/* The sample must not yet vote on that quantity. `user` may be NULL. */
void evaluate_run(struct model *model, struct task *task, struct user *user, enum quantity quantity,
                  const struct sample *sample, const struct run *run);

/* For a sample that was in the ring before its memory was known. */
void evaluate_late_memory(struct model *model, struct task *task, struct user *user,
                          struct sample *sample, const struct run *run);
