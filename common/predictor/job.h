/* A job as the predictor compares it with runs: from a question, or from a run that is judged. */
#pragma once

#include "common/predictor/learned.h"

struct job {
    const struct task_name *name;
    struct run_context context;
    uint32_t kind;
    uint64_t script_key;
    struct submission_keys keys;
    double submitted_at; /* may be UNKNOWN */
    double known_until;  /* later runs are left out, unless it is UNKNOWN */
};

/* `task` may be NULL. */
struct job job_of_question(const struct task *task, const struct task_name *name,
                           const struct question *question);
/* As it was when it was submitted. */
struct job job_of_sample(const struct sample *sample);
